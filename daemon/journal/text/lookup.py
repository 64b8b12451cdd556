"""Finds what an id refers to, and works out its text from its labels and its latest reading.

`find` turns an id into a `Target`. `label`, `said`, `text` and `present` then give its text. For a
line that was read as "to thc king", and in which a person has corrected only the second word:

    label    None, because the line is not wholly confirmed
    said     "GAP the GAP", which is what people have typed
    text     "to the king"
    present  the same text, with a box and a confidence for each word
"""

import math
from sqlite3 import Connection
from typing import NamedTuple

from msgspec.structs import replace

from copista.daemon.journal.storage import images
from copista.daemon.journal.text import labels, machine_text, regions, word_edits
from copista.daemon.journal.text.regions import StoredRegion
from copista.daemon.journal.text.word_edits import Edit, Span
from copista.learner.text import GAP
from copista.proto.errors import Refused
from copista.proto.messages import Unit
from copista.proto.replies import Alternative, Box, Transcription, Word


class Uncut(Refused):
    """Raised when a region's image must first be cut from its scan."""


class Target(NamedTuple):
    """What an id refers to: an image or, with `word`, one word in the image of a line."""

    image: bytes
    unit: Unit
    region: StoredRegion | None = None
    word: Edit | None = None
    published: str | None = None
    """The model's reading of it, against which a correction is scored."""

    @property
    def box(self) -> Box | None:
        """The word's box in the line's image, or None if the target is the whole image."""
        return self.word.box if self.word else None

    def subject(self, hand: str) -> machine_text.Subject:
        """Return the key under which its readings are stored."""
        name = self.region.id if self.region else self.image.hex()
        return machine_text.Subject(hand, name, self.image)


class Text(NamedTuple):
    text: str
    confirmed: bool
    """Whether all of it is a person's."""


def of_region(region: StoredRegion) -> Target | None:
    """Return a region as a target, or None for a block or a region that is off the page."""
    return Target(region.image, region.unit, region) if region.image and region.unit else None


def find(db: Connection, hand: str, id: str) -> Target | None:
    """Return the target for the id of a read, a word of a reading, or a region."""
    query = "SELECT image, unit, target, published FROM reads WHERE hand = ? AND id = ?"
    if row := db.execute(query, (hand, id)).fetchone():
        image, unit, named, published = row
        target = find_place(db, hand, named) if named else Target(image, unit)
        return target and target._replace(published=published)
    return find_place(db, hand, id)


def find_place(db: Connection, hand: str, id: str) -> Target | None:
    """Return the target for the id of a word of a reading, or of a region."""
    if word := machine_text.find_word(db, hand, id):
        line = regions.find(db, hand, word.line.name)
        return Target(word.line.image, "line", line, word.edit, word.published)
    if not (region := regions.find(db, hand, id)):
        return None
    if not (target := of_region(region)):
        what = "holds nothing of its page" if region.unit else "is a block; name one of its lines"
        raise Refused("invalid", f"region {id!r} {what}")
    query = "SELECT published FROM readings WHERE hand = ? AND subject = ?"
    (published,) = db.execute(query, (hand, id)).fetchone() or (None,)
    return target._replace(published=published)


def find_label(db: Connection, hand: str, id: str) -> Target | None:
    """Return the target for the id of a teach or correction that labelled a whole image."""
    query = (
        "SELECT image, unit FROM labels WHERE hand = ? AND id = ? AND text != '' AND edit IS NULL"
    )
    if not (row := db.execute(query, (hand, id)).fetchone()):
        return None
    query = "SELECT id FROM regions WHERE hand = ? AND image = ? AND unit = ?"
    region = db.execute(query, (hand, *row)).fetchone()
    return find_place(db, hand, region[0]) if region else Target(*row)


