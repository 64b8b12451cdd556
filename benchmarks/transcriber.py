"""A simulated person who transcribes Washington's words in order, and the keys that it takes.

For each word the person sees the daemon's reading. At the first wrong character they type the
right one, and the daemon completes the word from there, until it is right. Then they send the
label, and wait until it is learned.

Each character typed is one key, and cutting off a surplus ending is one key. Looking and moving
the caret are free, as in the key stroke ratio of interactive transcription. Typing it all takes
every character and a space after each word.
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


@dataclass(frozen=True)
class Effort:
    words: int = 0
    keys: int = 0
    unaided: int = 0
    """The keys of typing it all."""

    def __add__(self, other: "Effort") -> "Effort":
        return Effort(
            self.words + other.words, self.keys + other.keys, self.unaided + other.unaided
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
    effort = Effort()
    for word in words:
        reading = client.read(word.load(), word.unit)
        needed = keys(word.text, reading.text, partial(_complete, client, reading.id))
        client.wait(client.correct(reading.id, word.text).seq)
        effort += Effort(1, needed, len(word.text) + 1)
    client.settle()
    return effort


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
