"""The commands that save a hand and bring it back."""

from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.labels import applied, has_labels
from copista.clients.cli.options import Hand, State, checked_name
from copista.clients.cli.terminal import err, note, print_row
from copista.clients.files.text import BadFile
from copista.clients.launch import connect
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND


def checkpoint(
    name: Annotated[
        str | None,
        typer.Argument(callback=checked_name, help="A name to restore it by; else one is made."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also write a portable file."),
    ] = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Save the hand's labels, settings and model. Prints the checkpoint's name."""
    if out and not out.parent.is_dir():
        raise BadFile(f"{out}: there is no folder {out.parent}; make it first")
    with connect(state, hand) as client, err.status("Saving"):
        if not has_labels(client):
            note(f"The hand {hand!r} has no labels to save; --hand names another.")
        name = applied(client, client.checkpoint(name)).name
        assert name
        if out:
            client.download(name, out)
    print_row(name)


def restore(
    checkpoint: Annotated[
        str, typer.Argument(metavar="NAME|FILE", help="A checkpoint's name, or a portable file.")
    ],
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Put a checkpoint in force. Nothing is deleted: the present state is saved first."""
    is_file = Path(checkpoint).is_file()
    if not is_file:
        try:
            checked_name(checkpoint)
        except typer.BadParameter:
            raise BadFile(f"{checkpoint}: no such file") from None
    with connect(state, hand) as client, err.status("Restoring"):
        try:
            name = client.upload(checkpoint) if is_file else checkpoint
            receipt = applied(client, client.restore(name))
        except Refused as refusal:
            raise BadFile(f"{checkpoint}: {refusal}") from None
    note(f"Restored {checkpoint}. To reverse this, restore {receipt.previous!r}.")
