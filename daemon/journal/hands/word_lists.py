"""A hand's lexicons and texts. Each is a list of words, stored once under a key."""

import hashlib
from collections.abc import Iterable, Mapping
from sqlite3 import Connection

from msgspec.msgpack import decode, encode

from copista.daemon.journal.storage import checksums
from copista.daemon.journal.storage.entries import SetLexicon, SetText, Step
from copista.learner.text import normalise
from copista.proto import limits
from copista.proto.errors import Refused


def lexicons(db: Connection, hand: str) -> dict[str, int]:
    row = db.execute("SELECT lexicons FROM hands WHERE name = ?", (hand,)).fetchone()
    return decode(row[0], type=dict[str, int]) if row else {}


def store_words(db: Connection, hand: str, words: Iterable[str]) -> int:
    """The key of a list of words. A hand's equal lists share one row."""
    packed = encode([word for word in map(normalise, words) if word])
    digest = hashlib.sha256(packed).digest()
    db.execute(
        "INSERT OR IGNORE INTO lexicons VALUES (NULL, ?, ?, ?, NULL)", (hand, digest, packed)
    )
    query = "SELECT key FROM lexicons WHERE hand = ? AND digest = ?"
    return int(db.execute(query, (hand, digest)).fetchone()[0])


def load_words(db: Connection, key: int) -> list[str]:
    checksums.verify(db, "lexicons", "key = ?", key)
    (packed,) = db.execute("SELECT words FROM lexicons WHERE key = ?", (key,)).fetchone()
    return decode(packed, type=list[str])


def store_lists(db: Connection, hand: str, lists: Mapping[str, list[str]]) -> dict[str, int]:
    return {name: store_words(db, hand, words) for name, words in lists.items()}


def load_lists(db: Connection, keys: Mapping[str, int]) -> dict[str, list[str]]:
    return {name: load_words(db, key) for name, key in keys.items()}


def set_lexicon(db: Connection, hand: str, seq: int, name: str, words: list[str]) -> list[Step]:
    old, key = lexicons(db, hand), store_words(db, hand, words)
    if old.get(name) == key:
        return []
    put_lexicons(db, hand, seq, old | {name: key})
    return [SetLexicon(name, key)]


def delete_lexicon(db: Connection, hand: str, seq: int, name: str) -> None:
    """Its words stay, for the checkpoints that hold it."""
    others = lexicons(db, hand)
    if others.pop(name, None) is None:
        raise Refused("not_found", f"hand {hand!r} has no lexicon {name!r} to delete")
    put_lexicons(db, hand, seq, others)


def texts(db: Connection, hand: str) -> dict[str, int]:
    row = db.execute("SELECT texts FROM hands WHERE name = ?", (hand,)).fetchone()
    return decode(row[0], type=dict[str, int])


def sizes(db: Connection, keys: Mapping[str, int]) -> dict[str, int]:
    """How many words each of some lexicons or texts has."""
    return {name: _size(words) for name, words in load_lists(db, keys).items()}


def check_texts(lists: Iterable[list[str]]) -> None:
    if (total := sum(map(_size, lists))) > limits.TEXT_WORDS:
        raise Refused(
            "too_large",
            f"the hand's texts would have {total:,} words; the limit is {limits.TEXT_WORDS:,}, "
            "so shorten or remove one",
        )


def set_text(db: Connection, hand: str, name: str, words: list[str]) -> list[Step]:
    others = texts(db, hand)
    old = others.pop(name, None)
    if not any(map(str.strip, words)):
        if old is None:
            raise Refused("not_found", f"hand {hand!r} has no text {name!r} to remove")
        put_texts(db, hand, others)
        return [SetText(name, None)]
    check_texts([words, *load_lists(db, others).values()])
    if (key := store_words(db, hand, words)) == old:
        return []
    put_texts(db, hand, others | {name: key})
    return [SetText(name, key)]


def put_lexicons(db: Connection, hand: str, seq: int, keys: dict[str, int]) -> None:
    query = "UPDATE hands SET lexicons = ?, lexicons_seq = ? WHERE name = ?"
    db.execute(query, (encode(keys), seq, hand))


def put_texts(db: Connection, hand: str, keys: dict[str, int]) -> None:
    db.execute("UPDATE hands SET texts = ? WHERE name = ?", (encode(keys), hand))


def _size(words: list[str]) -> int:
    return sum(len(word.split()) for word in words)
