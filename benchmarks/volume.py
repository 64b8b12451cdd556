"""Stored pages: the room that they take, and what costs more when there are thousands."""

import math
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean, median

from benchmarks import pages
from benchmarks.daemon import Daemon, copied, serving
from benchmarks.figure import Figure, memory, ratio
from benchmarks.names import names_in
from benchmarks.peer import seconds
from benchmarks.splicing import spliced
from copista import Client
from copista.daemon.journal.reading import search as stored
from copista.daemon.journal.reading import sketches
from copista.daemon.journal.storage.opening import open_journal
from copista.learner.assistance import search as exact
from copista.learner.assistance.query import NOISE, Query
from copista.proto.messages import DEFAULT_HAND
from copista.proto.replies import Hit
from copista.proto.wire import JOURNAL_FILE

SIZES = (300, 3_000, 10_000)
TRIES = 5
"""How many words are corrected at each size."""
NAMES, COUNTS = 12, (100, 1_000)
"""How many misread names are searched for, and how many hits are asked for."""
LEVEL = 1.5
"""A cost is the same at two sizes if it grows by no more than this factor."""
QUIET_SECONDS, QUIET = 1.5, 0.02
"""A daemon is idle once it has used no more than this share of a core for so long."""

_RENAMED = {
    "documents": ("id",),
    "surveys": ("document",),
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
                client.search("indexed")
                costs.append(cost := {"starting": started} | _costs(daemon, client))
                yield memory(f"{count:,} pages: memory", daemon.memory())
        work = "the open page read again"
        yield Figure(f"{count:,} pages: {work}", f"{cost[work]:.2f} s", "< 1 s", cost[work] < 1)
        yield Figure(f"{count:,} pages: listing them", f"{cost['listing']:.2f} s")
        yield Figure(f"{count:,} pages: written for a correction", f"{cost['bytes'] / 1e6:.1f} MB")
    for work in ("starting", "opening a page", "a correction", "the CPU time that it sets off"):
        name = f"{work[0].upper()}{work[1:]} at {SIZES[-1]:,} pages, over {SIZES[0]:,}"
        yield ratio(name, costs[-1][work], costs[0][work], LEVEL)


def search(corpora: Path) -> Iterator[Figure]:
    """One volume grows. Its hits are compared with those of a search through every trace."""
    names = Random(0).sample(_misread_names(corpora), NAMES)
    best: dict[str, list[tuple[float, str]]] = defaultdict(list)
    with copied(_read(corpora)) as state:
        for searched, count in pairwise((0, *SIZES)):
            _multiply(state, count)
            for name, hits in _every_hit(state, names, searched):
                best[name] = sorted(best[name] + hits, reverse=True)[: max(COUNTS)]
            with serving(state) as daemon, Client(state) as client:
                client.search(names[0])
                yield from _searches(f"{count:,} pages", daemon, client, best)
            with closing(open_journal(state)) as db:
                size = mean(len(sketch or b"") for *_, sketch in sketches.pages(db, DEFAULT_HAND))
    yield Figure("The search index", f"{size / 1e3:.0f} kB a page")


def _searches(
    size: str, daemon: Daemon, client: Client, best: dict[str, list[tuple[float, str]]]
) -> Iterator[Figure]:
    for count in COUNTS:
        found, times = [], []
        for name, hits in best.items():
            before = _cpu(daemon)
            given = client.search(name, count)
            times.append(_cpu(daemon) - before)
            found += _found(hits[:count], given)
        work = f"{size}: of the best {count:,} hits of {len(best)} misread names, those found"
        yield Figure(work, f"{mean(found):.1%} of {len(found):,}", "≥ 99%", mean(found) >= 0.99)
        measured = f"{median(times):.2f} s; {max(times):.2f} s"
        yield Figure(f"{size}: CPU time of a search for {count:,} hits: median; most", measured)


def _found(best: list[tuple[float, str]], given: list[Hit]) -> list[bool]:
    """Whether each of the best hits was given. For those that tie last, any as likely will do."""
    last, lines = best[-1][0] if best else 0, {hit.region for hit in given}
    found = [line in lines for confidence, line in best if confidence > last]
    tied = sum(math.isclose(hit.confidence, last) for hit in given)
    return found + [number < tied for number in range(len(best) - len(found))]


def _misread_names(corpora: Path) -> list[str]:
    """The names that the pages hold more often than their readings do."""
    folders = sorted({scan.parent for scan in _scans(corpora)})
    truth = [
        line.text for at in folders for page in pages.pages(at).values() for line in page.lines
    ]
    with closing(open_journal(_read(corpora))) as db:
        read = [text for (text,) in db.execute("SELECT text FROM readings")]
    names = names_in(truth).items()
    return [name for name, places in names if sum(map(Query(name).is_in, read)) < len(places)]


def _every_hit(
    state: Path, names: list[str], start: int
) -> Iterator[tuple[str, list[tuple[float, str]]]]:
    """Each name with its hits' confidences and lines, page by page from page `start` on."""
    with closing(open_journal(state)) as db:
        query = "SELECT document FROM places ORDER BY position LIMIT -1 OFFSET ?"
        for (document,) in db.execute(query, (start,)):
            blocks = dict(stored.page_lines(db, DEFAULT_HAND, document))
            held = stored.unconfirmed(db, DEFAULT_HAND, list(blocks), [])
            follows = [False, *(blocks[a.id] == blocks[b.id] for a, b in pairwise(held))]
            for name in names:
                hits = exact.search(name, [each.graph for each in held], follows)
                if hits := [hit for hit in hits if hit.confidence >= NOISE]:
                    yield name, [(hit.confidence, held[hit.index].id) for hit in hits]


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
        tries.append(cost)
    medians = {work: median(each[work] for each in tries) for work in tries[0]}
    return medians | {"listing": listing}


def _when_idle(daemon: Daemon) -> tuple[float, int]:
    """The CPU seconds that a daemon has used by then, and the bytes that it has written."""
    before = -1.0
    while (used := _cpu(daemon)) > before:
        before = used + QUIET * QUIET_SECONDS
        time.sleep(QUIET_SECONDS)
    return used, daemon.processes()[0].io_counters().write_bytes


def _cpu(daemon: Daemon) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in daemon.processes())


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
    """Add pages until there are so many, since reading thousands would take hours.

    Each has the scan and the rows of a real page under new ids, and new lines for search.
    """
    with closing(open_journal(state)) as db, db:
        db.row_factory = sqlite3.Row
        db.execute("BEGIN")
        (held,) = db.execute("SELECT count(*) FROM documents").fetchone()
        real = _real_pages(db)
        traces = [zlib.decompress(row["trace"]) for page in real for row in page["traces"]]
        lines = spliced(traces, Random(count))
        for number in range(held, count):
            copy, page = number // len(real), real[number % len(real)]
            new = {row["id"]: next(lines) for row in page["traces"]}
            for table, rows in page.items():
                for row in map(dict, rows):
                    if table == "readings":
                        row["text"] = new[row["subject"]][0]
                    elif table == "traces":
                        row["trace"] = zlib.compress(new[row["id"]][1], 1)
                    row |= {column: _other(row[column], copy) for column in _RENAMED[table]}
                    marks = ", ".join("?" * len(row))
                    db.execute(f"REPLACE INTO {table} VALUES ({marks})", [*row.values()])


def _real_pages(db: sqlite3.Connection) -> list[dict[str, list[sqlite3.Row]]]:
    """The rows of each scan's first page, by table."""
    own = "SELECT ?1 UNION SELECT id FROM regions WHERE hand = ?2 AND document = ?1"
    where = dict.fromkeys(("surveys", "places"), "document") | {"readings": "subject"}
    query = "SELECT * FROM {} WHERE hand = ?2 AND {} IN ({})"
    firsts = db.execute("SELECT id, min(rowid) FROM documents GROUP BY scan ORDER BY 2").fetchall()
    return [
        {
            table: db.execute(
                query.format(table, where.get(table, "id"), own), (document, DEFAULT_HAND)
            ).fetchall()
            for table in _RENAMED
        }
        for document, _ in firsts
    ]


def _other(value: str | bytes | int | None, copy: int) -> str | bytes | int | None:
    """A copy's id, digest or position."""
    match value:
        case str():
            return value.replace("-", f"-{copy:04x}", 1)
        case bytes():
            return copy.to_bytes(2) + value[2:]
    return value and value + 1_000 * copy
