"""The estimate against simulated readings whose truth is known."""

import numpy as np
import pytest

from copista.daemon.journal.text.recent import Case
from copista.daemon.supervisor.estimate import without_picked
from copista.daemon.supervisor.scoreboard import WINDOW, accuracy, drift

SEEDS = range(30)


def stream(seed, right, caught, confirmed, *, shift=0.0, unseen=0, count=WINDOW):
    """Cases, newest first, and their true accuracy. The `unseen` newest ones have no labels."""
    chance = np.random.default_rng(seed)
    truly = chance.beta(1.5 * right, 1.5 * (1 - right), count).clip(0.002, 0.998)
    stated = 1 / (1 + np.exp(-shift) * (1 - truly) / truly)
    wrong = chance.random(count) > truly
    checked = chance.random(count) < np.where(wrong, caught, confirmed)
    checked[:unseen] = False
    cases = [
        Case(confidence, 5, int(is_wrong or not is_checked), is_checked)
        for confidence, is_wrong, is_checked in zip(stated, wrong, checked, strict=True)
    ]
    return cases, 1 - wrong.mean()


def misses(*arguments, **options):
    streams = (stream(seed, *arguments, **options) for seed in SEEDS)
    return np.abs([accuracy(cases, []).word_accuracy - truth for cases, truth in streams])


@pytest.mark.parametrize("right", [0.4, 0.73, 0.95])
class TestAccuracy:
    def test_every_label_gives_the_truth(self, right):
        assert misses(right, 1, 1, shift=1).max() < 1e-9

    @pytest.mark.parametrize("shift", [-1, 0, 1])
    def test_the_mistakes_are_enough_even_if_the_confidences_are_off(self, right, shift):
        assert np.quantile(misses(right, 1, 0, shift=shift), 0.95) < 0.05

    def test_confidences_stand_in_for_labels(self, right):
        assert misses(right, 0, 0).max() < 0.08

    def test_the_newest_readings_need_not_have_been_looked_at(self, right):
        assert misses(right, 1, 0, unseen=80).max() < 0.06

    @pytest.mark.parametrize(("caught", "confirmed"), [(0.5, 0), (0.05, 0), (0.2, 0.2), (1, 0.3)])
    def test_other_habits_mislead_it_little(self, right, caught, confirmed):
        assert misses(right, caught, confirmed).mean() < 0.06


def test_mistakes_that_are_taught_as_new_images_do_not_count_twice():
    read, _ = stream(0, 0.73, 0, 0)
    labelled = [case._replace(was_read=False) for case in stream(0, 0.73, 1, 1)[0]]
    picked = [case for case in labelled if case.edits]
    assert without_picked(picked + read) == read
    assert without_picked(labelled + read) == labelled + read
    assert without_picked(picked) == picked


@pytest.mark.parametrize("habit", [(1, 1), (1, 0), (0, 0)], ids=["all", "mistakes", "none"])
def test_only_a_fall_is_drift(habit):
    def found(seed, before, after):
        early, late = stream(seed, before, *habit), stream(seed + 100, after, *habit, count=100)
        return drift(late[0] + early[0], "word")

    assert all((each := found(seed, 0.9, 0.5)) and each.after < each.before for seed in SEEDS)
    assert not any(found(seed, 0.7, after) for seed in SEEDS for after in (0.7, 0.95))


def test_a_turn_to_sending_only_mistakes_is_seldom_taken_for_drift():
    turns = (stream(seed, 0.75, 1, 0)[0] + stream(seed + 100, 0.75, 1, 1)[0] for seed in SEEDS)
    assert sum(bool(drift(cases, "word")) for cases in turns) <= 1
