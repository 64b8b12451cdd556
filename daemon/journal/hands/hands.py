"""How hands come and go."""

from collections.abc import Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

from msgspec.msgpack import encode
from msgspec.structs import replace

from copista.daemon.journal.hands import checkpoints, starts, word_lists
from copista.daemon.journal.storage import entries, images, written
from copista.daemon.journal.storage.entries import Become, Manifest, Step
from copista.daemon.journal.text import labels
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Checkpoints, HandSettings, Receipt

_PAGES = (
    *("documents", "places", "discarded", "surveys"),
    *("regions", "removals", "redrawn", "readings", "words"),
)
_READ = ("reads", "readings", "words", "traces", "shown", "recent", "transcriptions")
_TAUGHT = ("entries", "labels", "changes", "sources", "lexicons", "checkpoints", "faults")
_OWNED = tuple(
    dict.fromkeys(
        (
            *_PAGES,
            *_READ,
            *_TAUGHT,
            "former_surveys",
            "sketches",
            "page_versions",
            "written",
            "owners",
            "starts",
        )
    )
)
"""The tables in which each row belongs to one hand."""


class Policy(NamedTuple):
    """What the daemon's owner allows."""

    by_first_use: bool
    most: int
    settings: Mapping[str, Any]
    """Those of a new hand."""
    unlabelled_bytes: int


def next_seq(db: Connection) -> int:
    """Counted apart from the entries, so that a removed hand's numbers are never used again."""
    db.execute("UPDATE journal SET seq = seq + 1")
    return last_seq(db)


def last_seq(db: Connection) -> int:
    return int(db.execute("SELECT seq FROM journal").fetchone()[0])


def exists(db: Connection, hand: str) -> bool:
    return bool(db.execute("SELECT 1 FROM hands WHERE name = ?", (hand,)).fetchone())


def require(db: Connection, hand: str) -> None:
    if not exists(db, hand):
        _check_not_renamed(db, hand)
        raise Refused("not_found", f"there is no hand {hand!r}; `copista hands` lists them")


def settings(db: Connection, hand: str) -> HandSettings:
    require(db, hand)
    sizes = (
        word_lists.sizes(db, keys(db, hand)) for keys in (word_lists.texts, word_lists.lexicons)
    )
    texts, lexicons = sizes
    start = starts.facts(db, key) if (key := starts.in_use(db, hand)) else None
    return HandSettings(checkpoints.all_settings(db, hand), texts, lexicons, start)


def list_checkpoints(db: Connection, hand: str) -> Checkpoints:
    require(db, hand)
    return Checkpoints(checkpoints.listed(db, hand))


def check_use(db: Connection, message: messages.Message, policy: Policy) -> None:
    """Refuse a message whose hand does not exist, and that may not create it."""
    if exists(db, message.hand):
        return
    on_purpose = isinstance(message, messages.Configure | messages.Copy | messages.Import)
    if not on_purpose:
        _check_not_renamed(db, message.hand)
    if not (on_purpose or policy.by_first_use):
        raise Refused(
            "not_found",
            f"there is no hand {message.hand!r}, and this daemon creates none by first use; "
            "check the name, or create it with `copista configure --create`",
        )
    _check_room(db, policy)


def create(db: Connection, write: messages.Write, policy: Policy) -> list[Step]:
    """Make a write's hand if it is new. Its settings go in the journal, to outlast the policy."""
    if exists(db, write.hand):
        return []
    check_use(db, write, policy)
    db.execute("INSERT INTO hands (name) VALUES (?)", (write.hand,))
    db.execute("DELETE FROM renamings WHERE old = ?", (write.hand,))
    return checkpoints.configure(db, write.hand, dict(policy.settings))


def check_copy(db: Connection, copy: messages.Copy, policy: Policy) -> None:
    require(db, copy.hand)
    _check_free(db, copy.to)
    _check_room(db, policy)


def fill_copy(db: Connection, hand: str, seq: int, source: Manifest) -> list[Step]:
    """Give a new hand rows of its own for another's state, and that state's saved model."""
    keys = [labels.insert(db, hand, seq, labels.load(db, key)) for key in source.labels]
    lexicons = word_lists.store_lists(db, hand, word_lists.load_lists(db, source.lexicons))
    texts = word_lists.store_lists(db, hand, word_lists.load_lists(db, source.texts))
    manifest = replace(source, lexicons=lexicons, texts=texts, labels=keys, pages=None, places=[])
    if key := source.start:
        own = starts.store(db, hand, starts.facts(db, key), starts.load(db, key))
        manifest = replace(manifest, start=own)
    whole = checkpoints.with_pages(db, hand, manifest)
    checkpoints.name_checkpoint(db, hand, seq, checkpoints.copy_name(seq), whole)
    checkpoints.put_in_force(db, hand, seq, manifest)
    return [Become(manifest)]


