"""The commands that save a hand and bring it back."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.labels import has_labels, settle
from copista.clients.cli.options import Hand, Json, State, checked_name
from copista.clients.cli.terminal import Failures, err, local_time, note, print_json, print_row
from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.launch import connect
from copista.proto import wire
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND
from copista.proto.replies import Receipt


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
    failures = Failures()
    with connect(state, hand) as client:
        if not has_labels(client):
            note(f"The hand {hand!r} has no labels to save; --hand names another.")
        with err.status("Learning"):
            settle(client, failures)
        receipt = _name(client, name)
        assert receipt.name
        if receipt.previous:
            note(f"The earlier checkpoint {receipt.name!r} is now {receipt.previous!r}.")
        with err.status("Saving"):
            for entry in client.wait(receipt.seq):
                failures.add(f"{receipt.name} holds no model: {entry.error.message}")
            if out:
                client.download(receipt.name, out)
                for label in client.labels(damaged=True):
                    if label.damage:
                        failures.add(f"{out} is written, but {label.damage.message}")
    print_row(receipt.name)
    failures.exit_if_any()


def _name(client: Client, name: str | None) -> Receipt:
    """Make the checkpoint. A person is asked before a name in use is given to it."""
    try:
        return client.checkpoint(name, new=sys.stdin.isatty())
    except Refused as refusal:
        if refusal.code != "conflict":
            raise
    typer.confirm(f"There is a checkpoint {name!r} already. Use its name?", abort=True, err=True)
    return client.checkpoint(name)


def checkpoints(
    remove: Annotated[
        str | None,
        typer.Option(metavar="NAME", callback=checked_name, help="Delete this one for good."),
    ] = None,
    json: Json = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """List the hand's checkpoints, newest first. Prints each one's name and time."""
    with connect(state, hand) as client:
        if remove:
            client.delete(checkpoint=remove)
        for each in client.checkpoints():
            if json:
                print_json(wire.fields(each))
            else:
                print_row(each.name, local_time(each.time))


def restore(
    checkpoint: Annotated[
        str, typer.Argument(metavar="NAME|FILE", help="A checkpoint's name, or a portable file.")
    ],
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Put a checkpoint in force. Nothing is deleted: the present state is saved first."""
    failures, is_file = Failures(), Path(checkpoint).is_file()
    if not is_file:
        try:
            checked_name(checkpoint)
        except typer.BadParameter:
            raise BadFile(f"{checkpoint}: no such file") from None
    with connect(state, hand) as client, err.status("Restoring"):
        try:
            name = client.upload(checkpoint) if is_file else checkpoint
            receipt = client.restore(name)
        except Refused as refusal:
            raise BadFile(f"{checkpoint}: {refusal}") from None
        settle(client, failures)
        for entry in client.wait(receipt.seq):
            failures.add(f"{checkpoint}: {entry.error.message}")
    note(f"Restored {checkpoint}. To reverse this, restore {receipt.previous!r}.")
    failures.exit_if_any()
