"""The commands that find words: by their text, by what they would teach, or by their doubt."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from copista.clients.cli.options import Hand, Json, State
from copista.clients.cli.readings import introduce, showing
from copista.clients.cli.terminal import note, print_json, print_row
from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.text import read_text
from copista.clients.launch import connect
from copista.clients.workflows.report import counted
from copista.learner.text import bare, normalise, visible
from copista.proto import limits, wire
from copista.proto.messages import DEFAULT_HAND
from copista.proto.replies import Hit

QUERY_CHARACTERS, REPLY_HITS = 200, 1_000

Count = Annotated[int, typer.Option(metavar="N", min=1, max=REPLY_HITS, help="How many to list.")]


def search(
    query: Annotated[
        str | None, typer.Argument(help="A word, or several in a row. * stands for any letters.")
    ] = None,
    listed: Annotated[
        Path | None,
        typer.Option("--list", metavar="FILE", help="Search for each line of this file."),
    ] = None,
    least: Annotated[
        float | None,
        typer.Option(
            metavar="P", min=0, max=1, help="Leave out less likely hits. 0 keeps even noise."
        ),
    ] = None,
    count: Annotated[
        int, typer.Option(metavar="N", min=1, max=limits.HITS, help="How many to list.")
    ] = 100,
    json: Json = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Find a word, even where it was misread. Prints each hit's id, place, confidence and text.

    With --list, each row ends with its query.
    """
    if (query is None) == (listed is None):
        raise typer.BadParameter("give either a query or --list")
    queries = _queries(listed) if listed else [query or ""]
    with connect(state, hand) as client:
        introduce(client)
        for each in queries:
            hits = _best(client, each, count, least)
            if not hits:
                may_help = least != 0 and not listed and bare(each)
                advice = " --least 0 shows unlikely places too." if may_help else ""
                note(f"The hand {hand!r} holds nothing like {each!r}.{advice}")
            _print(client, hits, json, **({"query": each} if listed else {}))
            if len(hits) == count:
                advice = "raise --count" if count < limits.HITS else "search for more words"
                note(f"The list stops at {counted(count, 'hit')} of {each!r}; for more, {advice}.")


def _best(client: Client, query: str, count: int, least: float | None) -> list[Hit]:
    hits: list[Hit] = []
    for offset in range(0, count, REPLY_HITS):
        if len(hits) == offset:
            hits += client.search(
                query, min(count - offset, REPLY_HITS), offset=offset, least=least
            )
    return hits


def _queries(path: Path) -> list[str]:
    lines = [normalise(visible(line)) for line in read_text(path).split("\n")]
    for number, line in enumerate(lines, 1):
        if len(line) > QUERY_CHARACTERS:
            raise BadFile(
                f"{path}, line {number}: a query may have {QUERY_CHARACTERS} characters; "
                "put one name on each line"
            )
    if not (queries := [line for line in dict.fromkeys(lines) if bare(line)]):
        raise BadFile(f"{path}: the list is empty; put one name on each line")
    return queries


def queue(
    count: Count = 20, json: Json = False, state: State = None, hand: Hand = DEFAULT_HAND
) -> None:
    """List what to label next. Prints each word's or line's id, place, confidence and text."""
    with connect(state, hand) as client:
        if not (hits := client.queue(count)):
            note("Nothing awaits a label; `add` or `read` brings more.")
        _print(client, hits, json)


def suspects(
    count: Count = 20, json: Json = False, state: State = None, hand: Hand = DEFAULT_HAND
) -> None:
    """List the most doubtful labels. Prints each one's id, place, doubt, text and reading."""
    with connect(state, hand) as client, showing(client) as show:
        for each in (found := client.suspects(count)):
            show(each.id, replace(each, text=each.given))
    if not found:
        note(f"The hand {hand!r} doubts none of its labels.")
    for each in found:
        if json:
            print_json(wire.fields(each))
        else:
            print_row(each.id, _place(each), f"{each.doubt:.2f}", each.given, each.reading)


def _print(client: Client, hits: list[Hit], json: bool, **more: str) -> None:
    with showing(client) as show:
        for hit in hits:
            show(hit.id, hit)
    for hit in hits:
        if json:
            print_json(wire.fields(hit) | more)
        else:
            print_row(hit.id, _place(hit), f"{hit.confidence:.2f}", hit.text, *more.values())


def _place(hit: Hit) -> str:
    name = hit.source or hit.document or ""
    return f"{name}, line {hit.line}" if hit.line else name
