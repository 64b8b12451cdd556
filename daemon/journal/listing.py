"""A hand's labels in force, a page at a time. It has its own connection, to hold up no write."""

from contextlib import closing
from pathlib import Path
from sqlite3 import Connection

from msgspec.structs import replace

from copista.daemon.journal import hands, images, labels
from copista.daemon.journal.checksums import Damaged
from copista.daemon.journal.opening import read_journal
from copista.proto import limits, wire
from copista.proto.errors import Refused
from copista.proto.messages import Labels
from copista.proto.replies import Label, LabelPage

_IN_FORCE = f"""
SELECT key, rank, seq FROM labels AS label WHERE {labels.CHOSEN} AND rank > :after
AND text != '' AND rank =
    (SELECT max(rank) FROM labels WHERE hand = label.hand AND image = label.image)
ORDER BY rank
"""


def page(folder: Path, asked: Labels) -> LabelPage:
    with closing(read_journal(folder)) as db:
        db.execute("BEGIN")
        hands.require(db, asked.hand)
        listed: list[Label] = []
        size = 0
        for key, rank, seq in db.execute(_IN_FORCE, wire.fields(asked)):
            listed.append(_shown(db, labels.load(db, key), seq, asked))
            if (size := size + len(wire.encode(listed[-1]))) >= limits.PAGE_BYTES:
                return LabelPage(listed, rank)
        return LabelPage(listed, None)


def _shown(db: Connection, label: labels.Label, seq: int, asked: Labels) -> Label:
    shown = label.shown(seq, in_force=True)
    if not shown.damage and (asked.images or asked.damaged):
        if not (data := images.salvage(db, label.image)):
            damage = Damaged(f"the image of the label {label.id!r}", "teach it again")
            shown = replace(shown, damage=damage.error)
        elif asked.images:
            # A plain PNG, because other tools ignore EXIF rotation, or blacken transparent paper.
            shown = replace(shown, image=images.png(images.pixels(data)))
    if shown.damage and not asked.damaged:
        raise Refused.of(shown.damage)
    return shown
