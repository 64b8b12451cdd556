"""The command that transcribes images."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.options import Closed, Hand, Json, Language, Lexicon, State
from copista.clients.cli.readings import check_options, introduce, read_options, showing
from copista.clients.cli.terminal import Failures, note, print_json, print_row, progress
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.scans import find_images, load_pages
from copista.clients.inputs.text import read_lexicon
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
    images = failures.sift(find_images(paths, remark=note))
    with connect(state, hand) as client, showing(client) as show:
        introduce(client)
        options = read_options(client, words, closed, language)
        sources: deque[str] = deque()

        def reads() -> Iterator[Read]:
            for source, image in _pages(images, failures):
                sources.append(source)
                yield Read(image, unit, source, **options, **client.head())

        for outcome in client.read_many(reads()):
            source = sources.popleft()
            if isinstance(outcome, Refused):
                check_options(client, outcome, unit=unit, **options)
                failures.add(f"{source}: {outcome}")
                continue
            show(outcome.id, outcome)
            if json:
                print_json({"source": source, **wire.fields(outcome)})
            else:
                print_row(outcome.id, source, f"{outcome.confidence:.2f}", outcome.text)
    failures.exit_if_any()


def _pages(images: list[Path], failures: Failures) -> Iterator[tuple[str, bytes]]:
    for path in progress(images, "Reading"):
        try:
            yield from load_pages(path).items()
        except BadFile as problem:
            failures.add(problem)
