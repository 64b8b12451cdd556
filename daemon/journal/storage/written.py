"""The fingerprints of the lines that Copista wrote to files, by hand and scan.

A hand must not be taught the machine's own readings, and other tools drop the marks that Copista
puts in a file. A row with an empty `scan` is of an unknown scan, and so counts for every scan.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from copista.proto import limits
from copista.proto.messages import Written
from copista.proto.replies import Added, WrittenPage

PAGE = limits.PAGE_BYTES // 16
"""How many fingerprints one reply lists."""


def add(db: Connection, hand: str, scan: str | None, fingerprints: Iterable[str]) -> Added:
    rows = ((hand, scan or "", each) for each in fingerprints)
    return Added(db.executemany("INSERT INTO written VALUES (NULL, ?, ?, ?)", rows).rowcount)


def by_scan(db: Connection, hand: str) -> dict[str, list[str]]:
    """All of a hand's fingerprints."""
    query = "SELECT scan, group_concat(fingerprint, ' ') FROM written WHERE hand = ? GROUP BY scan"
    return {scan: joined.split() for scan, joined in db.execute(query, (hand,))}


def page(db: Connection, asked: Written) -> WrittenPage:
    """The hand's fingerprints, or else those of one scan, whichever hand read it."""
    column, value = ("hand", asked.hand) if asked.scan is None else ("scan", asked.scan)
    query = f"SELECT age, fingerprint FROM written WHERE {column} = ? AND age > ? ORDER BY age"
    rows = db.execute(f"{query} LIMIT ?", (value, asked.after, PAGE)).fetchall()
    return WrittenPage([each for _, each in rows], rows[-1][0] if len(rows) == PAGE else None)
