"""Washington's words and their characters, as the preset cuts them. Cut once a run."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from benchmarks.daemon import samples
from copista.learner.engines.sample import Sample
from copista.learner.engines.thesis.aligner.cutting import cut
from copista.learner.engines.thesis.model import Model
from copista.learner.imaging.decoding import pixels
from copista.learner.imaging.ink import Ink, find_ink
from copista.learner.language.prior import Expectation
from copista.learner.language.vocabulary import Lexicon, Vocabulary
from copista.learner.settings import Settings

PRESET = Settings(preset="thesis")
HELD_OUT = ("278-", "279-")
"""The training pages on which settings are compared."""


def idle() -> None:
    """No watchdog waits for a benchmark's progress."""


@cache
def words(corpora: Path, half: str) -> list[Sample]:
    labelled = samples(corpora / "washington/words" / half)
    inks = ((find_ink(pixels(word.load())), word.text) for word in labelled)
    return [Sample.of(n, ink, text, "word") for n, (ink, text) in enumerate(inks) if ink]


def split(corpora: Path) -> tuple[list[Sample], list[Sample]]:
    """The training words before the held-out pages, and those on them."""
    names = [word.path.name for word in samples(corpora / "washington/words/train")]
    train = words(corpora, "train")
    held = [word for word in train if names[word.number].startswith(HELD_OUT)]
    return train[: -len(held)], held


@cache
def preset(corpora: Path) -> Model:
    """The preset, fitted to the words of all ten training pages at once."""
    return Model.fit(words(corpora, "train"), PRESET, idle)


@cache
def characters(corpora: Path) -> list[Sample]:
    """The characters of the training words, each as an image of its own."""
    model = preset(corpora)
    cuts = (
        each
        for word in words(corpora, "train")
        for each in cut(word, model.aligner, model.geometry, model.characters)
    )
    return [Sample.of(n, ink, model.characters[c], "character") for n, (ink, c) in enumerate(cuts)]


def vocabulary(taught: Sequence[Sample]) -> Vocabulary:
    counted = Vocabulary()
    counted.add(*(word.text for word in taught))
    return counted


@cache
def closed(corpora: Path) -> Expectation:
    listed = (corpora / "washington/lexicon.txt").read_text(encoding="utf-8").split()
    return Expectation(Lexicon(listed), closed=True)


def wer(read: Callable[[Ink], str], questions: Sequence[Sample]) -> float:
    return sum(read(word.ink) != word.text for word in questions) / len(questions)
