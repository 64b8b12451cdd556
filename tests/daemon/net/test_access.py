import socket
import subprocess
import sys
import urllib.request
from typing import get_args

import msgspec
import pytest
import zmq

from copista.clients.client import Client, Subscriber
from copista.clients.place import Remote
from copista.daemon.net import control
from copista.proto import limits, messages
from copista.proto.errors import Refused
from copista.proto.keys import ClientKey, Keyring
from copista.proto.messages import Block


@pytest.fixture(scope="module")
def daemon(own_daemon, free_ports):
    port = free_ports(3)
    config = f"tcp.port = {port}\nprometheus.port = {port + 2}"
    opened = own_daemon(config=config)
    opened.port, opened.endpoint = port, f"tcp://127.0.0.1:{port}"
    return opened


@pytest.fixture
def admit(daemon, tmp_path, hand):
    def admitted(right):
        Keyring(daemon.folder).add(f"{hand}-{right}", right, tmp_path / right)
        return Remote(daemon.endpoint, tmp_path / right)

    return admitted


def code(action, *arguments, **options):
    with pytest.raises(Refused) as refusal:
        action(*arguments, **options)
    return refusal.value.code


def test_each_key_does_what_its_right_allows_and_no_more(admit, hand, draw):
    with (
        Client(admit("read"), hand) as reader,
        Client(admit("teach"), hand) as teacher,
        Client(admit("administer"), hand) as administrator,
    ):
        assert code(reader.teach, draw("on"), "on") == "forbidden"
        assert code(reader.read, draw("on"), keep=True) == "forbidden"
        teacher.teach(draw("on"), "on")
        assert code(teacher.configure, C=3.0) == code(teacher.restore, "any") == "forbidden"
        assert administrator.configure(C=3.0).seq
        assert reader.status().hands[hand].labels == 1


def test_a_key_that_may_only_teach_replaces_only_its_own_labels(admit, client, hand, print_page):
    scan, lines = print_page("one", "two", "ten")
    owners, mine, _ = client.document(scan, [Block(lines)]).blocks[0].lines
    client.teach_region(owners.id, "one", author="ana")
    with Client(admit("teach"), hand) as teacher:
        teacher.teach_region(mine.id, "two", author="ana")
        layout = teacher.document(scan, [Block(lines[2:])], replace=True)
    assert [label.text for label in client.labels()] == ["one"]
    assert [line.key for line in layout.blocks[0].lines] == ["l0", "l2"]
    client.document(scan, [Block(lines[2:])], replace=True)
    assert not list(client.labels())


def test_such_a_key_signs_its_work_and_may_only_fill_the_gaps_in_another_persons(
    admit, client, hand, print_page
):
    scan, lines = print_page("one two", "ten")
    line, other = client.document(scan, [Block(lines)]).given
    first, second = client.read_region(line).words
    owners = [client.correct(first.id, "one", author="ana"), client.correct(other, "ten")]
    with Client(admit("teach"), hand) as teacher:
        assert {
            code(teacher.correct, first.id, "on"),
            code(teacher.correct, line, "on two"),
            code(teacher.teach_region, other, "tin"),
            code(teacher.undo, owners[0].id),
            code(teacher.redraw, [other], []),
        } == {"forbidden"}
        assert not teacher.correct(other, "ten").changed
        teacher.correct(second.id, "too")
        mine = teacher.correct(line, "one two")
        assert code(teacher.correct, first.id, "on") == "forbidden"
        assert teacher.undo(mine.id).changed
    history = [(each.author, each.word, each.undone) for each in client.history(line)]
    (name,) = {author for author, _, _ in history[1:]}
    assert name in Keyring(client.folder).grants()
    assert history == [("ana", "one", False), (name, "too", False), (name, None, True)]


def test_a_key_that_may_only_read_changes_no_page_and_nobodys_confirmation(
    admit, client, hand, print_page
):
    scan, lines = print_page("noon", "moon")
    layout = client.document(scan, [Block(lines)])
    first, second = layout.blocks[0].lines
    client.wait(client.teach_region(first.id, "noon").seq)
    client.shown({second.id: (seen := client.read_region(second.id).text)})
    client.lexicon("other", ["loan"])
    with Client(admit("read"), hand) as reader:
        assert reader.read_region(second.id, lexicon="other", closed=True).text == "loan" != seen
        reader.shown({second.id: "loan"})
    assert client.layout(layout.document).blocks[0].lines[1].text == seen
    assert client.get(second.id).shown == seen
    client.confirm(second.id)
    assert [label.text for label in client.labels()] == ["noon", seen]


