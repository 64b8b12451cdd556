"""A hand's documents as a volume: the places where they stand, with their names and order."""

from sqlite3 import Connection

from copista.daemon.journal.storage import checksums, entries
from copista.daemon.journal.storage.entries import Effect, VolumePlace
from copista.learner.text import normalise
from copista.proto import messages
from copista.proto.errors import Refused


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
    query = "SELECT id, name, given FROM places WHERE hand = ? AND document = ? ORDER BY position"
    held = db.execute(query, (page.hand, document)).fetchall()
    own = [id for id, *names in held if any(_is_same(values["name"], each) for each in names)]
    if fitting := own or [id for id, _, given in held if not (values["name"] and given)]:
        db.execute(
            "UPDATE places SET source = iif(name IS given, ifnull(:source, source), source),"
            " name = ifnull(name, :name), given = ifnull(given, :name)"
            " WHERE hand = :hand AND id = :id",
            values | {"id": fitting[0]},
        )
    else:
        db.execute(
            "INSERT INTO places VALUES (:hand, 'place-' || :seq, :document,"
            " 1 + ifnull((SELECT max(position) FROM places WHERE hand = :hand), 0),"
            " :source, :name, :name, NULL)",
            values,
        )


def _is_same(one: object, other: str | None) -> bool:
    """Names hold folders, of which there are more if a page was added from higher up."""
    return bool(one and other) and (
        f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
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


def places(db: Connection, hand: str) -> list[VolumePlace]:
    query = "SELECT id, document, source, name, given FROM places WHERE hand = ? ORDER BY position"
    return [VolumePlace(*row) for row in db.execute(query, (hand,))]


def restore(db: Connection, hand: str, saved: list[VolumePlace]) -> None:
    """Give documents the places that they had. Those that were added since follow them."""
    query = "SELECT id FROM documents WHERE hand = ?"
    held, known = {id for (id,) in db.execute(query, (hand,))}, {each.document for each in saved}
    now = places(db, hand)
    order = [each for each in saved if each.document in held]
    order += [each for each in now if each.document not in known]
    if order != now:
        db.execute("DELETE FROM places WHERE hand = ?", (hand,))
        db.executemany(
            "INSERT INTO places VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            [
                (hand, p.id, p.document, n, p.source, p.name, p.given)
                for n, p in enumerate(order, 1)
            ],
        )


def _require(db: Connection, write: messages.Message, id: str) -> str:
    if found := find(db, write.hand, id):
        return found
    raise entries.unknown(write, "place or document", id)
