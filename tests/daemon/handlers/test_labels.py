import pytest


def test_a_newer_label_replaces_the_older_and_undoing_it_revives_the_older(ask, settled, draw):
    ask("teach", id="old", image=draw("on"), text="on")
    ask("teach", id="new", image=draw("on", format="BMP"), text="an")
    reply = ask("read", image=draw("on", format="TIFF"))
    assert (reply["text"], reply["confirmed"], settled()["labels"]) == ("an", True, 1)
    ask("undo", target="new")
    assert (ask("read", image=draw("on"))["text"], settled()["labels"]) == ("on", 1)
    assert settled()["classes"] == 2
    ask("undo", target="old")
    assert not ask("read", image=draw("on"))["confirmed"]
    assert (settled()["labels"], settled()["classes"]) == (0, 0)


def test_undoing_a_replaced_label_leaves_the_newer_in_force(ask, settled, draw):
    ask("teach", id="old", image=draw("on"), text="an")
    ask("teach", id="new", image=draw("on"), text="on")
    ask("undo", target="old")
    assert ask("get", target="old")["text"] == "on"
    for _ in range(2):
        assert ask("undo", target="new")["ok"]
        assert settled()["labels"] == 0


def test_teaching_the_label_in_force_changes_nothing(ask, settled, draw):
    ask("teach", image=draw("an"), text="añ")
    before = settled()
    ask("teach", id="again", image=draw("an"), text="an\u0303 ")
    seq = ask("undo", target="again")["seq"]
    assert settled() == before | {"learned": seq}


def test_get_gives_the_image_its_present_text_and_its_labels(ask, draw):
    ask("read", id="r", image=draw("on"))
    assert ask("get", target="r")["labels"] == []
    ask("correct", target="r", text="an", author="Ana")
    ask("correct", target="r", text="on")
    reply = ask("get", target="r")
    assert (reply["image"], reply["text"]) == (draw("on"), "on")
    history = [(label["text"], label["author"], label["in_force"]) for label in reply["labels"]]
    assert history == [("an", "Ana", False), ("on", None, True)]


def test_a_correction_is_refused_if_the_label_changed_since_if_seq(ask, refusal, draw):
    ask("read", id="r", image=draw("on"))
    seq = ask("correct", target="r", text="an", if_seq=0)["seq"]
    assert refusal("correct", target="r", text="on", if_seq=seq - 1) == "conflict"
    later = ask("correct", id="c", target="r", text="on", if_seq=seq)["seq"]
    ask("undo", target="c")
    assert refusal("correct", target="r", text="no", if_seq=later) == "conflict"


def test_a_target_must_be_of_the_right_kind(ask, refusal, draw):
    ask("read", id="r", image=draw("on"))
    assert refusal("undo", target="r") == "not_found"
    assert refusal("get", target="none") == "not_found"
    assert refusal("correct", target="none", text="on") == "not_found"
    assert refusal("correct", target="r", text="on", image=draw("no")) == "conflict"


def test_a_label_that_cannot_fit_is_set_aside_and_the_next_is_learned(ask, listen, draw):
    event = listen("rejected", "learned")
    first = ask("teach", id="misfit", image=draw(" "), text="nothing")["seq"]
    last = ask("teach", id="fit", image=draw("on"), text="on")["seq"]
    assert [entry["id"] for entry in ask("wait", seq=last, since=first)["set_aside"]] == ["misfit"]
    assert [(e["type"], e["id"]) for e in (event(), event())] == [
        ("rejected", "misfit"),
        ("learned", "fit"),
    ]


def test_only_an_images_first_label_is_scored_and_before_it_is_learned(ask, settled, draw):
    ask("teach", image=draw("on"), text="on")
    ask("teach", image=draw("on"), text="an")
    rolling = settled()["rolling"]
    assert (rolling["words"], rolling["word_accuracy"]) == (1, 0)
    assert (rolling["character_error_rate"], rolling["character_accuracy"]) == (1, None)
    ask("teach", image=draw("x"), text="x", unit="character")
    rolling = settled()["rolling"]
    assert (rolling["words"], rolling["character_accuracy"]) == (1, 0)
    assert rolling["corrections"]["word_accuracy"] is None


def test_a_correction_is_scored_against_what_was_published(ask, settled, draw):
    ask("read", id="early", image=draw("on", 9))
    for variant in range(3):
        seq = ask("teach", image=draw("on", variant), text="on")["seq"]
    assert ask("read", id="late", image=draw("on", 8), after=seq)["text"] == "on"
    ask("correct", target="early", text="on")
    ask("correct", target="late", text="on")
    rolling = settled()["rolling"]
    assert (rolling["words"], rolling["corrections"]["words"]) == (5, 2)
    assert rolling["corrections"]["word_accuracy"] == pytest.approx(0.5)
