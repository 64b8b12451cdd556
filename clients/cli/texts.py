"""The command that gives a hand plain text for its language model."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.labels import applied
from copista.clients.cli.options import Hand, Json, State, checked_name
from copista.clients.cli.terminal import Failures, err, note, print_json, print_row
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.text import read_prose
from copista.clients.launch import connect
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND


def text(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Plain text, such as an edition."),
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A text to remove. Repeatable.")
    ] = None,
    json: Json = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Add plain text whose words and spelling every read expects. Prints the hand's texts."""
    named: dict[str, Path] = {}
    for file in files or []:
        if (other := named.setdefault(_name(file), file)) != file:
            raise typer.BadParameter(f"{str(other)!r} and {str(file)!r} get one name; rename one")
    for name in remove or []:
        checked_name(name)
    failures = Failures()
    with connect(state, hand) as client:
        for name in remove or []:
            try:
                applied(client, client.text(name, ""))
            except Refused as refusal:
                failures.add(refusal)
        held = client.texts() if hand in client.status().hands else {}
        for name, file in named.items():
            try:
                with err.status("Counting words"):
                    applied(client, client.text(name, read_prose(file)))
            except BadFile as problem:
                failures.add(problem)
            except Refused as refusal:
                failures.add(f"{file}: {refusal}")
            else:
                if name in held:
                    note(f"{file} replaces the text {name!r}.")
        failures.exit_if_any()
        sizes = client.texts()
    for name, words in sorted(sizes.items()):
        if json:
            print_json({"name": name, "words": words})
        else:
            print_row(name, words)


def _name(file: Path) -> str:
    return re.sub(r"[^\w-]+", "-", unicodedata.normalize("NFC", file.stem))[:64] or "text"
