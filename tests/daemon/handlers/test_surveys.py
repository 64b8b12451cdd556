"""Pages as a whole. The exact learner finds English in any even number of lines."""

from contextlib import closing

import pytest

from copista.daemon.journal.hands import surveys
from copista.daemon.journal.storage.opening import read_journal
from copista.proto.messages import Block

TEXTS = ("dear sir", "men are", "to horse", "send salt", "and bread", "by night")


def summary(client):
    (page,) = client.documents()
    return page


@pytest.mark.parametrize(("setting", "listed"), [("auto", "en"), ("none", "none"), ("la", "la")])
def test_a_page_is_listed_with_the_language_in_which_it_is_read(
    client, print_page, setting, listed
):
    client.configure(language=setting)
    scan, lines = print_page(*TEXTS[:2])
    client.document(scan, [Block(lines)])
    assert summary(client).language == listed


@pytest.mark.parametrize(("language", "changes"), [("auto", True), ("la", False)])
def test_only_a_read_in_another_language_leaves_the_page_alone(
    client, print_page, traps, draw, language, changes
):
    scan, lines = print_page("on")
    layout = client.document(scan, [Block(lines)])
    client.layout(layout.document, current=True)
    taught = client.teach(draw("no"), "no")
    client.wait()
    traps.arm("learn")  # Nothing is read in the background while an entry waits.
    client.teach(draw("me"), "me")
    traps.await_worker("learn")
    before = client.layout(layout.document).blocks[0].lines[0].text
    read = client.read_region(layout.given[0], language=language, after=taught.seq)
    assert read.text == "on"
    assert client.layout(layout.document).blocks[0].lines[0].text == ("on" if changes else before)


@pytest.mark.parametrize(("count", "language"), [(2, "fr"), (4, "en")])
def test_only_a_thin_page_is_surveyed_again_when_a_line_is_drawn(
    client, print_page, until, count, language
):
    scan, lines = print_page(*TEXTS[: count + 1])
    document = client.document(scan, [Block(lines[:-1])]).document
    assert summary(client).language == "en"
    client.draw(document, lines[-1])
    until(lambda: summary(client).language)
    assert summary(client).language == language


def test_the_writing_in_no_line_is_measured_again_as_lines_come_and_go(client, print_page, until):
    scan, lines = print_page(*TEXTS)
    layout = client.document(scan, [Block(lines[::2])])
    assert summary(client).uncovered == pytest.approx(0.5, abs=0.1)
    drawn = [client.draw(layout.document, line) for line in lines[1::2]]
    until(lambda: summary(client).uncovered == 0)
    client.discard(drawn[0].name)
    until(lambda: summary(client).uncovered > 0.1)


def test_a_label_keeps_the_survey_that_it_came_under(daemon, client, print_page, until):
    scan, lines = print_page(*TEXTS[:3])
    layout = client.document(scan, [Block(lines[:2])])
    taught = client.teach_region(layout.given[0], TEXTS[0])
    client.draw(layout.document, lines[2])
    until(lambda: summary(client).language == "fr")
    client.discard(layout.document)
    with closing(read_journal(daemon.state)) as db:
        (key,) = db.execute("SELECT key FROM labels WHERE seq = ?", (taught.seq,)).fetchone()
        assert surveys.former(db, key).language == "en"
