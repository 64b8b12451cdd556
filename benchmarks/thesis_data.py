"""Washington's words and their characters, as the default reader aligns them. Cut once a run."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from benchmarks.daemon import samples
from copista.learner.engine import Expectation
from copista.learner.imaging.decoding import pixels
from copista.learner.imaging.ink import Ink, find_ink
from copista.learner.imaging.strip import Strip
from copista.learner.language.vocabulary import Lexicon, Vocabulary
from copista.learner.reading.model import Model
from copista.learner.settings import Settings
from copista.learner.thesis.cutting import cut_out
from copista.learner.training.cutting import cut, evenly_cut, strip_for
from copista.learner.training.refit import refit
from copista.learner.training.sample import Sample
from copista.learner.training.specimen import Specimen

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
def default_model(corpora: Path) -> Model:
    """The default reader, fitted to all ten training pages at once."""
    return refit(words(corpora, "train"), None, Settings(), idle)[0]


@cache
def aligned(corpora: Path) -> list[tuple[Strip, Specimen]]:
    model, found = default_model(corpora), []
    for word in words(corpora, "train"):
        strip = strip_for(word, word.ink, model.geometry)
        cut(specimen := evenly_cut(word, strip, model.characters), model.network)
        found.append((strip, specimen))
    return found


@cache
def characters(corpora: Path, count: int) -> list[Sample]:
    """The characters of the first `count` training words, each as an image of its own."""
    names = default_model(corpora).characters
    cuts = (each for word in aligned(corpora)[:count] for each in cut_out(*word))
    return [Sample.of(n, ink, names[c], "character") for n, (ink, c) in enumerate(cuts)]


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
