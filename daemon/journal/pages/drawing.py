"""Draws, redraws, moves and removes the lines of a page, and undoes those changes.

A worker has already cut the new lines from the scan. They are the last block of `found`.
"""

import time
from sqlite3 import Connection

from msgspec.msgpack import encode
from msgspec.structs import replace

from copista.daemon.journal.hands import volume
from copista.daemon.journal.storage import entries, geometry, images
from copista.daemon.journal.storage.entries import Effect, Learn, Step
from copista.daemon.journal.text import (
    labels,
    lookup,
    page_versions,
    precedence,
    regions,
    removals,
    word_edits,
)
from copista.daemon.journal.text.regions import Cutout, CutPage, StoredRegion
from copista.learner.text import GAP
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Discard, Draw, Message, Move, Redraw
from copista.proto.replies import Receipt

ACTIONS = ("draw", "redraw", "move", "discard")


def page_of(db: Connection, write: Draw | Redraw) -> str:
    """Return the id of the document that a write draws on."""
    if isinstance(write, Redraw):
        return _lines(db, write)[0].document
    if (block := regions.find(db, write.hand, write.target)) and block.unit is None:
        return block.document
    query = "SELECT 1 FROM documents WHERE hand = ? AND id = ?"
    if not db.execute(query, (write.hand, write.target)).fetchone():
        raise entries.unknown(write, "document or block", write.target)
    return write.target


def draw(write: Draw, found: CutPage, db: Connection, seq: int) -> Effect:
    """Add one line to a page."""
    hand, document = write.hand, page_of(db, write)
    spare, ((line, *parts),) = _drawn(db, hand, found)
    blocks = [each.id for each in regions.children(db, hand, document)]
    blocks = blocks if write.target == document else [write.target]
    others = [each for block in blocks for each in regions.children(db, hand, block)]
    block, before = blocks[-1] if blocks else spare, write.before
    if before and before not in {each.id for each in others}:
        raise entries.unknown(write, f"line in {write.target!r} with the id", before)
    if write.fit and not before and (legible := [each for each in others if each.placement]):
        block, before = _fit(line, legible, found.turn)
    page_versions.begin_change(db, hand, document, seq)
    regions.insert_line(db, hand, document, [replace(line, parent=block), *parts], before, seq)
    return Effect([], name=line.id, lines=[line.id])


def redraw(
    write: Redraw, found: CutPage | None, sender: str | None, db: Connection, seq: int
) -> Effect:
    """Replace the target lines with new ones, and carry their labels over."""
    hand, old = write.hand, _lines(db, write)
    inks = [target for line in old if (target := lookup.of_region(line))]
    if write.if_seq is not None:
        changed = max((lookup.last_change(db, hand, each) for each in inks), default=0)
        if changed > write.if_seq:
            raise Refused(
                "conflict", "someone has typed in these lines meanwhile; look at them again"
            )
    theirs = _labels_on(db, hand, old)
    precedence.check_own(theirs, sender)
    said = [lookup.said(db, hand, each) or GAP for each in inks]
    texts = _texts(write, word_edits.join(said))
    new = _with_imported(db, hand, inks, _drawn(db, hand, found)[1], found.turn) if found else []

    first, cause = old[0], labels.Label(write.id, b"", "", "line", None, time.time(), sender=sender)
    page_versions.begin_change(db, hand, first.document, seq)
    for line, *parts in new:
        drawn = removals.note_redrawn(db, hand, seq, first.document, line.id)
        regions.insert_line(db, hand, first.document, [line, *parts], first.id, drawn)
    steps = _take_away(db, hand, seq, old, cause)
    carried = {word for text in said for word in text.split()} | {GAP}
    for (line, *_), text in zip(new, texts, strict=True):
        if text:
            assert line.crop
            images.store(db, line.crop.image, line.crop.data, keep=True)
            label = cause._replace(
                image=line.crop.image,
                text=text,
                author=theirs[-1].author if theirs and carried >= {*text.split()} else write.author,
                document=first.document,
                outline=encode(line.outline),
                origin="correct",
            )
            steps += labels.add(db, hand, seq, label, Learn(0))
    return Effect(steps, lines=[line.id for line, *_ in new], replaced=[line.id for line in old])


def discard(write: Discard, db: Connection, seq: int) -> Effect:
    line = _line(db, write, write.target, "document, place or line")
    cause = labels.Label(write.id, b"", "", "line", None, time.time())
    return Effect(_take_away(db, write.hand, seq, [line], cause), replaced=[line.id])


def move(write: Move, db: Connection, seq: int) -> Effect:
    """Move a place in the volume, or a line on its page.

    For a line, the receipt records what follows it now and what followed it before, for `reverse`.
    """
    if volume.find(db, write.hand, write.target):
        volume.move(db, write)
        return Effect([])
    line = _line(db, write, write.target, "place or line")
    previous = regions.follower(db, write.hand, line) or line.parent
    _move(db, seq, write, line, before := write.before or line.parent)
    return Effect([], name=before, previous=previous, lines=[line.id])


def reverse(db: Connection, seq: int, write: Message, done: Receipt, when: float) -> bool:
    """Undo or redo a change of lines, and return whether the page changed.

    `write` is the undo or the redo. `done` is the receipt of the change, and `when` is its time.
    """
    hand, undoing = write.hand, write.type == "undo"
    if done.previous:
        before = done.previous if undoing else done.name
        assert before
        return _move(db, seq, write, _line(db, write, done.lines[0], "line"), before)
    made = done.lines or ([done.name] if done.name else [])
    leaving, returning = (made, done.replaced) if undoing else (done.replaced, made)
    away = removals.removed_lines(db, hand)
    returning = [id for id in returning if away.get(id) == done.id]
    present = [line for id in leaving if (line := regions.find(db, hand, id))]
    if not (returning if made and done.replaced else returning or present):
        return False
    is_newer = (
        label.time > when and label.id != done.id for label in _labels_on(db, hand, present)
    )
    if len(present) < len(leaving) or any(is_newer):
        raise Refused("conflict", "its lines have been labelled or changed since; undo that first")
    for id in returning:
        removals.bring_back(db, hand, seq, id)
    for line in present:
        removals.remove_line(db, hand, seq, line, done.id)
    return True


