"""How far the work on each page of a volume has come."""

from functools import lru_cache
from itertools import groupby
from sqlite3 import Connection

from copista.daemon.journal.hands import hands, surveys
from copista.daemon.journal.storage import cached
from copista.daemon.journal.storage.geometry import Shape
from copista.learner.results import Survey
from copista.learner.scribes import Attribution, attribute
from copista.learner.style import Style
from copista.learner.text import GAP
from copista.proto import limits, messages, replies, wire

_SUMMARIES = f"""
WITH line AS (
    SELECT line.image, length(reading.text) AS characters, reading.errors,
        label.text NOT NULL AND NOT instr(label.text, '{GAP}') AS is_whole,
        ifnull(length(trim(replace(label.text, '{GAP}', ''))), (
            SELECT total(length(in_force.text))
            FROM regions AS word JOIN in_force USING (hand, image)
            WHERE word.hand = :hand AND word.parent = line.id
        )) AS typed
    FROM regions AS block
    CROSS JOIN regions AS line ON line.hand = :hand AND line.parent = block.id
    LEFT JOIN in_force AS label ON label.hand = :hand AND label.image = line.image
    LEFT JOIN readings AS reading INDEXED BY readings_in_brief
        ON reading.hand = :hand AND reading.subject = line.id
    WHERE block.hand = :hand AND block.parent = :document LIMIT -1
)
SELECT count(*) AS lines,
    count(*) FILTER (WHERE is_whole) AS confirmed_lines,
    count(*) FILTER (WHERE is_whole OR characters NOT NULL OR image IS NULL) AS read_lines,
    CAST(total(iif(is_whole, typed, max(typed, ifnull(characters, 0)))) AS INTEGER) AS characters,
    CAST(total(typed) AS INTEGER) AS confirmed,
    total(errors * max(0, 1 - 1.0 * typed / characters)) FILTER (WHERE NOT is_whole) AS errors
FROM line
"""
"""A page's sums. `LIMIT` has SQLite look each line up once, and not once for each sum."""


def listed(db: Connection, asked: messages.Documents, taught: list[Style]) -> replies.DocumentPage:
    """`taught` are the styles of the scribes that the hand has labels of."""
    hands.require(db, asked.hand)
    surveyed = surveys.in_order(db, asked.hand)
    attributions = _attributions(tuple(surveyed.values()), tuple(taught))
    scribes = dict(zip(surveyed, attributions, strict=True))
    usual = surveys.wanted_language(db, asked.hand, None)
    rows = db.execute(
        "SELECT position, document, place.source, width, height, place.id, name, turn, ink,"
        " uncovered, lower(hex(scan)) FROM places AS place"
        " JOIN documents ON documents.hand = :hand AND documents.id = document"
        " WHERE place.hand = :hand AND position > :after ORDER BY position",
        wire.fields(asked),
    )
    summaries, size = [], 0
    for position, document, source, width, height, *rest, uncovered, scan in rows:
        lines, *sums = db.execute(_SUMMARIES, {"hand": asked.hand, "document": document}).fetchone()
        sums += (
            surveys.language(db, asked.hand, document, usual),
            *scribes[document],
            uncovered,
            scan,
        )
        sums.append(_doubtful_rows(db, asked.hand, document))
        summaries.append(replies.Summary(document, source, width, height, lines, *rest, *sums))
        if (size := size + len(wire.encode(summaries[-1]))) >= limits.PAGE_BYTES:
            return replies.DocumentPage(summaries, position)
    return replies.DocumentPage(summaries, None)


def _doubtful_rows(db: Connection, hand: str, document: str) -> int:
    query = "SELECT shape FROM regions WHERE hand = ? AND parent = ? ORDER BY position"
    blocks = [Shape.unpacked(shape) for (shape,) in db.execute(query, (hand, document))]
    rows = groupby(blocks, lambda block: block.cell and block.cell[0])
    return sum(any("doubtful" in cell.notes for cell in row) for _, row in rows)


@lru_cache(maxsize=1)
def _attributions(stored: tuple[bytes | None, ...], taught: tuple[Style, ...]) -> list[Attribution]:
    """Each page's scribe depends on all before it, and a long list takes many replies."""
    found = (cached.unpack(each, Survey) for each in stored)
    return attribute([survey.style if survey else None for survey in found], taught)
