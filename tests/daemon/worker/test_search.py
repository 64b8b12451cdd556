"""A search with the index gives what one through every trace does."""

import zlib
from contextlib import closing

import numpy as np
import pytest
from msgspec.msgpack import encode

from copista.daemon.journal.reading import sketches
from copista.daemon.journal.reading.search import describe
from copista.daemon.journal.storage.geometry import Placement, Shape
from copista.daemon.journal.storage.opening import open_journal
from copista.daemon.worker import assistance
from copista.daemon.worker.sketching import sketch_stored
from copista.learner.assistance.search import search
from copista.learner.assistance.sketch import ceilings, sketch_of
from copista.learner.assistance.trace import ARC, MARK_SYMBOL, packed, symbols_of
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Search

SYMBOLS = [*symbols_of("aabcdeé  "), MARK_SYMBOL]
QUERIES = ["a", "bad", "abcdea", "ab cd", "a*e", "*cab", "deca*", "écabadde", "ab*cd*e dab"]
PAGES, LINES = [f"page-{n}" for n in range(sketches.FEWEST)], 6


def tangled(random):
    """A trace with arcs of many lengths, uneven nodes, and some dead ends."""
    places = np.cumsum(random.integers(0, 9, nodes := random.integers(2, 30)))
    arcs = [
        (u, v, places[u], places[v], random.choice(SYMBOLS), -random.exponential(4), 0)
        for v in range(1, nodes)
        for u in random.integers(max(v - 4, 0), v, random.integers(1, 5))
    ]
    return packed(np.array(arcs, ARC))


def spelling(text):
    return packed(
        np.array([(n, n + 1, n, n + 1, s, 0, 1) for n, s in enumerate(symbols_of(text))], ARC)
    )


def test_no_hit_is_likelier_than_the_ceiling_of_the_line_where_it_ends():
    random = np.random.default_rng(0)
    pages = [[tangled(random) if n % 7 else b"" for n in range(size)] for size in (0, 600, 1, 90)]
    made, checked = [*map(sketch_of, pages)], 0
    for query in QUERIES:
        for page, highest in zip(pages, ceilings(query, made), strict=True):
            hits = search(query, page, [True] * len(page))
            assert len(highest) == len(page)
            assert all(hit.confidence <= highest[hit.index + hit.divided] for hit in hits)
            checked += len(hits)
    assert checked > 1_000


def test_a_sketch_rules_out_the_lines_that_spell_nothing_like_the_query():
    pages = [["with ink", "at wincbester"], ["win", "chester road"], ["wind and water"]]
    made = [sketch_of([*map(spelling, lines)]) for lines in pages]
    likely = [(page > 0.5).tolist() for page in ceilings("Winchester", made)]
    assert likely == [[False, True], [False, True], [False]]
    first, _, last = ceilings("win*ter", made)
    assert first[1] == 1 and last[0] < 0.9


@pytest.fixture
def db(tmp_path):
    random = np.random.default_rng(1)
    with closing(open_journal(tmp_path)) as db:
        db.execute("BEGIN")
        for position, page in enumerate(PAGES):
            columns = "(hand, id, added, changed, width, height, scan)"
            db.execute(f"INSERT INTO documents {columns} VALUES ('h', ?, 1, 1, 9, 9, x'')", (page,))
            columns = "(hand, id, document, position)"
            db.execute(f"INSERT INTO places {columns} VALUES ('h', ?1, ?1, ?2)", (page, position))
            add_region(db, page, f"block-{page}", page, 0, None)
            for number in range(LINES):
                add_region(db, page, id := f"line-{page}-{number}", f"block-{page}", number, "line")
                set_trace(db, id, tangled(random))
        db.execute("COMMIT")
        yield db


def add_region(db, document, id, parent, position, unit):
    place = Placement([[1, 0, 0], [0, 1, 0]], (9, 9), (9, 9))
    crop = (id.encode(), encode(place)) if unit else (None, None)
    db.execute(
        "INSERT INTO regions (hand, id, document, parent, position, unit, shape, image, placement)"
        " VALUES ('h', ?, ?, ?, ?, ?, ?, ?, ?)",
        (id, document, parent, position, unit, Shape([]).packed(), *crop),
    )


def set_trace(db, id, trace):
    db.execute("UPDATE traces SET trace = ? WHERE id = ?", (zlib.compress(trace), id))


def sketched(db, folder):
    return sketch_stored(folder, sketches.claim(db, "h", sketches.due(db, "h")))


def finds(folder, query, count=1_000, least=None):
    asked = Search(query, count, least=least, v=1, id="s", hand="h")
    return assistance.answer(folder, None, asked).finds


def test_the_index_changes_no_hit_and_a_few_are_the_first_of_all(db, tmp_path, monkeypatch):
    monkeypatch.setattr(assistance, "BATCH", 4)
    every = {query: finds(tmp_path, query, least=0) for query in QUERIES}
    assert any(find.divided for found in every.values() for find in found)
    sketches.store(db, sketched(db, tmp_path))
    assert all(sketch for *_, sketch in sketches.pages(db, "h"))
    for query, found in every.items():
        assert finds(tmp_path, query, least=0) == found
        assert finds(tmp_path, query) == [find for find in found if find.score >= 0.1]
        few = finds(tmp_path, query, 3, least=0)
        assert few == found[: len(few)] and len({find.id for find in few}) == 3


def test_a_search_that_would_go_past_the_limit_is_refused(db, tmp_path, monkeypatch):
    def hits(offset):
        asked = Search("winchester", 2, offset, v=1, id="s", hand="h")
        return describe(db, asked, assistance.answer(tmp_path, None, asked)).hits

    monkeypatch.setattr(limits, "HITS", 4)
    for page in PAGES[:4]:
        set_trace(db, f"line-{page}-0", spelling("winchester"))
    assert [hit.document for hit in hits(2) + hits(4)] == PAGES[2:4]
    set_trace(db, "line-page-4-0", spelling("winchester"))
    with pytest.raises(Refused, match="only its best 4 hits"):
        hits(4)


CHANGES = {
    "read again": lambda db: set_trace(db, "line-page-3-1", spelling("to winchester")),
    "moved": lambda db: db.execute("UPDATE regions SET position = 9 WHERE id = 'line-page-3-0'"),
    "removed": lambda db: db.execute("DELETE FROM regions WHERE id = 'line-page-3-0'"),
    "added": lambda db: add_region(db, "page-3", "line-new", "block-page-3", -1, "line"),
    "damaged": lambda db: db.execute("UPDATE sketches SET sketch = zeroblob(length(sketch))"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_sketch_that_no_longer_fits_its_page_hides_nothing(db, tmp_path, change):
    set_trace(db, "line-page-3-4", spelling("winchester"))
    sketches.store(db, made := sketched(db, tmp_path))
    CHANGES[change](db)
    wanted = ["line-page-3-1"] * (change == "read again") + ["line-page-3-4"]
    assert [find.id for find in finds(tmp_path, "winchester")] == wanted
    sketches.store(db, made)  # As if the change had come while the sketch was being made.
    assert [find.id for find in finds(tmp_path, "winchester")] == wanted


def test_a_trace_that_is_damaged_when_it_is_sketched_is_read_again(db, tmp_path):
    db.execute("UPDATE traces SET trace = x'00' WHERE id = 'line-page-3-1'")
    sketches.store(db, sketched(db, tmp_path))
    assert db.execute("SELECT id FROM traces WHERE trace = x''").fetchall() == [("line-page-3-1",)]
    assert [page for _, page, sketch in sketches.pages(db, "h") if not sketch] == ["page-3"]
