"""Results go to standard output; progress and errors go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn
from rich.table import Column, Table

from copista.clients.workflows.report import Report

Item = TypeVar("Item")

# Control codes, line separators, direction overrides, and a file name's undecodable bytes.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

# With no markup or emoji codes, brackets and colons in a user's text stay as they are.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def printable(text: object) -> str:
    """Text that cannot drive a terminal. The escapes are also JSON's."""
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", str(text))


def print_row(*cells: object) -> None:
    print(*map(printable, cells), sep="\t")


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Columns under their headings for a person, and plain rows for a program."""
    if not (rows and sys.stdout.isatty()):
        for row in rows:
            print_row(*row)
        return
    table = Table(*(Column(each, overflow="fold") for each in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    out.print(table)


def print_json(record: dict[str, Any]) -> None:
    print(printable(json.dumps(record, ensure_ascii=False, default=str)))


def note(message: object) -> None:
    err.print(printable(message), soft_wrap=True)


def ask(question: str, unasked: str) -> None:
    """Go on only if a person agrees. A script, which cannot be asked, fails with `unasked`."""
    if not sys.stdin.isatty():
        raise typer.BadParameter(printable(unasked))
    typer.confirm(printable(question), abort=True, err=True)


def complain(problem: object) -> None:
    note(f"copista: {problem}")


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat()


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def progress(items: Iterable[Item], doing: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a progress bar if standard error is a terminal."""
    with Progress(
        SpinnerColumn(),
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=err,
        transient=True,
        disable=not err.is_terminal,
        # Rich would send results to the bar's stream, even when they are meant for a file.
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(items, total, description=doing)


class Failures(Report):
    """Names each file that fails while the rest go on, and then fails the command."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, problem: object) -> None:
        complain(problem)
        self._count += 1

    def remark(self, message: object) -> None:
        note(message)

    def progress(self, items: Iterable[Item], doing: str) -> Iterable[Item]:
        return progress(items, doing)

    def exit_if_any(self) -> None:
        if self._count:
            raise typer.Exit(1)
