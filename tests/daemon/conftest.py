"""The daemon as outside programs meet it: through plain pyzmq and msgpack."""

import secrets
from itertools import product

import msgpack
import psutil
import pytest
import zmq

PATIENCE_MILLISECONDS = 180_000  # The first hand may have to wait for numba to compile.


@pytest.fixture(scope="session")
def daemon(exact_daemon):
    return exact_daemon


@pytest.fixture
def workers():
    def of(daemon):
        helpers = psutil.Process(daemon.process.pid).children()
        return [worker for helper in helpers for worker in helper.children()]

    return of


@pytest.fixture
def answers(draw):
    """All that a hand says about an unseen image, once it has settled."""

    def of(client):
        client.settle()
        reading = client.read(draw("word", 40))
        return reading.alternatives, reading.characters

    return of


@pytest.fixture
def connect():
    context = zmq.Context()
    sockets = []

    def connected(kind, address=None):
        sockets.append(socket := context.socket(kind))
        socket.rcvtimeo = PATIENCE_MILLISECONDS
        if address:
            socket.connect(address)
        return socket

    yield connected
    context.destroy(0)


@pytest.fixture
def control(daemon, connect):
    return connect(zmq.REQ, daemon.folder.address("control"))


@pytest.fixture
def pack(hand):
    def packed(type, **fields):
        head = {"v": 1, "type": type, "id": secrets.token_hex(8), "hand": hand}
        return msgpack.packb(head | fields)

    return packed


@pytest.fixture
def ask(control, pack):
    def asked(type, **fields):
        control.send(pack(type, **fields))
        return msgpack.unpackb(control.recv())

    return asked


@pytest.fixture
def refusal(ask):
    return lambda type, **fields: ask(type, **fields)["error"]["code"]


@pytest.fixture
def settled(ask, hand):
    """The hand's status, once it has settled."""

    def status():
        assert ask("wait", settled=True)["ok"]
        return ask("status")["hands"][hand]

    return status


@pytest.fixture
def listen(daemon, connect, hand):
    """Subscribe to some of the hand's events, and get a function that returns the next."""

    def subscribed(*kinds, others=()):
        socket = connect(zmq.SUB, daemon.folder.address("events"))
        for kind, name in product(kinds, (hand, *others)):
            socket.subscribe(f"{kind}/{name}/")
        socket.subscribe("heartbeat//")
        socket.recv_multipart()
        socket.unsubscribe("heartbeat//")

        def receive():
            topic, body = socket.recv_multipart()
            return receive() if topic == b"heartbeat//" else msgpack.unpackb(body)

        return receive

    return subscribed


@pytest.fixture
def stream(daemon, connect):
    socket = connect(zmq.XPUB, daemon.folder.address("stream"))
    socket.setsockopt(zmq.XPUB_NODROP, 1)
    socket.recv()
    return socket
