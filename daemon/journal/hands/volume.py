"""A hand's documents as a volume: the places where they stand, with their names and order."""

from sqlite3 import Connection

from copista.daemon.journal.hands import hands, surveys
from copista.daemon.journal.storage import checksums, entries
from copista.daemon.journal.storage.entries import Effect
from copista.learner.scribes import Attribution, attribute
from copista.learner.style import Style
from copista.learner.text import GAP, normalise
from copista.proto import limits, messages, replies, wire
from copista.proto.errors import Refused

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
    scribes = _scribes(db, asked.hand, taught)
    rows = db.execute(
        "SELECT position, document, place.source, width, height, place.id, name, turn, ink,"
        " uncovered FROM places AS place"
        " JOIN documents ON documents.hand = :hand AND documents.id = document"
        " WHERE place.hand = :hand AND position > :after ORDER BY position",
        wire.fields(asked),
    )
    summaries, size = [], 0
    for position, document, source, width, height, *rest, uncovered in rows:
        lines, *sums = db.execute(_SUMMARIES, {"hand": asked.hand, "document": document}).fetchone()
        sums += surveys.language(db, asked.hand, document), *scribes[document], uncovered
        summaries.append(replies.Summary(document, source, width, height, lines, *rest, *sums))
        if (size := size + len(wire.encode(summaries[-1]))) >= limits.PAGE_BYTES:
            return replies.DocumentPage(summaries, position)
    return replies.DocumentPage(summaries, None)


def _scribes(db: Connection, hand: str, taught: list[Style]) -> dict[str, Attribution]:
    query = "SELECT document FROM places WHERE hand = ? ORDER BY position"
    documents = list(dict.fromkeys(id for (id,) in db.execute(query, (hand,))))
    found = (surveys.find(db, hand, document) for document in documents)
    styles = [survey.style if survey else None for survey in found]
    return dict(zip(documents, attribute(styles, taught), strict=True))


def caption(db: Connection, hand: str, document: str) -> tuple[str | None, str | None]:
    """The source and the name of a document's first place."""
    where = "hand = ? AND document = ?"
    checksums.verify(db, "places", where, hand, document)
    query = f"SELECT source, name FROM places WHERE {where} ORDER BY position"
    return db.execute(query, (hand, document)).fetchone() or (None, None)


def place(db: Connection, seq: int, page: messages.Document, document: str) -> None:
    """Give a document the place that it comes under, unless it has that. A person's name stays."""
    values = {"hand": page.hand, "document": document, "source": page.source, "seq": seq}
    values["name"] = page.name and normalise(page.name)
    if not db.execute(
        "UPDATE places SET source = iif(name IS given, ifnull(:source, source), source),"
        " name = ifnull(name, :name), given = ifnull(given, :name) WHERE rowid = ("
        "  SELECT rowid FROM places WHERE hand = :hand AND document = :document"
        "  AND (:name IS NULL OR given IS NULL OR :name IN (given, name))"
        "  ORDER BY :name IN (given, name) DESC, position)",
        values,
    ).rowcount:
        db.execute(
            "INSERT INTO places VALUES (:hand, 'place-' || :seq, :document,"
            " 1 + ifnull((SELECT max(position) FROM places WHERE hand = :hand), 0),"
            " :source, :name, :name, NULL)",
            values,
        )


def find(db: Connection, hand: str, id: str) -> str | None:
    """The place with this id, or the first place of the document with it."""
    query = "SELECT id FROM places WHERE hand = ? AND ? IN (id, document) ORDER BY position"
    return next((each for (each,) in db.execute(query, (hand, id))), None)


def retitle(write: messages.Retitle, db: Connection, seq: int) -> Effect:
    if not (name := normalise(write.name)):
        raise Refused("invalid", "`name` is empty; give the page a name")
    query = "UPDATE places SET name = ?, source = ? WHERE hand = ? AND id = ?"
    db.execute(query, (name, name, write.hand, _require(db, write, write.target)))
    return Effect([])


def move(db: Connection, write: messages.Move) -> None:
    """Only the places between the old position and the new one shift."""
    hand, moved = write.hand, _require(db, write, write.target)
    before = write.before and _require(db, write, write.before)
    held = dict(db.execute("SELECT id, position FROM places WHERE hand = ?", (hand,)))
    order = sorted(held, key=held.__getitem__)
    if before != moved:
        order.remove(moved)
        order.insert(order.index(before) if before else len(order), moved)
    db.executemany(
        "UPDATE places SET position = ? WHERE hand = ? AND id = ?",
        [
            (n, hand, id)
            for n, id in zip(sorted(held.values()), order, strict=True)
            if held[id] != n
        ],
    )


def remove(db: Connection, hand: str, id: str) -> str | None:
    """Remove a place, or all of a document's. Returns the document, if it is left with none."""
    where = "WHERE hand = ? AND ? IN (id, document)"
    (document,) = db.execute(f"SELECT document FROM places {where}", (hand, id)).fetchone()
    db.execute(f"DELETE FROM places {where}", (hand, id))
    return None if find(db, hand, document) else document


def _require(db: Connection, write: messages.Message, id: str) -> str:
    if found := find(db, write.hand, id):
        return found
    raise entries.unknown(write, "place or document", id)