def test_only_the_listed_types_need_less_than_the_highest_right():
    types = {kind.__struct_config__.tag for kind in get_args(messages.Request)}
    assert control.NEEDED.keys() <= types
    assert {"restore", "configure", "remove", "upload"} <= types - control.NEEDED.keys()
    assert code(control.check_right, messages.Message(v=1, id="new"), "teach") == "forbidden"


def test_a_stranger_is_turned_away_even_knowing_the_daemons_key(daemon, tmp_path):
    pair = (half.decode() for half in zmq.curve_keypair())
    key = ClientKey(*pair, Keyring(daemon.folder).own().public)
    (file := tmp_path / "key").write_bytes(msgspec.json.encode(key))
    with Client(endpoint=daemon.endpoint, key=file) as stranger:
        assert code(stranger.status) == code(stranger.status) == "forbidden"
    assert code(Subscriber, Remote(daemon.endpoint, file)) == "forbidden"


def test_tcp_without_curve_gets_no_further_than_the_handshake(daemon, connect):
    plain = connect(zmq.DEALER)
    ends = plain.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
    plain.connect(daemon.endpoint)
    assert ends.poll(60_000)
    assert int.from_bytes(ends.recv_multipart()[0][:2], sys.byteorder) == zmq.EVENT_DISCONNECTED


def test_revoking_ends_open_connections_and_subscriptions(daemon, admit, hand, stream, pack):
    revoked, topic = admit("read"), f"rejected/{hand}/"
    with (
        Client(revoked) as client,
        Subscriber(revoked, topic) as lost,
        Subscriber(admit("teach"), topic) as kept,
    ):
        client.status()
        Keyring(daemon.folder).revoke(f"{hand}-read")
        assert code(client.status) == "forbidden"
        for _ in range(300):
            stream.send_multipart([b"", pack("nothing")])
            if event := kept.receive(0.2):
                break
        assert event["type"] == "rejected"
        assert code(lost.receive, 60) == "forbidden"


def test_commands_make_use_and_revoke_a_key(daemon, tmp_path):
    def copista(*arguments):
        command = [sys.executable, "-m", "copista.clients.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    status = ("status", "--json", "--endpoint", daemon.endpoint, "--key", "ana.key")
    assert copista("keys", "add", "ana", "--state", daemon.state).returncode == 0
    assert (tmp_path / "ana.key").stat().st_mode & 0o777 == 0o600
    assert '"hands"' in copista(*status).stdout
    assert copista("keys", "revoke", "ana", "--state", daemon.state).returncode == 0
    assert "does not admit" in copista(*status).stderr


def test_prometheus_gets_each_hands_figures(daemon, client, draw):
    client.teach(draw("on"), "on")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{daemon.port + 2}/metrics") as page:
        assert f'copista_labels{{hand="{client.hand}"}} 1.0' in (text := page.read().decode())
    assert f'copista_events_total{{hand="{client.hand}",type="drift"}} 0.0' in text


def test_a_curve_publisher_is_followed_past_an_oversized_frame(
    start_daemon, connect, pack, tmp_path
):
    public, secret = zmq.curve_keypair()
    publisher = connect(zmq.XPUB)
    publisher.curve_server, publisher.curve_secretkey = True, secret
    publisher.setsockopt(zmq.XPUB_VERBOSE, 1)
    publisher.bind("tcp://127.0.0.1:*")
    endpoint = publisher.last_endpoint.decode()
    config = f"[[subscribe]]\nendpoint = '{endpoint}'\nserver_key = '{public.decode()}'"
    with Subscriber(start_daemon(tmp_path / "state", config=config).state, "rejected/") as events:
        publisher.recv()
        publisher.send_multipart([b"", bytes(limits.FRAME_BYTES + 1)])
        assert events.receive(60)["error"]["code"] == "too_large"
        while publisher.recv() != b"\x01":
            pass
        publisher.send_multipart([b"", pack("nothing", id="after")])
        assert events.receive(60)["id"] == "after"


def test_an_endpoint_may_be_ipv6(start_daemon, free_ports, tmp_path):
    try:
        with socket.create_server(("::1", 0), family=socket.AF_INET6):
            port = free_ports(2)
    except OSError:
        pytest.skip("this machine has no IPv6")
    daemon = start_daemon(tmp_path / "state", config=f'tcp = {{ host = "::1", port = {port} }}')
    Keyring(daemon.folder).add("ana", "read", tmp_path / "key")
    with Client(endpoint=f"tcp://[::1]:{port}", key=tmp_path / "key") as client:
        assert client.status().hands == {}
