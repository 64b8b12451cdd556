"""The real engines behind the protocol."""

import io

import pytest

from copista.learner.hand import Hand
from copista.proto.errors import Refused

MONTHS = ["March", "June", "April"]


@pytest.fixture(scope="module")
def daemon(real_daemon):
    return real_daemon


def test_the_default_reader_learns_searches_and_is_sent_without_an_entry(client, draw):
    assert client.read(draw("March")).text
    for month in MONTHS:
        seq = client.teach(draw(month), month).seq
    model = Hand.load(io.BytesIO(client.model()))
    status, read = client.status().hands[client.hand], client.read(draw("June", 9))
    assert (status.learned, status.pending, model.settled) == (seq, 0, True)
    assert model.read(draw("June", 9)).text == read.text == "June"
    assert read.id in {hit.id for hit in client.search("june")}
    assert [hit.id for hit in client.queue()] == [read.id]


def test_a_language_works_as_a_setting_as_it_does_on_a_read(client, draw):
    client.teach(draw("word"), "word")
    client.settle()
    plain, english = (client.read(draw("row"), language=code) for code in ("none", "en"))
    client.configure(language="en")
    client.settle()
    texts = [[each.text for each in r.alternatives] for r in (client.read(draw("row")), english)]
    assert texts[0] == texts[1]
    assert plain.alternatives != english.alternatives


def test_the_daemon_runs_som_elman_as_it_runs_any_hand(client, draw, settled):
    def reading(word):
        client.settle()
        return client.read(draw(word, 20))

    client.configure(engine="som-elman")
    for variant in range(4):
        for month in MONTHS:
            client.teach(draw(month, variant), month)
    status = settled()
    assert (status["labels"], status["classes"], status["rolling"]["words"]) == (12, 3, 12)
    assert status["rolling"]["word_accuracy"] == pytest.approx(9 / 12)
    early = reading("June")
    assert (early.text, early.confirmed) == ("June", False)
    assert client.search("june")[0].text == "June"
    client.checkpoint("early")

    client.correct(client.read(draw("October")).id, "October", id="new")
    assert reading("October").text == "October"
    assert settled()["rolling"]["corrections"]["words"] == 1
    client.undo("new")
    assert reading("October").text in MONTHS

    client.restore("early")
    assert reading("June").alternatives == early.alternatives
    with pytest.raises(Refused, match=r"som-elman.*line") as refusal:
        client.read(draw("June"), unit="line")
    assert refusal.value.code == "unsupported"
