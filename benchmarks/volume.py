"""Stored pages: the room that they take, and what costs more when there are thousands."""

import sqlite3
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from random import Random

from benchmarks import pages
from benchmarks.daemon import Daemon, copied, serving
from benchmarks.figure import Figure, memory, ratio
from benchmarks.peer import seconds
from copista import Client
from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.opening import open_journal
from copista.proto.wire import JOURNAL_FILE

SIZES = (300, 3_000)
TRIES = 5
"""How many pages are opened and corrected, and how many words searched for, at each size."""
LEVEL = 1.5
"""A cost is the same at both sizes if it grows by no more than this factor."""
QUIET_SECONDS, QUIET = 1.5, 0.02
"""A daemon is idle once it has used no more than this share of a core for so long."""

_RENAMED = {
    "documents": ("id", "scan"),
    "places": ("id", "document", "position"),
    "regions": ("id", "document", "parent", "image"),
    "readings": ("subject", "image"),
    "traces": ("id", "image"),
}
"""A page's rows, and the columns in which a copy of the page differs."""


def journal(corpora: Path) -> Iterator[Figure]:
    size, scans = (_read(corpora) / JOURNAL_FILE).stat().st_size, _scans(corpora)
    share = size / sum(scan.stat().st_size for scan in scans)
    measured = f"{share:.2f} × ({size / len(scans) / 1e6:.2f} MB a page)"
    yield Figure("The journal, over the scans in it", measured, "≤ 1.3", share <= 1.3)


def sizes(corpora: Path) -> Iterator[Figure]:
    """The daemon is started anew at each size, and every page has been read."""
    costs = []
    for count in SIZES:
        with copied(_read(corpora)) as state:
            _multiply(state, count)
            start = time.perf_counter()
            with serving(state) as daemon, Client(state) as client:
                started = time.perf_counter() - start
                client.settle()
                costs.append(cost := {"starting": started} | _costs(daemon, client))
                yield memory(f"{count:,} pages: memory", daemon.memory())
        for work in ("a search", "the open page read again"):
            yield Figure(f"{count:,} pages: {work}", f"{cost[work]:.2f} s", "< 1 s", cost[work] < 1)
        yield Figure(f"{count:,} pages: listing them", f"{cost['listing']:.2f} s")
        yield Figure(f"{count:,} pages: written for a correction", f"{cost['bytes'] / 1e6:.1f} MB")
    for work in ("starting", "opening a page", "a correction", "the CPU time that it sets off"):
        name = f"{work[0].upper()}{work[1:]} at {SIZES[-1]:,} pages, over {SIZES[0]:,}"
        yield ratio(name, costs[-1][work], costs[0][work], LEVEL)


def _costs(daemon: Daemon, client: Client) -> dict[str, float]:
    """Medians, in seconds but for the bytes. One page is open at a time, as for one person."""
    listing = seconds(lambda: list(client.documents()))
    document, tries = Random(0).choice(list(client.documents())).document, []
    lines = [line for block in client.layout(document).blocks for line in block.lines]
    for line in sorted(lines, key=lambda line: -len(line.words))[:TRIES]:
        word = max(line.words, key=lambda word: len(word.text))
        cost = {"opening a page": seconds(partial(client.layout, document))}
        (cpu, written), start = _when_idle(daemon), time.perf_counter()
        client.wait(client.correct(word.id, word.text).seq)
        cost["a correction"] = time.perf_counter() - start
        cost["the open page read again"] = seconds(partial(client.layout, document, current=True))
        later = _when_idle(daemon)
        cost |= {"the CPU time that it sets off": later[0] - cpu, "bytes": later[1] - written}
        tries.append(cost | {"a search": seconds(partial(client.search, word.text))})
    medians = {work: statistics.median(each[work] for each in tries) for work in tries[0]}
    return medians | {"listing": listing}


def _when_idle(daemon: Daemon) -> tuple[float, int]:
    """The CPU seconds that a daemon has used by then, and the bytes that it has written."""
    before = -1.0
    while (used := sum(sum(p.cpu_times()[:4]) for p in daemon.processes())) > before:
        before = used + QUIET * QUIET_SECONDS
        time.sleep(QUIET_SECONDS)
    return used, daemon.processes()[0].io_counters().write_bytes


def _scans(corpora: Path) -> list[Path]:
    return sorted((corpora / pages.CORPORA["Photographs"]).glob("*/*.jpg"))


@cache
def _read(corpora: Path) -> Path:
    """A state folder with the bare scans, added and read."""
    with serving(state := pages.scratch()), Client(state) as client:
        for scan in _scans(corpora):
            client.layout(client.document(scan).document, current=True)
    return state


def _multiply(state: Path, count: int) -> None:
    """Copy the pages' rows under new ids, since reading thousands would take hours."""
    with closing(open_journal(state)) as db, db:
        db.row_factory = sqlite3.Row
        db.execute("BEGIN")
        scans = dict(db.execute("SELECT digest, data FROM scans"))
        tables = {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in _RENAMED}
        for copy in range(1, -(-count // len(scans))):
            files = {old: data + b"%d" % copy for old, data in scans.items()}
            digests = {old: images.scan_digest(data) for old, data in files.items()}
            for old, data in files.items():
                images.store_scan(db, digests[old], data)
            for table, rows in tables.items():
                for row in map(dict, rows):
                    for column in _RENAMED[table]:
                        row[column] = digests.get(row[column]) or _other(row[column], copy)
                    marks = ", ".join("?" * len(row))
                    db.execute(f"REPLACE INTO {table} VALUES ({marks})", [*row.values()])


def _other(value: str | bytes | int | None, copy: int) -> str | bytes | int | None:
    """A copy's id, digest or position."""
    match value:
        case str():
            return value.replace("-", f"-{copy:04x}", 1)
        case bytes():
            return copy.to_bytes(2) + value[2:]
    return value and value + 1_000 * copy
