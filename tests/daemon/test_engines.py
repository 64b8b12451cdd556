"""Another engine behind the same protocol."""

import pytest

from copista.proto.errors import Refused

MONTHS = ["March", "June", "April"]


def test_the_daemon_runs_som_elman_as_it_runs_any_hand(client, draw, settled):
    def reading(word):
        client.wait()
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