def uncut(db: Connection, hand: str, id: str, page: bool) -> list[StoredRegion]:
    """Return the regions whose images must be cut from the scan before `id` can be used.

    With `page`, add the page's other uncut regions of the same unit. The target's own comes last.
    """

    def is_missing(region: StoredRegion) -> bool:
        place, image = region.placement, region.image
        return bool(place and place.scale and image and not images.at_hand(db, image))

    region = region_of(db, hand, id)
    if not (region and is_missing(region)):
        return []
    others = regions.within(db, hand, region.document) if page else []
    return [p for p in others if p.unit == region.unit and p != region and is_missing(p)] + [region]


def region_of(db: Connection, hand: str, id: str) -> StoredRegion | None:
    try:
        target = find(db, hand, id)
    except Refused:  # The request's handler says why.
        return None
    return target.region if target else None


def picture(db: Connection, target: Target, *, needed: bool = True) -> bytes:
    """Return the target's image file. If it is lost, raise when `needed`, or else return b""."""
    if data := images.at_hand(db, target.image):
        return data
    if target.region and target.region.placement and target.region.placement.scale:
        raise Uncut("busy", "the line's image has to be cut from its scan; send it again")
    return images.load(db, target.image) if needed else b""


def in_line(db: Connection, hand: str, target: Target) -> Target:
    """Turn a word region into a word of its line, if that line has a label.

    A line has one label, so a correction of the word must then edit the line's label.
    """
    if not (target.region and target.unit == "word"):
        return target
    line = regions.find(db, hand, target.region.parent)
    if not (line and line.image and line.placement and labels.in_force(db, hand, line.image)):
        return target
    given = [word for word in regions.children(db, hand, line.id) if word.image]
    words = [Span("", line.placement.crop_box(word.outline)) for word in given]
    edit = Edit(words, [word.id for word in given].index(target.region.id))
    return Target(line.image, "line", line, edit, target.published)


def label(db: Connection, hand: str, target: Target) -> str | None:
    """Return the target's confirmed text, or None unless all of it is confirmed."""
    target = in_line(db, hand, target)
    if target.word:
        return word_edits.text_at(line_spans(db, hand, target, target.word.words), target.word.box)
    standing = labels.in_force(db, hand, target.image)
    return standing.text if standing and GAP not in standing.text else None


def said(db: Connection, hand: str, target: Target) -> str | None:
    """Return what people have typed for the target, with gaps for the rest, or None."""
    target = in_line(db, hand, target)
    if not target.word and (standing := labels.in_force(db, hand, target.image)):
        return standing.text
    if target.unit != "line":
        return None
    word = target.word
    known = [p for p in line_spans(db, hand, target, word.words if word else []) if p.is_known]
    if word:
        return word_edits.spell(p for p in known if word_edits.overlaps(p.box, word.box)) or None
    return f"{word_edits.spell(known)} {GAP}" if known else None


def last_change(db: Connection, hand: str, target: Target) -> int:
    """Return the entry that last changed a label of the target, or of any part of its line."""
    inks = {target.image}
    if target.region:
        line = regions.line_of(db, hand, target.region)
        inks |= {each.image for each in regions.family(db, hand, line) if each.image}
    return max(labels.last_change(db, hand, image) for image in inks)


def line_spans(
    db: Connection, hand: str, line: Target, words: list[Span], known: labels.Known | None = None
) -> list[Span]:
    """Return a line's labelled text as spans, aligned with the `words` of a reading.

    If the line has no label, the spans are the labels of its word regions. With `known`, only the
    labels that a client has seen count.
    """
    if labels.in_force(db, hand, line.image) or not (line.region and line.region.placement):
        return word_edits.fold(labels.layers(db, hand, line.image, known), words)
    return [
        Span(text, line.region.placement.crop_box(word.outline))
        for word in regions.children(db, hand, line.region.id)
        for text in (labels.layers(db, hand, word.image, known)[-1:] if word.image else ())
        if text and isinstance(text, str)
    ]


