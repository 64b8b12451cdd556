"""Decides whether a new label may replace the labels that are already on its ink.

A person's newer work outranks older work. So this module refuses a correction from someone who has
not seen the latest label, and keeps a correction that is newer than a file. It also stops a key
that may only teach from changing other people's labels.
"""

import time
from collections.abc import Iterable
from sqlite3 import Connection

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal.storage.entries import Learn, Step
from copista.daemon.journal.storage.geometry import same_ink
from copista.daemon.journal.text import labels, lookup, recent, regions, word_edits
from copista.daemon.journal.text.lookup import Target
from copista.daemon.journal.text.word_edits import Span
from copista.learner.text import normalise
from copista.proto import limits
from copista.proto.errors import Clash, Refused
from copista.proto.messages import Correct, Message, Point, Teach
from copista.proto.replies import Kept


def put_label(
    db: Connection, seq: int, write: Teach | Correct, target: Target, text: str, sender: str | None
) -> list[Step]:
    """Put a label in force for a target, and hide any other labels of the same ink.

    A word that was found in a line gets no label of its own. It changes the line's label.
    """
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
        first = target.published is not None and lookup.label(db, hand, target) is None
        lesson = replace(lesson, scored=first, published=target.published, word=text)
        word = replace(word, text=text)
        text = word_edits.spell(word_edits.fold([*labels.layers(db, hand, target.image), word]))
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
    if target.region and target.region.unit == "line":
        recent.note_looked_at(db, hand, target.region)
    hidden = beneath(db, hand, target)
    if labels.is_in_force(db, hand, new):
        hidden = [image for image in hidden if labels.in_force(db, hand, image)]
    return labels.cover(db, hand, seq, new, hidden) + labels.add(db, hand, seq, new, lesson)


def clear(
    db: Connection, seq: int, write: Message, images: Iterable[bytes], sender: str | None = None
) -> list[Step]:
    """Hide the labels of regions that no longer exist. Undoing `write` shows them again."""
    cause = labels.Label(write.id, b"", "", "line", None, time.time(), sender=sender)
    return labels.cover(db, write.hand, seq, cause, list(images))


def on_page(db: Connection, hand: str, document: str) -> dict[bytes, bytes]:
    """Map each image of a page that has a label, even a hidden one, to its packed outline."""
    query = "SELECT image, outline FROM labels WHERE hand = ? AND document = ? AND rank NOT NULL"
    return dict(db.execute(f"{query} ORDER BY rank", (hand, document)))


def _outline(target: Target) -> list[Point]:
    if not (target.region and target.region.placement):
        return []
    return (
        target.region.placement.outline(target.word.box) if target.word else target.region.outline
    )


