"""Storing pages in the daemon."""

import typer

from copista.clients.cli.options import Chosen, Closed, Hand, Json, Language, Lexicon, Pages, State
from copista.clients.cli.paths import chosen_pages, on_disk
from copista.clients.cli.readings import check_options, introduce, read_options, showing
from copista.clients.cli.terminal import Failures, note, print_json, print_row, progress
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.text import read_lexicon
from copista.clients.launch import connect
from copista.clients.workflows.add import store
from copista.clients.workflows.report import counted
from copista.clients.workflows.stored import lines_of
from copista.clients.workflows.written import Written
from copista.proto import messages, wire
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND


def add(
    paths: Pages,
    pages: Chosen = None,
    json: Json = False,
    lexicon: Lexicon = None,
    closed: Closed = False,
    language: Language = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Store pages and read them. Prints each line's id, page, confidence and text."""
    failures, stored = Failures(), 0
    words = read_lexicon(lexicon) if lexicon else None
    sources = failures.sift(find_pages(on_disk(paths, failures, pages), remark=note))
    sources = chosen_pages(sources, pages, failures)
    if not sources:
        raise typer.Exit(1)
    with connect(state, hand) as client, showing(client) as show:
        introduce(client)
        written = Written(lambda: client)
        options = read_options(client, words, closed, language)
        for source in progress(sources, "Adding"):
            try:
                layout = store(client, source, written.recorded(source).page(), with_text=True)
            except BadFile as problem:
                failures.add(problem)
                continue
            stored += 1
            ids = [line.id for line in lines_of(layout) if line.legible]
            if not ids:
                note(f"{source.name}: no readable writing was found.")
            reads = (messages.Read(target=id, keep=True, **options, **client.head()) for id in ids)
            for id, outcome in zip(ids, client.read_many(reads), strict=True):
                if isinstance(outcome, Refused):
                    check_options(client, outcome, unit="line", **options)
                    failures.add(f"{source.name}, line {id}: {outcome}")
                    continue
                show(id, outcome)
                if json:
                    place = {"source": source.name, "document": layout.document}
                    print_json(place | wire.fields(outcome) | {"id": id})
                else:
                    print_row(id, source.name, f"{outcome.confidence:.2f}", outcome.text)
    note(f"The hand {hand!r} stored {counted(stored, 'page')}.")
    failures.exit_if_any()
