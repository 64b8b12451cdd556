"""Options that several commands share."""

import functools
import getpass
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec
import typer

from copista.clients.formats.volume import AnyFormat
from copista.clients.place import Place, Remote, locate
from copista.proto.messages import Name


def checked_name(name: str | None) -> str | None:
    try:
        return None if name is None else msgspec.convert(name, Name)
    except msgspec.ValidationError:
        raise typer.BadParameter("a name is 1 to 64 letters, digits, '_' or '-'") from None


@dataclass(frozen=True)
class PageNumbers:
    """As in `3-10,12`. A range may be open, as in `20-`."""

    ranges: tuple[range, ...]

    @classmethod
    def parse(cls, text: str) -> "PageNumbers":
        ranges = []
        for part in text.split(","):
            match = re.fullmatch(r"\s*([0-9]{1,9})\s*([-–]\s*([0-9]{0,9})\s*)?", part)
            last = match and (int(match[3] or 10**9) if match[2] else int(match[1]))
            if not (match and last and 0 < int(match[1]) <= last):
                raise typer.BadParameter("give page numbers from 1, as in 3-10,12")
            ranges.append(range(int(match[1]), last + 1))
        return cls(tuple(ranges))

    def __contains__(self, number: object) -> bool:
        return any(number in each for each in self.ranges)


def formats_in(text: str) -> list[AnyFormat]:
    """The value of `--format`, which may name several."""
    known = {format: format for format in get_args(AnyFormat)}
    names = dict.fromkeys(name.strip() for name in text.lower().split(","))
    if unknown := [name for name in names if name not in known]:
        message = f"{unknown[0]!r} is not one of {', '.join(known)}"
        raise typer.BadParameter(message, param_hint="--format")
    return [known[name] for name in names]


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
Pages = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        help="Scans, PDFs, PAGE or ALTO files, folders or zips of them, or a IIIF manifest.",
    ),
]
Chosen = Annotated[
    PageNumbers | None,
    typer.Option(
        "--pages",
        metavar="3-10,12",
        parser=PageNumbers.parse,
        help="These pages of each PDF, TIFF or IIIF volume.",
    ),
]
Out = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")]
Formats = Annotated[
    str,
    typer.Option(metavar="A,B", help=f"What to write: any of {', '.join(get_args(AnyFormat))}."),
]
EachFolder = Annotated[
    bool, typer.Option("--each-folder", help="Write a volume for each folder that holds pages.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Author = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Who gave the label; by default the key's or the login's name."
    ),
]
Characters = Annotated[bool, typer.Option("--characters", help="Each image is one character.")]
Lexicon = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Words to prefer, one on each line.")
]
Closed = Annotated[bool, typer.Option("--closed", help="Allow no words but the lexicon's.")]
Language = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="The language to expect: auto, none, or a code such as es."),
]
Endpoint = Annotated[
    str | None,
    typer.Option(metavar="tcp://HOST:PORT", help="Use the daemon there, in place of --state."),
]
Key = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The key for --endpoint, from `copista keys`.")
]


def author_at(place: Place, author: str | None) -> str | None:
    """The name that labels carry. Over TCP, the daemon puts in the key's."""
    if author is None and not isinstance(place, Remote):
        with suppress(KeyError, OSError):  # A container's user may have no name.
            return getpass.getuser()
    return author


def remote(command: Callable[..., None]) -> Callable[..., None]:
    """The command with --endpoint and --key too, which reach it as a `Remote` in `state`."""

    @functools.wraps(command)
    def reaching(*, endpoint: str | None, key: Path | None, **options: Any) -> None:
        if endpoint is not None or key is not None:
            options["state"] = locate(options["state"], endpoint, key)
        command(**options)

    added = {"endpoint": Endpoint, "key": Key}
    signature = inspect.signature(command)
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in added.items()
    ]
    vars(reaching)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), *parameters]
    )
    reaching.__annotations__ = command.__annotations__ | added
    return reaching