def copy_documents(db: Connection, source: str, hand: str) -> None:
    """Their ids stay the same. Lines that were only read stay behind, as reads do."""
    for table in (*_PAGES, "sources"):
        _, *columns = (row[1] for row in db.execute(f"PRAGMA table_info({table})"))
        regional = "AND subject IN (SELECT id FROM regions WHERE hand = :source)"
        db.execute(
            f"INSERT INTO {table} SELECT :hand, {', '.join(columns)} FROM {table}"
            f" WHERE hand = :source {regional if 'subject' in columns else ''}",
            {"hand": hand, "source": source},
        )
    for scan, fingerprints in written.by_scan(db, source).items():
        written.add(db, hand, scan, fingerprints)


def check_departure(db: Connection, departure: messages.Departure) -> Receipt | None:
    """Raise unless it can be done. A repeat gets its first receipt, whoever has the name now."""
    if receipt := entries.first_receipt(db, departure, entries.fingerprint(departure)):
        return receipt
    if isinstance(departure, messages.Rename) or not _has_rows(db, departure.hand):
        require(db, departure.hand)
    if isinstance(departure, messages.Rename):
        _check_free(db, departure.to)
    elif (held := labels.count(db, departure.hand)) != departure.labels:
        raise Refused(
            "conflict",
            f"hand {departure.hand!r} has {held:,} labels, not {departure.labels:,}; "
            "to remove them for good, give their number as `labels`",
        )
    return None


def depart(db: Connection, departure: messages.Departure) -> Receipt:
    """Rename or remove a hand."""
    if receipt := check_departure(db, departure):
        return receipt
    if isinstance(departure, messages.Rename):
        names = (departure.to, departure.hand)
        db.execute("UPDATE hands SET name = ? WHERE name = ?", names)
        db.execute("DELETE FROM renamings WHERE old = ?", (departure.to,))
        db.execute("UPDATE renamings SET new = ? WHERE new = ?", names)
        db.execute("INSERT INTO renamings (new, old) VALUES (?, ?)", names)
        # A name is read before it is a hand.
        _delete(db, departure.to, *_READ)
        for table in _OWNED:
            db.execute(f"UPDATE {table} SET hand = ? WHERE hand = ?", names)
        _delete(db, departure.hand, "written")  # The rows that the new name had already.
    else:
        _remove(db, departure.hand)
    receipt = Receipt(departure.id, next_seq(db))
    row = (departure.hand, departure.id, entries.fingerprint(departure), encode(receipt))
    db.execute("INSERT INTO departures VALUES (?, ?, ?, ?)", row)
    return receipt


def _has_rows(db: Connection, hand: str) -> bool:
    """A name that is no hand yet may have reads, and a record of the files that were written."""
    return any(
        db.execute(f"SELECT 1 FROM {table} WHERE hand = ?", (hand,)).fetchone() for table in _OWNED
    )


def _remove(db: Connection, hand: str) -> None:
    db.execute("DELETE FROM hands WHERE name = ?", (hand,))
    db.execute("DELETE FROM renamings WHERE new = ?", (hand,))
    _delete(db, hand, *_OWNED)
    images.sweep(db)
    images.sweep_scans(db)


def _delete(db: Connection, hand: str, *tables: str) -> None:
    for table in tables:
        db.execute(f"DELETE FROM {table} WHERE hand = ?", (hand,))


def _check_not_renamed(db: Connection, hand: str) -> None:
    """A client that still uses a hand's old name must not start a new hand unawares."""
    if row := db.execute("SELECT new FROM renamings WHERE old = ?", (hand,)).fetchone():
        raise Refused(
            "not_found",
            f"the hand {hand!r} is now {row[0]!r}; use that name, "
            f"or start another {hand!r} with `copista configure --create`",
        )


def _check_free(db: Connection, hand: str) -> None:
    if exists(db, hand):
        raise Refused("conflict", f"there is a hand {hand!r} already; choose another name")


def _check_room(db: Connection, policy: Policy) -> None:
    if db.execute("SELECT count(*) FROM hands").fetchone()[0] >= policy.most:
        raise Refused(
            "too_large", f"the daemon has its limit of {policy.most:,} hands; remove one first"
        )
