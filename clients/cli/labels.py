"""The commands that give labels and take them back."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.options import Author, Characters, Hand, State
from copista.clients.cli.terminal import Failures, counted, note, print_row, progress
from copista.clients.client import Client
from copista.clients.files.samples import Sample, find_samples
from copista.clients.files.text import BadFile
from copista.clients.launch import connect
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND, Teach
from copista.proto.replies import Receipt

ReadId = Annotated[str, typer.Argument(metavar="ID", help="The id that `read` printed.")]


def teach(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="A folder with labels.tsv or labels.csv (columns image and text), with a .gt.txt "
            "file beside each image, or with one sub-folder for each character.",
        ),
    ],
    characters: Characters = False,
    author: Author = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Learn from labelled images. Prints each label's id, image and text."""
    failures = Failures()
    if samples := failures.sift(find_samples(paths, characters=characters)):
        learned = 0
        with connect(state, hand) as client:
            sent = list(_send(client, samples, author, failures))
            for sample, receipt in progress(sent, "Learning"):
                if set_aside := client.wait(receipt.seq):
                    failures.add(f"{sample.path}: {set_aside[0].error.message}")
                else:
                    print_row(receipt.id, sample.path, sample.text)
                    learned += 1
        note(f"The hand {hand!r} learned {counted(learned, 'label')}.")
    failures.exit_if_any()


def correct(
    target: ReadId,
    text: Annotated[str, typer.Argument(help="What the image says.")],
    author: Author = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Give the right text of an image that was read. Prints the label's id."""
    with connect(state, hand) as client:
        print_row(applied(client, client.correct(target, text, author=author)).id)


def confirm(
    target: ReadId, author: Author = None, state: State = None, hand: Hand = DEFAULT_HAND
) -> None:
    """Accept a transcription as right, and learn from it. Prints the label's id."""
    with connect(state, hand) as client:
        print_row(applied(client, client.confirm(target, author=author)).id)


def undo(
    target: Annotated[
        str,
        typer.Argument(metavar="ID", help="The id that `teach`, `correct` or `confirm` printed."),
    ],
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Take back a label. The image's earlier label, if it had one, is in force again."""
    with connect(state, hand) as client:
        applied(client, client.undo(target))
    note(f"The label {target} is undone.")


def applied(client: Client, receipt: Receipt) -> Receipt:
    """Wait until the hand has applied a write, and raise if it could not."""
    if set_aside := client.wait(receipt.seq):
        raise Refused(set_aside[0].error.code, set_aside[0].error.message)
    return receipt


def has_labels(client: Client) -> bool:
    hand = client.status().hands.get(client.hand)
    return hand is not None and hand.labels > 0


def _send(
    client: Client, samples: list[Sample], author: str | None, failures: Failures
) -> Iterator[tuple[Sample, Receipt]]:
    """Put every label in the journal, which is much quicker than learning it."""
    loaded: deque[Sample] = deque()

    def labels() -> Iterator[Teach]:
        for sample in progress(samples, "Sending"):
            try:
                image = sample.load()
            except BadFile as problem:
                failures.add(problem)
            else:
                loaded.append(sample)
                yield Teach(image, sample.text, sample.unit, author, **client.head())

    for outcome in client.teach_many(labels()):
        sample = loaded.popleft()
        if isinstance(outcome, Refused):
            failures.add(f"{sample.path}: {outcome}")
        else:
            yield sample, outcome
