"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from copista.proto.messages import Name


def checked_name(name: str | None) -> str | None:
    try:
        return None if name is None else msgspec.convert(name, Name)
    except msgspec.ValidationError:
        raise typer.BadParameter("a name is 1 to 64 letters, digits, '_' or '-'") from None


State = Annotated[
    Path | None,
    typer.Option(
        "--state",
        metavar="DIR",
        help="The state folder; by default COPISTA_STATE, else ~/.local/state/copista.",
    ),
]
Hand = Annotated[
    str,
    typer.Option("--hand", metavar="NAME", callback=checked_name, help="The scribe's model."),
]
OneHand = Annotated[
    str | None,
    typer.Option("--hand", metavar="NAME", callback=checked_name, help="Show only this hand."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Author = Annotated[str | None, typer.Option(metavar="NAME", help="Who gave the label.")]
Characters = Annotated[bool, typer.Option("--characters", help="Each image is one character.")]
Lexicon = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Words to prefer, one on each line.")
]
Closed = Annotated[bool, typer.Option("--closed", help="Allow no words but the lexicon's.")]
Language = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="Add a language's general word frequencies, as in: es."),
]
