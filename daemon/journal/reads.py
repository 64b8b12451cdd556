"""Reads are stored, so that they can be corrected and looked up."""

from sqlite3 import Connection
from typing import NamedTuple

from copista.daemon.journal import hands, ids, images, labels, states
from copista.proto import limits, replies
from copista.proto.messages import Get, Read


class Admission(NamedTuple):
    label: str | None
    """The text in force for the image."""
    after: int
    """The entry that the read must wait for."""


def admit(db: Connection, read: Read, policy: hands.Policy) -> Admission:
    hands.check_use(db, read, policy)
    content = ids.fingerprint(read)
    repeat = ids.is_repeat(db, read, content)
    after = read.after or 0
    if read.lexicon:
        if read.lexicon not in states.lexicons(db, read.hand):
            raise ids.unknown(read, "lexicon", read.lexicon)
        query = "SELECT lexicons_seq FROM hands WHERE name = ?"
        after = max(after, db.execute(query, (read.hand,)).fetchone()[0])
    image = images.identify(read.image)
    images.store(db, image, read.image, keep=read.keep)
    images.evict(db, policy.unlabelled_bytes)
    if not repeat:
        row = (read.hand, read.id, content, image, read.unit, read.keep)
        age = db.execute("INSERT INTO reads VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", row).lastrowid
        db.execute("DELETE FROM reads WHERE NOT keep AND age <= ? - ?", (age, limits.READS))
    label = labels.in_force(db, read.hand, image)
    return Admission(label.text if label else None, after)


def look_up(db: Connection, get: Get) -> replies.Record:
    row = db.execute(
        "SELECT image, published FROM reads WHERE hand = :hand AND id = :id"
        " UNION ALL SELECT image, '' FROM entries WHERE hand = :hand AND id = :id AND text NOT NULL"
        " UNION ALL SELECT image, '' FROM labels WHERE hand = :hand AND id = :id",
        {"hand": get.hand, "id": get.target},
    ).fetchone()
    if row is None:
        raise ids.unknown(get, "read or label", get.target)
    image, published = row
    label = labels.in_force(db, get.hand, image)
    query = "SELECT key, seq FROM labels WHERE hand = ? AND image = ? ORDER BY key"
    history = db.execute(query, (get.hand, image))
    return replies.Record(
        image=images.load(db, image),
        text=label.text if label else published or "",
        confirmed=label is not None,
        labels=[
            labels.load(db, key).shown(seq, in_force=label is not None and key == label.key)
            for key, seq in history
        ],
    )
