"""A label takes the place of every other label of the same ink."""

import time
from collections.abc import Iterable
from sqlite3 import Connection

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal import labels, regions, spans, targets
from copista.daemon.journal.geometry import same_ink
from copista.daemon.journal.steps import Learn, Step
from copista.daemon.journal.targets import Target
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Correct, Message, Point, Teach


def label(
    db: Connection, seq: int, write: Teach | Correct, target: Target, text: str, sender: str | None
) -> list[Step]:
    """Label a target. A word of a line changes the line's label, and has none of its own."""
    hand, word = write.hand, target.word
    _check_free(db, hand, target)
    correction = isinstance(write, Correct)
    lesson = Learn(
        0,
        scored=not labels.last_change(db, hand, target.image),
        correction=correction,
        published=target.published if correction else None,
    )
    if word:
        first = target.published is not None and targets.label(db, hand, target) is None
        lesson = replace(lesson, scored=first, published=target.published, word=text)
        word = replace(word, text=text)
        text = spans.spell(spans.fold([*labels.layers(db, hand, target.image), word]))
        if len(text) > limits.TEXT_CHARACTERS:
            raise Refused("too_large", f"a line may have {limits.TEXT_CHARACTERS:,} characters")
    new = labels.Label(
        *(write.id, target.image, text, target.unit, write.author, time.time()),
        document=target.region and target.region.document,
        outline=target.region and encode(target.region.outline),
        edit=encode(word) if word else None,
        origin="correct" if isinstance(write, Correct) else "file" if write.merge else "teach",
        sender=sender,
    )
    hidden = beneath(db, hand, target)
    if labels.is_in_force(db, hand, new):
        hidden = [image for image in hidden if labels.in_force(db, hand, image)]
    return labels.cover(db, hand, seq, new, hidden) + labels.add(db, hand, seq, new, lesson)


def clear(
    db: Connection, seq: int, write: Message, images: Iterable[bytes], sender: str | None = None
) -> list[Step]:
    """Keep any label of regions that are gone out of force, until `write` is undone."""
    cause = labels.Label(write.id, b"", "", "line", None, time.time(), sender=sender)
    return labels.cover(db, write.hand, seq, cause, list(images))


def on_page(db: Connection, hand: str, document: str) -> dict[bytes, bytes]:
    """The packed outline of each image of a page that has a label, in force or to be revived."""
    query = "SELECT image, outline FROM labels WHERE hand = ? AND document = ? AND rank NOT NULL"
    return dict(db.execute(f"{query} ORDER BY rank", (hand, document)))


def _outline(target: Target) -> list[Point]:
    if not (target.region and target.region.placement):
        return []
    return (
        target.region.placement.outline(target.word.box) if target.word else target.region.outline
    )


def beneath(db: Connection, hand: str, target: Target) -> list[bytes]:
    """The labelled images inside the target, and those of former regions at its place.

    The layout's other regions are left alone, however much their polygons overlap.
    """
    if not (target.region and (outline := _outline(target))):
        return []
    document = target.region.document
    query = "SELECT image FROM regions WHERE hand = ? AND document = ?"
    present = {image for (image,) in db.execute(query, (hand, document))}
    inside = {region.image for region in regions.descendants(db, hand, target.region.id)}
    return [
        image
        for image, packed in on_page(db, hand, document).items()
        if image != target.image
        and (image in inside or image not in present)
        and ((image in inside and not target.word) or same_ink(outline, decode(packed)))
    ]


def ever_at(db: Connection, hand: str, line: regions.Region) -> list[bytes]:
    """The images of a line and its parts, and the labelled ones of former regions at its place."""
    present = {region.image for region in regions.within(db, hand, line.document)}
    query = "SELECT DISTINCT image, outline FROM labels WHERE hand = ? AND document = ?"
    former = [
        image
        for image, packed in db.execute(query, (hand, line.document))
        if image not in present and line.placement and same_ink(line.outline, decode(packed))
    ]
    return [each.image for each in regions.family(db, hand, line) if each.image] + former


def _check_free(db: Connection, hand: str, target: Target) -> None:
    """A glyph's place in the text of a labelled word is not known."""
    region = target.region if target.unit == "character" else None
    while region and (region := regions.find(db, hand, region.parent)):
        if (
            region.image
            and region.image != target.image
            and labels.in_force(db, hand, region.image)
        ):
            raise Refused(
                "conflict", f"this glyph is in {region.id!r}, which has a label; correct that"
            )
