"""The command that turns scans into files of text."""

import dataclasses
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.findings import summarise
from copista.clients.cli.options import (
    Chosen,
    Closed,
    EachFolder,
    Formats,
    Hand,
    Language,
    Lexicon,
    Out,
    Pages,
    State,
    formats_in,
)
from copista.clients.cli.paths import chosen_pages, on_disk
from copista.clients.cli.readings import introduce
from copista.clients.cli.terminal import Failures, err, note, progress
from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.formats.volume import AnyFormat, VolumePage
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.scans import is_pdf
from copista.clients.inputs.source import Source
from copista.clients.inputs.text import read_lexicon
from copista.clients.launch import connect
from copista.clients.workflows.outputs import Edited, OutputFolder
from copista.clients.workflows.transcribe.collection import Collection
from copista.clients.workflows.transcribe.files import Done, PageFiles
from copista.clients.workflows.transcribe.held import Held
from copista.clients.workflows.transcribe.job import Job, Unworkable
from copista.clients.workflows.transcribe.workers import Hiring, Workers, local_workers
from copista.clients.workflows.volumes import Volume, plan_volumes, write_volume
from copista.clients.workflows.written import Written
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND
from copista.proto.system import cores


def transcribe(
    paths: Pages,
    out: Out,
    format: Formats = "page",
    each_folder: EachFolder = False,
    pages: Chosen = None,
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
        int | None, typer.Option(min=1, metavar="N", help="Cores to use; by default all.")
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
    failures, formats = Failures(), formats_in(format)
    words = tuple(read_lexicon(lexicon)) if lexicon else ()
    places = on_disk(paths, failures, pages)
    found = failures.sift(find_pages(places, outside=out, remark=note))
    if not (sources := chosen_pages(found, pages, failures)):
        raise typer.Exit(1)
    first = places[0].resolve()
    title = (first.name if first.is_dir() else first.stem) or hand
    # The daemon stays, to record what is written.
    with _workers(scheduler, workers, len(sources)) as hire, connect(state, hand) as client:
        written, outputs = Written(lambda: client), OutputFolder(out)
        named = {each.within(each.stem): written.recorded(each) for each in sources}
        files = PageFiles(outputs, formats, title, sources, written, draw=draw)
        volumes = _plan(outputs, files, named, formats, title, places, pages, each_folder)
        job = Job(_model(client), words, closed, language, replace, draw)
        collection = Collection(
            list(named.values()), files, job, Held(client, written, job, failures)
        )
        done: dict[str, Done] = {}
        outcomes = _outcomes(collection, hire(job))
        for outcome in progress(outcomes, "Transcribing", total=len(sources)):
            if isinstance(outcome, Done):
                done[outcome.source.within(outcome.source.stem)] = outcome
            elif isinstance(outcome, Edited):
                note(outcome)
            else:
                failures.add(outcome)
        if all([_bind(outputs, each, files, done, written, failures) for each in volumes]):  # noqa: C419
            files.drop_drafts()
    summarise([done[name] for name in named if name in done], out)
    failures.exit_if_any()


def _plan(
    outputs: OutputFolder,
    files: PageFiles,
    named: dict[str, Source],
    formats: list[AnyFormat],
    title: str,
    places: list[Path],
    pages: Chosen,
    each_folder: bool,
) -> list[Volume]:
    """A file that is in the way of a volume is named before any page is read."""

    def item(names: list[str]) -> object:
        """The folder or the paths that a volume is made of, and which of its pages."""
        source = named[names[0]]
        is_own = each_folder or (len({pdfs[name] for name in names}) == 1 and pdfs[names[0]])
        return source.scan.file.place.resolve().parent if is_own else [
            p.resolve() for p in places
        ], pages

    pdfs = {name: x.scan.file if is_pdf(x.scan.file) else None for name, x in named.items()}
    for pdf, source in zip(pdfs.values(), named.values(), strict=True):
        if pdf and "pdf" in formats:
            files.check_not_input(source.within(pdf.place.stem) + ".pdf")
    return plan_volumes(outputs, pdfs, formats, title=title, item=item, each_folder=each_folder)


def _bind(
    outputs: OutputFolder,
    volume: Volume,
    files: PageFiles,
    done: dict[str, Done],
    written: Written,
    failures: Failures,
) -> bool:
    """Write a volume of those of its pages that were read."""

    def load(name: str) -> VolumePage:
        has_scans = volume.format in ("pdf", "zip") and not volume.original
        return files.in_volume(done[name].source, with_image=has_scans)

    volume = dataclasses.replace(volume, pages=[name for name in volume.pages if name in done])
    if is_written := write_volume(outputs, volume, load, written, failures):
        for name in volume.pages:
            done[name].outputs.append(outputs.path / volume.file)
    return is_written


def _model(client: Client) -> bytes:
    if not introduce(client):
        raise Refused("not_found", f"`teach` the hand {client.hand!r}, or name another --hand")
    with err.status("Fetching the hand"):
        return client.model(unless_new=True)


def _workers(
    scheduler: str | None, count: int | None, pages: int
) -> AbstractContextManager[Hiring]:
    if scheduler is None:
        return local_workers(count or cores(), pages)
    from copista.clients.workflows.transcribe.cluster import cluster_workers

    return nullcontext(partial(cluster_workers, scheduler=scheduler))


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
