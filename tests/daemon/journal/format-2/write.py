"""Writes the journal beside it from that of format 1. Run it with release 74c0221 installed."""

import gzip
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from copista.clients.launch import connect

HERE = Path(__file__).parent
NAME = "journal.sqlite"

with tempfile.TemporaryDirectory() as scratch:
    (state := Path(scratch, "state")).mkdir()
    older = HERE.with_name("format-1")
    (state / NAME).write_bytes(gzip.decompress((older / f"{NAME}.gz").read_bytes()))
    (state / "written.txt").write_bytes((older / "written.txt").read_bytes())
    with connect(state, "clerk") as clerk:
        clerk.settle()
        clerk.layout(next(clerk.documents()).document, current=True)
    with closing(sqlite3.connect(state / NAME)) as db:
        db.execute("PRAGMA wal_checkpoint")
    (HERE / f"{NAME}.gz").write_bytes(gzip.compress((state / NAME).read_bytes(), mtime=0))
