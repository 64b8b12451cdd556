import pytest

from copista.clients.client import Client
from copista.proto import limits
from copista.proto.errors import Refused


def test_a_text_changes_reads_and_goes_wherever_the_hand_does(client, daemon, draw, tmp_path):
    def reading(hand=client):
        hand.settle()
        return hand.read(draw("ward", 3)).alternatives

    for word in ("word", "hand"):
        client.teach(draw(word), word)
    plain = reading()
    client.text("edition", "ward and\nward " * 50)
    informed = reading()
    assert informed != plain
    client.download(client.checkpoint("informed").name, tmp_path / "hand.copista")
    client.copy(f"{client.hand}-copy")
    client.text("edition", "")
    assert (client.texts(), reading()) == ({}, plain)
    client.restore("informed")
    assert (client.texts(), reading()) == ({"edition": 150}, informed)
    with Client(daemon.state, f"{client.hand}-copy") as copy:
        assert (copy.texts(), reading(copy)) == ({"edition": 150}, informed)
    with Client(daemon.state, f"{client.hand}-file") as far:
        far.restore(far.upload(tmp_path / "hand.copista"))
        assert (far.texts(), reading(far)) == ({"edition": 150}, informed)
        far.configure(C=3.0)
        rebuilt = reading(far)
        far.text("edition", "")
        assert reading(far) != rebuilt


def test_the_limit_counts_every_word_of_every_text(ask, refusal):
    assert ask("text", name="short", words=["one"])["ok"]
    packed = [" ".join("a" * 500)] * (limits.TEXT_WORDS // 500)
    assert refusal("text", name="long", words=packed) == "too_large"
    assert refusal("text", name="long", words=[]) == "not_found"
    assert ask("settings")["texts"] == {"short": 1}


def test_an_unknown_language_is_refused_and_changes_nothing(client, draw):
    client.configure(C=3.0)
    with pytest.raises(Refused, match="no model of the language 'klingon'"):
        client.configure(language="klingon")
    with pytest.raises(Refused, match="no model of the language 'klingon'"):
        client.read(draw("word"), language="klingon")
    assert client.settings()["language"] == "auto"
