"""Ten times the usual job: a flood of reads with labels among them, and many subscribers."""

import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random

import psutil
import zmq

from benchmarks.daemon import Daemon, samples, serving, teach
from benchmarks.distortion import distort
from benchmarks.figure import Figure
from copista.clients.client import Client, Publisher, Subscriber
from copista.clients.inputs.samples import Sample
from copista.daemon.net.control import CONTROL_BYTES
from copista.daemon.net.stream import BACKLOG_BYTES
from copista.proto import wire
from copista.proto.folder import Folder, Socket
from copista.proto.messages import Correct, Read, Streamed, Teach

WORDS = 25_000
SUBSCRIBERS = 20
FIRST_LABELS = 100
LABEL_EVERY = 100
"""One word in so many is taught, and one more is corrected after it is read."""
STATUS_SECONDS = 0.02
MEMORY_SAMPLES = 100
PATIENCE_SECONDS = 30.0
READ_SIZES = (50_000, 2_000_000)
"""In bytes. A word's file is padded to each."""
OUTCOMES = ("transcription/", "learned/", "rejected/")


def run(corpora: Path) -> Iterator[Figure]:
    words = samples(corpora / "washington" / "words" / "train")
    with serving() as daemon, Client(daemon.state) as client, ExitStack() as stack:
        teach(client, words[:FIRST_LABELS])
        # One more subscriber never reads, as if it had died.
        _, *subscribers = (
            stack.enter_context(Subscriber(daemon.state, *OUTCOMES)) for _ in range(SUBSCRIBERS + 1)
        )
        pool = stack.enter_context(ThreadPoolExecutor(SUBSCRIBERS + 1))
        done = threading.Event()
        stack.callback(done.set)
        hearing = [pool.submit(_hear, subscriber, done) for subscriber in subscribers]
        asking = pool.submit(_ask_status, daemon, done)
        sent, memory, start = set(), [], time.perf_counter()
        with Publisher(daemon.state, timeout=PATIENCE_SECONDS) as stream:
            for message in _job(client, words):
                stream.publish(message)
                sent.add(message.id)
                if len(sent) % max(1, WORDS // MEMORY_SAMPLES) == 0:
                    memory.append(daemon.memory() / 1e6)
        took = time.perf_counter() - start
        done.set()
        missing = sum(len(sent - heard.result()) for heard in hearing)
        slow = statistics.quantiles(asking.result(), n=100)[-1] * 1000

    measured = f"{len(sent):,} in {took:.0f} s, {len(stream.refused)} of them rejected"
    yield Figure("Load: messages", measured)
    work = f"Load: outcomes that any of {SUBSCRIBERS} subscribers missed"
    yield Figure(work, str(missing), "0", missing == 0)
    yield Figure("Load: `status`, 99th percentile", f"{slow:.0f} ms", "≤ 50 ms", slow <= 50)
    quarter = len(memory) // 4
    third, last = map(statistics.median, (memory[-2 * quarter : -quarter], memory[-quarter:]))
    measured = f"{last / third:.2f} × ({last:.0f} and {third:.0f} MB)"
    work = "Load: memory, last quarter against the third"
    yield Figure(work, measured, "≤ 1.05", last <= 1.05 * third)


def backlog(corpora: Path) -> Iterator[Figure]:
    """Twice as many bytes of reads as a queue holds, while the worker stands still."""
    word = samples(corpora / "washington" / "words" / "train")[0].load()
    for socket, limit in (("stream", BACKLOG_BYTES), ("control", CONTROL_BYTES)):
        for size in READ_SIZES:
            with serving() as daemon, Client(daemon.state) as client:
                client.read(word)
                front, *_, worker = daemon.processes()
                before = _peak(front)
                reads = (Read(word.ljust(size), **client.head()) for _ in range(2 * limit // size))
                worker.suspend()
                _flood(Folder(daemon.state), socket, reads)
                client.status()
                grown = _peak(front) - before
                worker.resume()
            work = f"Memory that a full {socket} queue adds, in reads of {size // 1000:,} kB"
            measured = f"{grown / limit:.2f} × its limit ({grown >> 20} MiB)"
            yield Figure(work, measured, "≤ 1.2", grown <= 1.2 * limit)


def _peak(process: psutil.Process) -> int:
    """The most bytes that a process has had in memory."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


def _flood(folder: Folder, name: Socket, reads: Iterator[Read]) -> None:
    """Returns once the last has been handed over."""
    kind = zmq.XPUB if name == "stream" else zmq.DEALER
    with zmq.Context() as context, context.socket(kind) as socket:
        socket.sndhwm, socket.rcvhwm = 16, 0
        socket.connect(folder.address(name))
        if kind == zmq.XPUB:
            socket.setsockopt(zmq.XPUB_NODROP, 1)
            socket.recv()
        for read in reads:
            socket.send_multipart([b"", wire.encode(read)])


def _job(client: Client, words: list[Sample]) -> Iterator[Streamed]:
    random = Random(0)
    for number in range(WORDS):
        word = words[number % len(words)]
        image = distort(word.load(), random)
        if number % LABEL_EVERY == 0:
            yield Teach(image, word.text, **client.head())
            continue
        yield (read := Read(image, **client.head()))
        if number % LABEL_EVERY == LABEL_EVERY // 2:
            yield Correct(read.id, word.text, **client.head())


def _hear(subscriber: Subscriber, done: threading.Event) -> set[str]:
    heard = set()
    while (event := subscriber.receive(1.0)) or not done.is_set():
        if event:
            heard.add(event["id"])
    return heard


def _ask_status(daemon: Daemon, done: threading.Event) -> list[float]:
    waits = []
    with Client(daemon.state) as client:
        while not done.wait(STATUS_SECONDS):
            start = time.perf_counter()
            client.status()
            waits.append(time.perf_counter() - start)
    return waits
