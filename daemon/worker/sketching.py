"""Making pages' sketches for search, in a process of its own."""

from contextlib import closing
from pathlib import Path

from copista.daemon.journal.reading import sketches
from copista.daemon.journal.storage.opening import read_journal


def sketch_stored(folder: Path, keys: list[int]) -> list[sketches.Made]:
    # The front names this function, and never loads numba.
    from copista.learner.assistance.sketch import sketch_of

    made = []
    with closing(read_journal(folder)) as db:
        db.execute("BEGIN")
        for key in keys:
            traces, damaged = sketches.traces(db, key)
            made.append(sketches.Made(key, sketch_of(traces), damaged))
    return made
