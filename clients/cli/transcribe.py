"""The command that turns scans into files of text."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.options import Closed, Hand, Language, Lexicon, Pages, State
from copista.clients.cli.paths import on_disk
from copista.clients.cli.readings import introduce
from copista.clients.cli.terminal import Failures, err, note, percent, print_row, progress
from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.formats.volume import AnyFormat, is_volume
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.text import read_lexicon
from copista.clients.launch import connect
from copista.clients.workflows.export import Volume
from copista.clients.workflows.outputs import Edited, OutputFolder
from copista.clients.workflows.report import counted, language_name
from copista.clients.workflows.scribes import Attributed, describe_scribes
from copista.clients.workflows.transcribe.collection import Collection, Done
from copista.clients.workflows.transcribe.held import Held
from copista.clients.workflows.transcribe.job import Job, Unworkable
from copista.clients.workflows.transcribe.workers import Workers, cores, local_workers
from copista.clients.workflows.trust import assess
from copista.clients.workflows.written import Written
from copista.learner.scribes import attribute
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND

NAMED_PAGES = 5


def transcribe(
    paths: Pages,
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")],
    format: Annotated[
        AnyFormat, typer.Option(case_sensitive=False, help="What to write.")
    ] = "page",
    replace: Annotated[
        bool, typer.Option("--replace", help="Also read the lines that have text already.")
    ] = False,
    draw: Annotated[
        bool,
        typer.Option("--draw", help="Draw layout and cuts over each scan, as STEM.layout.jpg."),
    ] = False,
    lexicon: Lexicon = None,
    closed: Closed = False,
    language: Language = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster.")
    ] = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Transcribe pages, with the corrections of any that are stored. Prints each output."""
    if scheduler and workers:
        raise typer.BadParameter("a cluster has its own workers; leave out --workers")
    if scheduler and not find_spec("distributed"):
        raise Refused("unsupported", "--scheduler needs Dask; install copista[cluster]")
    if draw and is_volume(format):
        raise typer.BadParameter("--draw goes with the formats page, alto and txt")
    failures = Failures()
    words = tuple(read_lexicon(lexicon)) if lexicon else ()
    places = on_disk(paths, failures)
    sources = failures.sift(find_pages(places, outside=out, remark=note))
    if not sources:
        raise typer.Exit(1)
    done: dict[str, Done] = {}
    with connect(state, hand) as client:  # The daemon stays, to record what is written.
        job = Job(_model(client), words, closed, language, replace, draw)
        out.mkdir(parents=True, exist_ok=True)
        written, volume = Written(lambda: client), None
        sources, held = list(map(written.recorded, sources)), Held(client, written, job, failures)
        if is_volume(format):
            first = places[0].resolve()
            title = first.name if first.is_dir() else first.stem
            volume = Volume(OutputFolder(out), title or hand, format, written)
            collection = Collection(sources, volume.prepare(sources), "page", job, written, held)
        else:
            collection = Collection(sources, out, format, job, written, held)
        outcomes = _outcomes(collection, _workers(job, scheduler, workers))
        for outcome in progress(outcomes, "Transcribing", total=len(sources)):
            if isinstance(outcome, Done):
                done[outcome.source.stem] = outcome
            elif isinstance(outcome, Edited):
                note(outcome)
            else:
                failures.add(outcome)
        pages = [done[source.stem] for source in sources if source.stem in done]
        if volume:
            volume.assemble([(page.source, page.output) for page in pages], failures)
            pages = [dataclasses.replace(page, output=volume.path) for page in pages]
    _summarise(pages, out)
    failures.exit_if_any()


def _model(client: Client) -> bytes:
    if not introduce(client):
        raise Refused("not_found", f"`teach` the hand {client.hand!r}, or name another --hand")
    with err.status("Fetching the hand; the very first run compiles for a minute or two"):
        return client.model()


def _workers(job: Job, scheduler: str | None, count: int | None) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return local_workers(job, count or cores())
    from copista.clients.workflows.transcribe.cluster import cluster_workers

    return cluster_workers(job, scheduler)


def _outcomes(
    collection: Collection, workers: AbstractContextManager[Workers]
) -> Iterator[Done | BadFile]:
    try:
        with workers as ready:
            yield from collection.transcribe(ready, note)
    except Unworkable as problem:
        raise Refused("unsupported", str(problem)) from None
    except BrokenExecutor:
        raise Refused(
            "busy", "a worker was killed, perhaps for memory; resume with fewer --workers"
        ) from None


def _name_languages(pages: list[Done]) -> None:
    """The commonest first. A language that few pages have names them."""
    names = defaultdict[str, list[str]](list)
    for page in pages:
        names[language_name(page.evidence.language)].append(page.source.name)
    for language, own in sorted(names.items(), key=lambda each: -len(each[1])):
        which = f": {', '.join(own)}" if len(names) > 1 and len(own) <= NAMED_PAGES else ""
        note(f"Read {counted(len(own), 'page')} in {language}{which}.")


def _name_scribes(pages: list[Done]) -> None:
    taught = list(dict.fromkeys(page.evidence.scribe for page in pages if page.evidence.scribe))
    found = attribute([page.evidence.style for page in pages], taught)
    for sentence in describe_scribes(
        Attributed(page.source.name, *attribution, page.evidence.characters)
        for page, attribution in zip(pages, found, strict=True)
    ):
        note(sentence)


def _summarise(pages: list[Done], out: Path) -> None:
    for page in pages:
        confidence = "-" if page.confidence is None else f"{page.confidence:.2f}"
        print_row(page.source.name, page.output, confidence)
    earlier = sum(page.earlier for page in pages)
    rest = f" Already done: {earlier:,}." if earlier else ""
    note(f"Transcribed {counted(len(pages) - earlier, 'page')} to {out}.{rest}")
    if typed := sum(page.confidence is None and page.evidence.characters > 0 for page in pages):
        note(f"No word was read on {counted(typed, 'page')}; --replace reads lines that have text.")
    _name_languages([page for page in pages if page.confidence is not None])
    _name_scribes(pages)
    trusts = assess([page.evidence for page in pages])
    if rates := sorted(trust.cer for trust in trusts if trust.cer and not trust.reasons):
        span = " to ".join(dict.fromkeys(map(percent, (rates[0], rates[-1]))))
        note(f"Estimated CER: {span}, on {counted(len(rates), 'page')} with no cause for doubt.")
    for page, trust in zip(pages, trusts, strict=True):
        if trust.reasons:
            rate = "" if trust.cer is None else f" (estimated CER {percent(trust.cer)})"
            note(f"Look at {page.source.name}: {', '.join(trust.reasons)}{rate}.")
    if any(trust.reasons for trust in trusts):
        note("--draw shows which lines were found. To correct a page, use `copista desk`.")
