"""The rolling accuracy. The exact learner is 90% sure of everything, right or wrong."""

import pytest

from copista.clients.client import Client, Subscriber
from copista.proto.messages import Block


def rolling(client):
    client.wait()
    return client.status().hands[client.hand].rolling


def read_and_mend(client, draw, count, wrong_every, first=1):
    """Read words of which only some are read wrongly, and correct just those."""
    for number in range(first, first + count):
        read = client.read(draw("on", number))
        if number % wrong_every == 0:
            client.correct(read.id, f"{read.text}x", author="tool")


@pytest.fixture
def taught(client, draw):
    client.wait(client.teach(draw("on"), "on").seq)


@pytest.mark.usefixtures("taught")
def test_mistakes_alone_give_the_accuracy_and_a_retraction_takes_them_back(client, draw):
    read_and_mend(client, draw, 200, wrong_every=4)
    now = rolling(client)
    assert (now.words, now.checked, now.corrections.words) == (200, 50, 50)
    assert now.word_accuracy == pytest.approx(0.75, abs=0.02)
    assert now.character_error_rate == pytest.approx(50 / 450, abs=0.01)
    assert now.corrections.word_accuracy == 0
    client.retract(author="tool")
    now = rolling(client)
    assert (now.word_accuracy, now.checked, now.corrections.words) == (pytest.approx(0.9), 0, 0)


@pytest.mark.usefixtures("taught")
def test_a_label_counts_for_its_reading_and_not_once_that_has_left_the_window(client, draw):
    reads = [client.read(draw("on", number)) for number in range(1, 203)]
    client.correct(reads[0].id, "no")
    client.teach(draw("on", 2), "no")
    assert rolling(client).checked == 0
    client.teach(draw("on", 202), "on")
    assert (rolling(client).words, rolling(client).checked) == (200, 1)


def test_undo_restore_and_a_restart_keep_the_figures_true(start_daemon, draw, tmp_path):
    daemon = start_daemon(tmp_path / "state")
    with Client(daemon.state) as client:
        client.wait(client.teach(draw("on"), "on").seq)
        read_and_mend(client, draw, 20, wrong_every=5)
        before = rolling(client)
        client.checkpoint("good")
        batch = [client.teach(draw("me", number), f"x{number}") for number in range(210)]
        spoiled = rolling(client)
        assert spoiled.word_accuracy == 0
        client.restore(client.restore("good").previous)
        assert rolling(client) == spoiled
        client.restore("good")
        assert rolling(client) == before
        client.redo(batch[0].id)
        assert rolling(client).words == before.words + 1
        client.undo(batch[0].id)
        client.wait()
        daemon.kill()
        start_daemon(daemon.state)
        assert rolling(client) == before


@pytest.mark.usefixtures("taught")
def test_a_page_counts_only_as_far_as_someone_has_corrected_it(client, print_page):
    scan, lines = print_page("on no", "no on on", "on me no", "no no")
    document = client.document(scan, [Block(lines)]).document
    lines = client.layout(document, current=True).blocks[0].lines
    assert rolling(client).words == 1
    client.correct(lines[2].words[1].id, "me")
    client.wait()
    client.layout(document, current=True)
    assert (rolling(client).words, rolling(client).checked) == (1 + 8, 1 + 1)


@pytest.mark.usefixtures("taught")
def test_reads_alone_are_published_as_metrics(client, listen, draw):
    metrics = listen("metrics")
    client.read(draw("on", 1))
    while (figures := metrics()["rolling"])["words"] < 2:
        pass
    assert figures["checked"] == 1


@pytest.mark.usefixtures("taught")
def test_more_mistakes_are_drift(daemon, client, draw, hand):
    with Subscriber(daemon.state, f"drift/{hand}/") as events:
        read_and_mend(client, draw, 100, wrong_every=20)
        read_and_mend(client, draw, 50, wrong_every=1, first=101)
        drift = events.receive(60)
    assert (drift["n"], drift["unit"], drift["corrections"]) == (1, "word", True)
    assert drift["after"] < drift["before"]
