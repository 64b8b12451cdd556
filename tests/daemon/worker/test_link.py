import socket

import pytest

from copista.daemon.worker import link


@pytest.fixture
def ends():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.settimeout(10)
        yield link.Outbox(ours), theirs


def receive(connection):
    (length,) = link.LENGTH.unpack(connection.recv(link.LENGTH.size))
    return link.reports.decode(connection.recv(length))


def test_a_held_report_leaves_though_none_follows(ends):
    box, front = ends
    for ticket in range(2):
        box.hold(link.Transcribed(ticket))
        assert receive(front) == link.Transcribed(ticket)


def test_a_sent_report_takes_the_held_ones_with_it_in_order(ends, monkeypatch):
    monkeypatch.setattr(link, "LINGER_SECONDS", 3600)
    box, front = ends
    box.hold(link.Transcribed(0))
    with pytest.raises(BlockingIOError), front.dup() as peek:
        peek.setblocking(False)
        peek.recv(1)
    box.send(link.Pulse())
    assert [receive(front), receive(front)] == [link.Transcribed(0), link.Pulse()]