def present(db: Connection, hand: str, target: Target) -> Transcription:
    """Return the text of a line as the desk, search and every file show it.

    Each word comes from the first of these that has it: a person's label, the text that was
    imported from the page's XML, and the model's latest reading.
    """
    return labelled(db, hand, target, machine_text.latest(db, target.subject(hand)))


def text(db: Connection, hand: str, target: Target) -> Text:
    """Return the target's label, or else its latest reading with any labelled words put in."""
    if (given := label(db, hand, target)) is not None:
        return Text(given, confirmed=True)
    if target.word:
        return Text(target.published or target.word.words[target.word.index].text, confirmed=False)
    read = _laid_over(db, hand, target, machine_text.latest(db, target.subject(hand)), given)
    partly = any(word.confirmed for word in read.words)
    is_given = partly or (target.region and target.region.shape.text)
    shown = read.text if is_given else target.published or read.text
    if not shown and (standing := labels.in_force(db, hand, in_line(db, hand, target).image)):
        shown = standing.text
    return Text(" ".join(_whole_words(shown)), confirmed=False)


def labelled(db: Connection, hand: str, target: Target, result: Transcription) -> Transcription:
    """Return a reading with any imported text, and then people's labels, in place of its words.

    The result's words spell its text. If the label cannot be aligned with them, it has no words.
    """
    return _laid_over(db, hand, target, result, label(db, hand, target))


def _laid_over(
    db: Connection, hand: str, target: Target, result: Transcription, given: str | None
) -> Transcription:
    """`labelled`, for a target whose `label` is `given`."""
    if imported := target.region and not target.word and target.region.shape.text:
        result = _with_imported(result, imported)
    words = result.words
    standing = None if target.word else labels.in_force(db, hand, target.image)
    if standing and standing.text == GAP and labels.load(db, standing.key).damage:
        return _saying(result, GAP, [], 0.0)
    if target.unit == "line" and not target.word:
        read = [Span(word.text, word.box) for word in words]
        words = _merged(words, line_spans(db, hand, target, read))
    typed = [word for word in words if word.confirmed]
    if given is not None:
        return replace(
            _saying(result, given, typed if _spelt(typed) == given else [], 1.0), confirmed=True
        )
    if standing and target.unit == "line" and _spelt(typed).split() != _whole_words(standing.text):
        return _saying(result, standing.text, [], 0.0)  # The label could not be aligned.
    if not typed:
        return result
    return _saying(result, _spelt(words), words, math.prod(word.confidence for word in words))


def _saying(
    result: Transcription, text: str, words: list[Word], confidence: float
) -> Transcription:
    return replace(
        result,
        text=text,
        confidence=confidence,
        alternatives=[Alternative(text, confidence)],
        characters=result.characters if result.text == text else [],
        words=words,
    )


def _with_imported(result: Transcription, text: str) -> Transcription:
    """Put a file's text in place of a reading, aligned with the reading's words.

    A word that the model reads differently gets a confidence of 0, so that it stands out.
    """
    read = {Span(word.text, word.box): word for word in result.words}
    words = [
        read.get(span) or _word(span, confirmed=False)
        for span in word_edits.place(text, list(read))
        if span.text
    ]
    return _saying(result, text, words, result.confidence if result.text == text else 0.0)


def _merged(words: list[Word], said: list[Span]) -> list[Word]:
    known = [span for span in said if span.is_known]
    unlabelled = [w for w in words if not any(word_edits.overlaps(w.box, p.box) for p in known)]
    confirmed = [_word(span, confirmed=True) for span in known]
    return word_edits.in_reading_order(unlabelled + confirmed, words)


def _word(span: Span, *, confirmed: bool) -> Word:
    chance = float(confirmed)
    only = [Alternative(span.text, chance)]
    return Word(
        id="",
        text=span.text,
        confidence=chance,
        confirmed=confirmed,
        box=span.box,
        alternatives=only,
    )


def _spelt(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def _whole_words(label: str) -> list[str]:
    return [word for word in label.split() if GAP not in word]
