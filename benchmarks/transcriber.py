"""A simulated person who transcribes Washington's words in order, and the keys that it takes.

For each word the person sees the daemon's reading. At the first wrong character they type the
right one, and the daemon completes the word from there, until it is right. Each character typed is
one key, and cutting off a surplus ending is one key. Looking and moving the caret inside a word
are free, as in the key stroke ratio of interactive transcription.

As at the desk, one more key confirms the words up to the next doubt, or to the end of the screen
or page, and only then are they learned. A wrong word that is no doubt costs a detour, or a key for
each word before it if that is less. Typing it all takes each character and a space after each word.
"""

import atexit
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp

from rapidfuzz.distance import Prefix

from benchmarks import ten_pages
from benchmarks.daemon import copied, serving
from copista import Client
from copista.clients.inputs.samples import Sample

SURE = 0.9
"""The confidence below which the desk shows a word as a doubt."""
SCREEN_WORDS = 80
DETOUR_KEYS = 3
"""A click on a word, Enter, and a click back."""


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


def keys(text: str, reading: str, complete: Callable[[str], str]) -> int:
    """How many keys turn `reading` into `text`.

    >>> keys("fleet", "fleet", str), keys("fleet", "fleets", str), keys("fleet", "", str)
    (0, 1, 5)
    >>> keys("fleet", "float", lambda prefix: prefix + "et")
    1
    """
    typed = 0
    while not reading.startswith(text):
        prefix = text[: Prefix.similarity(text, reading) + 1]
        typed, reading = typed + 1, complete(prefix)
        if not reading.startswith(prefix):
            raise RuntimeError(f"the completion {reading!r} does not start with {prefix!r}")
    return typed + (reading != text)


def transcribe(client: Client, words: list[Sample]) -> Effort:
    effort, run, page = Effort(accepting=1), list[tuple[str, str]](), None
    for word in words:
        reading = client.read(word.load(), word.unit)
        needed = keys(word.text, reading.text, partial(_complete, client, reading.id))
        before, page = page, ten_pages.page_of(word)
        is_stop = reading.confidence < SURE or page != before or len(run) >= SCREEN_WORDS
        accepting = min(len(run), 1 if is_stop else DETOUR_KEYS if needed else 0)
        if is_stop or accepting == len(run):
            _confirm(client, run)
        run.append((reading.id, word.text))
        effort += Effort(accepting, needed, len(word.text) + 1)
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
