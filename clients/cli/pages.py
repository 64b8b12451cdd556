"""The commands that list, remove and export a hand's stored pages."""

from dataclasses import asdict
from typing import Annotated

import typer

from copista.clients.cli.options import (
    EachFolder,
    Formats,
    Hand,
    Json,
    Out,
    State,
    formats_in,
    remote,
)
from copista.clients.cli.terminal import (
    Failures,
    ask,
    note,
    percent,
    print_json,
    print_row,
    print_table,
)
from copista.clients.launch import connect
from copista.clients.workflows.export import Export
from copista.clients.workflows.outputs import OutputFolder
from copista.clients.workflows.report import counted
from copista.clients.workflows.scribes import Attributed, describe_scribes
from copista.clients.workflows.stored import stored_pages
from copista.clients.workflows.trust import assess
from copista.proto import wire
from copista.proto.messages import DEFAULT_HAND

NAMES = "A page's name, its file or its id, or a pattern such as '12*'."

app = typer.Typer(help="List, remove and export stored pages.", no_args_is_help=True)


@app.command("list")
@remote
def list_pages(json: Json = False, state: State = None, hand: Hand = DEFAULT_HAND) -> None:
    """Print each page's name, lines, file, estimated CER, doubts, language and scribe."""
    with connect(state, hand) as client:
        pages = stored_pages(client)
    rows = []
    for (name, page), trust in zip(pages.items(), assess(list(pages.values())), strict=True):
        if json:
            print_json(wire.fields(page) | {"name": name} | asdict(trust))
        else:
            reasons = ", ".join(trust.reasons)
            row = name, page.lines, page.source or "", percent(trust.cer), reasons
            rows.append((*row, page.language or "-", page.scribe or "-"))
    print_table(("page", "lines", "file", "estimated CER", "doubts", "language", "scribe"), rows)
    attributed = (Attributed(name, x.scribe, x.taught, x.characters) for name, x in pages.items())
    for sentence in () if json else describe_scribes(attributed):
        note(sentence)
    if not pages:
        note(f"The hand {hand!r} has no pages; store some with `copista add`.")


@app.command()
@remote
def remove(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help=NAMES)],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Remove pages, after a checkpoint. The hand keeps what it learned from them."""
    with connect(state, hand) as client:
        pages = stored_pages(client, names)
        which = f"{counted(len(pages), 'page')} from the hand {hand!r}"
        if not yes:
            ask(f"Remove {which}?", unasked=f"to remove {which}, add --yes")
        checkpoint = client.checkpoint().name
        for page in pages.values():
            client.discard(page.place)
    note(f"Removed {which}, which keeps their labels. To reverse this, restore {checkpoint!r}.")


@app.command()
@remote
def export(
    out: Out,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help=NAMES)] = None,
    format: Formats = "page",
    each_folder: EachFolder = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Write pages with their corrections: all, unless you name some. Prints each file."""
    failures, formats = Failures(), formats_in(format)
    with connect(state, hand) as client:
        if not (export := Export(client, failures, names or ())).pages:
            failures.add(f"the hand {hand!r} has no pages; store some with `copista add`")
            raise typer.Exit(1)
        for path in export.write(OutputFolder(out), formats, each_folder=each_folder):
            print_row(path)
    failures.exit_if_any()