def _drawn(db: Connection, hand: str, found: CutPage) -> tuple[str, list[list[Cutout]]]:
    """Check the newly cut lines. Return the id of their block, and each line with its parts."""
    last = max(number for number, cutout in enumerate(found.cutouts) if cutout.unit is None)
    block, *cutouts = found.cutouts[last:]
    if len(regions.within(db, hand, found.document)) + len(cutouts) > limits.REGIONS:
        raise Refused("too_large", f"a page may have {limits.REGIONS:,} regions")
    if any(regions.find(db, hand, cutout.id) for cutout in cutouts):
        raise Refused("conflict", "the page already has a line of exactly that shape")
    lines: list[list[Cutout]] = []
    for cutout in cutouts:
        if cutout.unit == "line":
            if not cutout.crop:
                raise Refused("invalid", "the line lies off the page, or holds nothing of it")
            lines.append([])
        lines[-1].append(cutout)
    return block.id, lines


def _fit(line: Cutout, others: list[StoredRegion], turn: int) -> tuple[str, str | None]:
    """Return the block of the nearest line, and the line there that should follow the new one."""
    box = geometry.upright_box(line.outline, turn)
    boxes = {each.id: geometry.upright_box(each.outline, turn) for each in others}
    block = min(others, key=lambda each: geometry.distance(box, boxes[each.id])).parent
    later = (p.id for p in others if p.parent == block and geometry.precedes(box, boxes[p.id]))
    return block, next(later, None)


def _with_imported(
    db: Connection, hand: str, old: list[lookup.Target], new: list[list[Cutout]], turn: int
) -> list[list[Cutout]]:
    """The new lines with the text that the old ones' file gave. Each word goes to the nearest."""
    boxes = [geometry.upright_box(line.outline, turn) for line, *_ in new]
    shares: list[list[str]] = [[] for _ in new]
    for target in old:
        if (line := target.region) and line.placement and line.shape.text:
            words = [(w.text, w.box) for w in lookup.present(db, hand, target).words]
            for text, box in words or [(line.shape.text, (0, 0, *line.placement.size))]:
                there = geometry.upright_box(line.placement.outline(box), turn)
                distances = [geometry.distance(there, each) for each in boxes]
                shares[distances.index(min(distances))].append(text)
    return [
        [replace(line, shape=replace(line.shape, text=" ".join(share) or line.shape.text)), *parts]
        for (line, *parts), share in zip(new, shares, strict=True)
    ]


def _texts(write: Redraw, joined: str) -> list[str]:
    """Return the label of each new line, or "" for none. `joined` is the old lines' label.

    Splitting a labelled line without `texts` is refused, so that no typed text is lost.
    """
    texts = write.texts
    if texts is None:
        if joined != GAP and len(write.lines) > 1:
            raise Refused("invalid", f"the line has the label {joined!r}; share it out as `texts`")
        texts = [joined] * len(write.lines)
    if max(map(len, texts), default=0) > limits.TEXT_CHARACTERS:
        raise Refused("too_large", f"a line may have {limits.TEXT_CHARACTERS:,} characters")
    return [labels.clean(text) if text.replace(GAP, "").strip() else "" for text in texts]


def _take_away(
    db: Connection, hand: str, seq: int, lines: list[StoredRegion], cause: labels.Label
) -> list[Step]:
    """Remove lines, and hide their labels until the write `cause` is undone."""
    gone = [each for line in lines for each in removals.remove_line(db, hand, seq, line, cause.id)]
    present = {region.image for region in regions.within(db, hand, lines[0].document)}
    former = dict.fromkeys(each.image for each in gone if each.image and each.image not in present)
    return labels.cover(db, hand, seq, cause, list(former))


def _move(db: Connection, seq: int, write: Message, line: StoredRegion, before: str) -> bool:
    """Put a line before another, or last in a block. Return whether its place changed."""
    hand, there = write.hand, regions.find(db, write.hand, before)
    if not there or there.document != line.document or there.unit not in (None, "line"):
        raise entries.unknown(write, "line or block on that page with the id", before)
    if before in (line.id, regions.follower(db, hand, line) or line.parent):
        return False
    moved = Cutout(line.id, there.id, "line", replace(line.shape, moved=True))
    page_versions.begin_change(db, hand, line.document, seq)
    regions.insert_line(db, hand, line.document, [moved], there.unit and there.id, line.drawn)
    return True


def _labels_on(db: Connection, hand: str, lines: list[StoredRegion]) -> list[labels.Label]:
    """Return the stacks of labels of those lines and parts that have one in force."""
    inks = [each.image for line in lines for each in regions.family(db, hand, line) if each.image]
    return labels.history(db, hand, [ink for ink in inks if labels.in_force(db, hand, ink)])


def _lines(db: Connection, write: Redraw) -> list[StoredRegion]:
    lines = [_line(db, write, id, "line") for id in dict.fromkeys(write.targets)]
    if len({line.document for line in lines}) > 1:
        raise Refused("invalid", "`targets` must be lines of one page")
    return lines


def _line(db: Connection, write: Message, id: str, kind: str) -> StoredRegion:
    if (line := regions.find(db, write.hand, id)) and line.unit == "line":
        return line
    raise entries.unknown(write, kind, id)
