"""A simulated person who transcribes Washington's words in order, and the keys that it takes.

They work as the desk lets them, and each key or click counts one. Looking is free. Ctrl+Enter
confirms the words up to the next doubt, or to the end of the screen or page. Ctrl+click does so up
to a wrong word that is no doubt. Only then are the words learned. A new page takes PageDown.

A wrong word is mended in the quickest of these ways: a click on another of its readings; typing it
anew, with Tab once the completion is right; or a click at each wrong place, with Backspace and the
right characters. Typing it all takes each character and a space after each word.
"""

import atexit
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp

from rapidfuzz.distance import Levenshtein

from benchmarks import ten_pages
from benchmarks.daemon import copied, serving
from copista import Client
from copista.clients.inputs.samples import Sample

DOUBT = 0.6
"""The confidence below which the desk shows a word as a doubt."""
SCREEN_WORDS = 50
"""The desk keeps at least half of its window ahead of the cursor: some seven lines."""


@dataclass(frozen=True)
class Effort:
    accepting: int = 0
    keys: int = 0
    """Those that mend words."""
    unaided: int = 0
    """The keys of typing it all."""

    def __add__(self, other: "Effort") -> "Effort":
        return Effort(
            self.accepting + other.accepting, self.keys + other.keys, self.unaided + other.unaided
        )


def keys(text: str, readings: list[str], complete: Callable[[str], str]) -> int:
    """How many keys and clicks turn the first of a word's readings into `text`.

    >>> keys("fleet", ["fleet"], str), keys("fleet", ["feet", "fleet"], str)
    (0, 1)
    >>> keys("fleet", ["flees"], str), keys("fleet", ["soot"], str)
    (3, 5)
    >>> keys("fleet", ["soot"], lambda prefix: "fleet" if prefix == "fl" else prefix)
    3
    """
    if text in readings:
        return int(text != readings[0])
    edits = Levenshtein.opcodes(readings[0], text)
    mending = sum(
        1 + sum(edit.src_end - edit.src_start + edit.dest_end - edit.dest_start for edit in place)
        for is_wrong, place in groupby(edits, lambda edit: edit.tag != "equal")
        if is_wrong
    )
    most = min(mending, len(text))
    return next((typed + 1 for typed in range(1, most - 1) if complete(text[:typed]) == text), most)


def transcribe(client: Client, words: list[Sample]) -> Effort:
    effort, run = Effort(), list[tuple[str, str]]()
    for _, page in groupby(words, ten_pages.page_of):
        for word in page:
            reading = client.read(word.load(), word.unit)
            readings = [reading.text, *(each.text for each in reading.alternatives)]
            needed = keys(word.text, readings, partial(_complete, client, reading.id))
            if run and (needed or reading.confidence < DOUBT or len(run) >= SCREEN_WORDS):
                effort += Effort(accepting=1)
                _confirm(client, run)
            run.append((reading.id, word.text))
            effort += Effort(keys=needed, unaided=len(word.text) + 1)
        effort += Effort(accepting=2)
        _confirm(client, run)
    client.settle()
    return effort


def _confirm(client: Client, run: list[tuple[str, str]]) -> None:
    while run:
        client.correct(*run.pop(0))
    client.wait()


@cache
def first_pages(corpora: Path) -> tuple[Path, Effort]:
    """The state folder after the training pages, and what they took. They are done once a run."""
    state, effort = Path(mkdtemp(prefix="copista-")), Effort()
    atexit.register(shutil.rmtree, state)
    with serving(state), Client(state) as client:
        for number, words in enumerate(ten_pages.pages(corpora), 1):
            page = transcribe(client, words)
            effort += page
            print(f"page {number}: {page.keys} keys of {page.unaided}", file=sys.stderr, flush=True)
    return state, effort


@contextmanager
def resumed(corpora: Path) -> Iterator[Client]:
    """A daemon on a copy of that folder. It has never seen a test word."""
    with copied(first_pages(corpora)[0]) as state, serving(state), Client(state) as client:
        yield client


def _complete(client: Client, target: str, prefix: str) -> str:
    return client.complete(prefix, target=target).text
