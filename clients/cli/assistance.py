"""The commands that find words: by their text, by what they would teach, or by their doubt."""

from typing import Annotated

import typer

from copista.clients.cli.options import Hand, Json, State
from copista.clients.cli.readings import introduce, showing
from copista.clients.cli.terminal import note, print_json, print_row
from copista.clients.client import Client
from copista.clients.launch import connect
from copista.proto import wire
from copista.proto.messages import DEFAULT_HAND
from copista.proto.replies import Hit

Count = Annotated[int, typer.Option(metavar="N", min=1, max=1_000, help="How many to list.")]


def search(
    query: Annotated[str, typer.Argument(help="A word, or several in a row.")],
    count: Count = 100,
    json: Json = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Find a word, even where it was misread. Prints each hit's id, place, confidence and text."""
    with connect(state, hand) as client:
        introduce(client)
        _print(
            client, client.search(query, count), json, f"The hand {hand!r} holds nothing like that."
        )


def queue(
    count: Count = 20, json: Json = False, state: State = None, hand: Hand = DEFAULT_HAND
) -> None:
    """List what to label next. Prints each word's or line's id, place, confidence and text."""
    with connect(state, hand) as client:
        _print(
            client,
            client.queue(count),
            json,
            "Nothing awaits a label; `add` or `read` brings more.",
        )


def suspects(
    count: Count = 20, json: Json = False, state: State = None, hand: Hand = DEFAULT_HAND
) -> None:
    """List the most doubtful labels. Prints each one's id, place, doubt, text and reading."""
    with connect(state, hand) as client, showing(client) as show:
        for each in (found := client.suspects(count)):
            show(each.id, each)
    if not found:
        note(f"The hand {hand!r} doubts none of its labels.")
    for each in found:
        if json:
            print_json(wire.fields(each))
        else:
            print_row(each.id, _place(each), f"{each.doubt:.2f}", each.text, each.reading)


def _print(client: Client, hits: list[Hit], json: bool, if_none: str) -> None:
    if not hits:
        note(if_none)
    with showing(client) as show:
        for hit in hits:
            show(hit.id, hit)
    for hit in hits:
        if json:
            print_json(wire.fields(hit))
        else:
            print_row(hit.id, _place(hit), f"{hit.confidence:.2f}", hit.text)


def _place(hit: Hit) -> str:
    name = hit.source or hit.document or ""
    return f"{name}, line {hit.line}" if hit.line else name
