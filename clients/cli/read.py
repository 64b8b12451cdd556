"""The command that transcribes images."""

import hashlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from copista.clients.cli.labels import applied, has_labels
from copista.clients.cli.options import Closed, Hand, Json, Language, Lexicon, State
from copista.clients.cli.terminal import Failures, note, print_json, print_row, progress
from copista.clients.client import Client
from copista.clients.files.images import find_images, load_pages
from copista.clients.files.text import BadFile, read_lexicon
from copista.clients.launch import connect
from copista.proto import wire
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND, Read, Unit


def read(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="An image, or a folder of images.")
    ],
    unit: Annotated[Unit, typer.Option(help="What each image shows.")] = "word",
    json: Json = False,
    lexicon: Lexicon = None,
    closed: Closed = False,
    language: Language = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Transcribe images. Prints each one's id, path, confidence and text."""
    failures = Failures()
    words = read_lexicon(lexicon) if lexicon else None
    images = failures.sift(find_images(paths))
    with connect(state, hand) as client:
        if not has_labels(client):
            note(f"The hand {hand!r} has no labels yet; give it some with `teach` or `correct`.")
        name = set_lexicon(client, words) if words else None
        options: dict[str, Any] = {"lexicon": name, "closed": closed, "language": language}
        sources: deque[str] = deque()

        def reads() -> Iterator[Read]:
            for source, image in _pages(images, failures):
                sources.append(source)
                yield Read(image, unit, source, **options, **client.head())

        for outcome in client.read_many(reads()):
            source = sources.popleft()
            if isinstance(outcome, Refused):
                if outcome.code == "unsupported":  # An option is at fault, not this image.
                    raise outcome
                failures.add(f"{source}: {outcome}")
            elif json:
                print_json({"source": source, **wire.fields(outcome)})
            else:
                print_row(outcome.id, source, f"{outcome.confidence:.2f}", outcome.text)
    failures.exit_if_any()


def set_lexicon(client: Client, words: list[str]) -> str:
    """Name the lexicon by its content, so that commands with different ones can run at once."""
    name = "file-" + hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]
    applied(client, client.lexicon(name, words))
    return name


def _pages(images: list[Path], failures: Failures) -> Iterator[tuple[str, bytes]]:
    for path in progress(images, "Reading"):
        try:
            yield from load_pages(path).items()
        except BadFile as problem:
            failures.add(problem)
