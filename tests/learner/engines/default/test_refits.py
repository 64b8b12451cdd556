import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from copista import Hand
from copista.clients.demo.letter import WORDS
from copista.learner.engines.default import refit, schedule
from copista.learner.engines.default.schedule import Schedule
from copista.learner.engines.sample import Sample


@pytest.fixture
def hasty(monkeypatch):
    """Refits come after a few words, and take a few steps."""
    for module in (refit, schedule):
        monkeypatch.setattr(module, "FIRST", 40)
    monkeypatch.setattr(refit, "PASSES", 4)


def reloaded(hand):
    hand.save(file := io.BytesIO())
    loaded = Hand.load(io.BytesIO(file.getvalue()))
    loaded.deferring = hand.deferring
    return loaded


def teach(hand, lessons):
    for k, lesson in lessons:
        hand.learn(*lesson, label=str(k % 19))
        if k % 7 == 6:
            hand.forget(str(k - 3))


def test_a_settled_hand_is_the_same_however_late_its_refits_ran(hasty, scribe):
    lessons = list(enumerate((scribe.write(word), word) for word in WORDS[:23]))
    prompt, late, beside = Hand(), Hand(), Hand()
    late.deferring = beside.deferring = True
    teach(prompt, lessons)
    teach(late, lessons)
    assert prompt.settled
    assert not late.settled
    (late := reloaded(late)).settle()
    (hurried := Hand()).hurry()
    teach(hurried, lessons[:9])
    teach(hurried := reloaded(hurried), lessons[9:])
    assert (hurried.hurried, hurried.support_vectors) == (True, Hand().support_vectors)
    hurried.settle()
    with ThreadPoolExecutor(1) as pool:
        for lesson in lessons:
            teach(beside, [lesson])
            last = pool.submit(beside.settle)
        last.result()
    probe = scribe.write("the harbour")
    for hand in (late, beside, hurried, reloaded(prompt)):
        assert hand.settled
        assert hand.read(probe, "line") == prompt.read(probe, "line")
        assert hand.suspects() == prompt.suspects()


@pytest.mark.parametrize("count", [1, 12], ids=["between refits", "across a refit"])
def test_a_settled_hand_holds_nothing_of_a_label_that_was_undone(hasty, scribe, count):
    hand, probe = Hand(), scribe.write("the harbour")
    while hand.settled:
        hand.deferring = True
        hand.learn(scribe.write(word := WORDS[len(hand.labels)]), word)
    hand.deferring = False
    hand.settle()
    before = hand.read(probe, "line")
    wrong = [hand.learn(scribe.write(word), "§" + word[::-1]).label for word in ["the"] * count]
    assert hand.read(probe, "line") != before
    (hand := reloaded(hand)).forget(*wrong)
    assert hand.read(probe, "line") == before


def test_a_hand_that_falls_below_its_first_refit_is_as_it_was_then(hasty, scribe):
    hand, probe = Hand(), scribe.write("the harbour")
    for word, text in [("ship", "ſhip"), ("horse", "horſe"), ("the", "ye")]:
        hand.learn(scribe.write(word), text)
    before = hand.read(probe, "line")
    later = [hand.learn(scribe.write(word), word).label for word in WORDS[:9]]
    hand.forget(*later)
    assert hand.read(probe, "line") == before


def test_filling_a_gap_in_a_line_calls_for_no_rebuild(scribe):
    hand, image = Hand(), scribe.write("the old road")
    hand.deferring = True
    for text, settled in [("the \ufffd", True), ("the old \ufffd", True), ("tho old road", False)]:
        hand.learn(image, text, "line", label="line")
        assert hand.settled == settled


def test_refits_grow_rarer_and_forgetting_a_fitted_sample_brings_one_on():
    samples, due, plan = [], [], Schedule()
    for number in range(100):
        samples.append(Sample(number, "x" * 10, "word", b"", 1, 1))
        if (plan := plan.after(samples[-1:], [])).due:
            plan = Schedule.fitted_to(samples)
            due.append(len(samples))
    assert due == [15, 19, 24, 30, 38, 48, 60, 75, 94]
    assert not plan.after([], samples[-6:]).due
    assert plan.after([], samples[:1]).due