def beneath(db: Connection, hand: str, target: Target) -> list[bytes]:
    """Return the labelled images that a label for the target would hide.

    These are the target's own words and glyphs, and removed regions that lay at the same place.
    Other regions of the present layout are never included, however much they overlap the target.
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


def ever_at(db: Connection, hand: str, line: regions.StoredRegion) -> list[bytes]:
    """Return the images of a line, of its parts, and of labelled regions once at its place."""
    present = {region.image for region in regions.within(db, hand, line.document)}
    query = "SELECT DISTINCT image, outline FROM labels WHERE hand = ? AND document = ?"
    former = [
        image
        for image, packed in db.execute(query, (hand, line.document))
        if image not in present and line.placement and same_ink(line.outline, decode(packed))
    ]
    return [each.image for each in regions.family(db, hand, line) if each.image] + former


def _check_free(db: Connection, hand: str, target: Target) -> None:
    """Refuse to label a glyph inside a labelled word or line: its place there is unknown."""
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


def check_correction(db: Connection, write: Correct, target: Target, text: str) -> None:
    """Refuse a correction that would overwrite a label which its client has not seen."""
    hand, changed = write.hand, lookup.last_change(db, write.hand, target)
    if write.if_seq is not None and changed <= write.if_seq:
        return
    said = lookup.said(db, hand, target)
    if write.seen is None and write.known is None:
        if write.if_seq is None:
            return
    elif not (said and said != text and _is_late(db, write, target, text, said)):
        return
    standing = labels.in_force(db, hand, target.image)
    shown, confirmed = lookup.text(db, hand, target)
    now = said if said and target.word else shown
    raise Refused(
        "conflict",
        f"the label changed at seq {changed}, and the text is now {now!r}; "
        f"look again before you put {text!r} in its place",
        Clash(text, now, confirmed, changed, standing and standing.author),
    )


def _is_late(db: Connection, write: Correct, target: Target, text: str, said: str) -> bool:
    """Tell whether `text` changes a labelled word that the client did not know about.

    Words are compared by their place in the line. The client knew about a word if both hold: its
    label existed at `if_seq` or is listed in `known`, and the text `seen` has it at that place.
    """
    hand, seen = write.hand, write.seen and normalise(write.seen)
    if said == seen and write.known is None:
        return False
    if target.word:
        words = target.word.words
    else:
        read = lookup.present(db, hand, target).words if target.unit == "line" else []
        words = [Span(word.text, word.box) for word in read] or [Span(said, (0, 0, 1, 1))]
    now = lookup.line_spans(db, hand, target, words)
    before = now
    if write.if_seq is not None:
        known = labels.Known(write.if_seq, write.known or ())
        before = lookup.line_spans(db, hand, target, words, known)
    if target.word:
        then, there = (word_edits.within(spans, target.word.box) for spans in (before, now))
        typed = [span.text for span in there if span.is_known]
        is_seen = seen is None or all(f" {each} " in f" {seen} " for each in typed)
        return not is_seen or typed != [span.text for span in then if span.is_known]
    new, shown = (
        word_edits.place(text, words),
        now if seen is None else word_edits.place(seen, words),
    )
    return any(
        span.is_known
        and word_edits.text_at(new, span.box) != span.text
        and {word_edits.text_at(each, span.box) for each in (before, shown)} != {span.text}
        for span in now
    )


def check_own(given: Iterable[labels.Label], sender: str | None) -> None:
    """Refuse if `sender` may only teach, and one of these labels is someone else's."""
    for label in given if sender else ():
        if label.sender != sender:
            raise Refused(
                "forbidden",
                f"that is the work of {label.author or 'someone else'}, and this key may change "
                "only its own; ask them, or someone with a key that may administer",
            )


def check_overwriting(
    db: Connection, hand: str, target: Target, text: str, sender: str | None
) -> None:
    """Refuse a text by which a key that may only teach would change someone else's label.

    Such a key may still repeat other people's labels, and fill in their gaps.
    """
    standing = labels.in_force(db, hand, target.image)
    is_alike = not standing or standing.unit == target.unit
    if not sender or (is_alike and lookup.said(db, hand, target) == text):
        return
    for image in (target.image, *beneath(db, hand, target)):
        theirs = [each for each in labels.history(db, hand, [image]) if each.sender != sender]
        if not (theirs and labels.in_force(db, hand, image)):
            continue
        layers, word = [each.layer for each in theirs], target.word
        if word and image == target.image:
            laid = word_edits.within(word_edits.fold(layers, word.words), word.box)
            # If their label has neither a word nor a gap here, they judged that there is no word.
            if not any(span.text for span in laid):
                check_own(theirs[::-1], sender)
            said = word_edits.spell(laid)
        else:
            said = (
                layers[-1]
                if isinstance(layers[-1], str)
                else word_edits.spell(word_edits.fold(layers))
            )
        is_within = image != target.image and said in text
        if not (is_within or (is_alike and word_edits.fills_gaps(text, said))):
            check_own(theirs[::-1], sender)


def merge_label(
    db: Connection, write: Teach, named: Target, text: str, sender: str | None
) -> Kept | None:
    """Compare a file's text for the target `named` with the labels that it already has.

    Return None if the file's text should become the label. Otherwise return the newer text that
    stays, with `clash` set if the file and a person have both changed it.
    """
    hand, target = write.hand, lookup.in_line(db, write.hand, named)
    said = lookup.said(db, hand, target)
    if said == text:
        if not (target.word or sender):
            labels.share(db, hand, target.image)
        return None
    inks = {named.image, target.image, *beneath(db, hand, target)}
    standing = [label for image in inks if (label := labels.in_force(db, hand, image))]
    if not standing:
        return None
    stays = said or standing[0].text
    history = labels.history(db, hand, inks)
    given = [number for number, label in enumerate(history) if label.text == text]
    if given and any(label.origin != "file" for label in history[given[-1] + 1 :]):
        return Kept(stays, clash=False)
    corrections = [label.text for label in standing if label.origin == "correct"]
    if target.word and corrections:
        corrections = [said] if said else []
    if all(each == write.seen or word_edits.bears_out(text, each) for each in corrections):
        return None
    return Kept(stays, clash=True)
