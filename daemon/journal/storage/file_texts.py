"""A step of the migration to format 3: the text of each page's XML goes into the journal.

Journals 1 and 2 left two things in the XML alone: the editorial marks of a line, whose label
lacked them, and the text of a line that was stored but never taught.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from sqlite3 import Connection

from msgspec.structs import replace

from copista.daemon.journal.storage import checksums, written
from copista.daemon.journal.storage.geometry import Shape
from copista.learner.text import as_written, ink_of_each, says_something


def take_in(db: Connection, hand: str, labels_from: int = 0) -> None:
    """Give the hand's labels their marks, from the entry `labels_from` on."""
    for line, image, shape, text in _typed_lines(db, hand):
        query = "SELECT key, text, seq FROM labels WHERE hand = ? AND image = ? AND text != ''"
        given = db.execute(query, (hand, image)).fetchall()
        for key, label, seq in given:
            if seq >= labels_from and (marked := with_marks(label, text)) != label:
                checksums.update(db, "labels", key, text=marked)
        if not (given or labels_from):
            packed = replace(shape, text=text).packed()
            checksums.update(db, "regions", line, shape=packed, imported=text)


def with_marks(label: str, text: str) -> str:
    """A label in which each word that is still as it was taught from `text` has its marks.

    >>> with_marks("le condios más", "le c[ue]ondios mas")
    'le c[ue]ondios más'
    """
    if label == as_written(text):
        return text
    pieces, words = _pieces(text), label.split()
    taught = [as_written(piece) for piece in pieces]
    result = []
    for change, start, end, first, last in SequenceMatcher(
        None, taught, words, False
    ).get_opcodes():
        if change == "equal":
            result += pieces[start:end]
        else:
            inkless = (piece for piece in pieces[start:end] if not as_written(piece))
            result += [*inkless, *words[first:last]]
    return " ".join(result)


def _pieces(text: str) -> list[str]:
    """The parts of a text that were taught as one word each, or as none."""
    parted = "".join(
        "\n" if ink == " " else sign for sign, ink in zip(text, ink_of_each(text), strict=True)
    )
    pieces: list[str] = []
    for piece in parted.split("\n"):
        if (
            pieces
            and len(as_written(f"{pieces[-1]} {piece}").split()) == 1
            and as_written(piece)
            and as_written(pieces[-1])
        ):
            piece = f"{pieces.pop()} {piece}"  # Gaps that meet are one gap.
        pieces.append(piece)
    return pieces


def _typed_lines(db: Connection, hand: str) -> Iterator[tuple[int, bytes, Shape, str]]:
    """The row, image and shape of each line for which its page's XML has a person's text."""
    query = "SELECT id FROM documents WHERE hand = ? AND length(xml)"
    ours = set(written.by_scan(db, hand).get("", ()))
    for (document,) in db.execute(query, (hand,)).fetchall():
        texts = _texts(db, hand, document, ours)
        for row, image, packed in db.execute(
            "SELECT rowid, image, shape FROM regions"
            " WHERE hand = ? AND document = ? AND unit = 'line' AND image NOT NULL",
            (hand, document),
        ).fetchall():
            shape = Shape.unpacked(packed)
            if says_something(text := texts.get(shape.key or "", "")):
                yield row, image, shape, text


def _texts(db: Connection, hand: str, document: str, ours: set[str]) -> dict[str, str]:
    # This is the daemon's one use of the clients' readers, which only an upgrade loads.
    from copista.clients.formats.errors import BadFile
    from copista.clients.formats.reading import read_xml

    query = "SELECT xml, width, height FROM documents WHERE hand = ? AND id = ?"
    xml, width, height = db.execute(query, (hand, document)).fetchone()
    with suppress(BadFile):  # A program may keep any file with a page.
        page = read_xml(zlib.decompress(xml), (width, height), ours).page
        return {line.id: line.typed for line in page.lines if line.standing != "unconfirmed"}
    return {}
