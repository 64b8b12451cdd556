"""Hands are created, copied, renamed and removed, and tell what they hold."""

import pytest

from copista.clients.client import Client
from copista.proto.errors import Refused


def test_a_copy_reads_alike_and_outlives_its_original(ask, refusal, draw, hand):
    ask("teach", id="t", image=draw("on"), text="on")
    ask("lexicon", name="words", words=["on"])
    copy = ask("copy", id="c", to=(twin := f"{hand}-twin"))
    assert ask("copy", id="c", to=twin) == copy
    assert refusal("copy", to=twin) == "conflict"
    read = {"image": draw("on", 1), "lexicon": "words"}
    ask("wait", settled=True)
    before = ask("read", **read)["alternatives"]
    assert refusal("remove") == "conflict"
    assert ask("remove", labels=1)["ok"] and hand not in ask("status")["hands"]
    ask("wait", hand=twin, settled=True)
    assert ask("read", hand=twin, **read)["alternatives"] == before
    assert ask("get", hand=twin, target="t")["image"] == draw("on")


def test_a_repeated_removal_spares_a_new_hand_of_that_name(ask, settled, draw):
    ask("teach", id="t", image=draw("on"), text="on")
    removal = ask("remove", id="x", labels=1)
    assert ask("teach", id="t", image=draw("no"), text="no")["seq"] > removal["seq"]
    assert ask("remove", id="x", labels=1) == removal
    assert settled()["labels"] == 1


def test_a_renamed_hand_keeps_its_ids_and_checkpoints(ask, refusal, draw, hand):
    ask("teach", id="t", image=draw("on"), text="on")
    ask("checkpoint", name="one")
    assert refusal("rename", to=hand) == "conflict"
    new = f"{hand}-new"
    assert ask("rename", to=new)["ok"]
    assert refusal("labels") == "not_found"
    assert f"is now {new!r}" in ask("teach", image=draw("no"), text="no")["error"]["message"]
    assert hand not in ask("status")["hands"]
    assert ask("configure", settings={})["ok"] and ask("teach", image=draw("no"), text="no")["ok"]
    assert ask("undo", hand=new, target="t")["ok"]
    seq = ask("restore", hand=new, name="one")["seq"]
    assert ask("read", hand=new, image=draw("on", 1), after=seq)["text"] == "on"


def test_missed_transcriptions_can_be_fetched(ask, client, listen, draw):
    event = listen("transcription")
    for id in "abc":
        ask("read", id=id, image=draw("on"), meta={"page": id})
    seen, *missed = event(), event(), event()
    head = ("v", "type", "hand", "n", "epoch")
    missed = [{k: v for k, v in each.items() if k not in head} for each in missed]
    assert list(client.transcriptions(after=seen["serial"])) == missed


def test_the_configuration_governs_new_hands_but_not_old_ones(start_daemon, tmp_path, draw):
    config = "create_hands = false\nmax_hands = 1\n[defaults]\nC = 3.0"
    daemon = start_daemon(tmp_path / "state", config=config)
    with Client(daemon.state, "one") as one, Client(daemon.state, "two") as two:
        for use in (lambda: one.teach(draw("on"), "on"), lambda: one.read(draw("on"))):
            with pytest.raises(Refused, match="first use"):
                use()
        one.configure()
        for create in (two.configure, lambda: one.copy("two")):
            with pytest.raises(Refused, match="limit of 1 hands"):
                create()
        daemon.stop()
        start_daemon(daemon.state, config="[defaults]\nC = 4.0")
        two.lexicon("words", ["on"])
        assert (one.settings()["C"], two.settings()["C"]) == (3.0, 4.0)
