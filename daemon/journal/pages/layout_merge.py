"""Merges a layout from a file with the lines that people have changed since.

Suppose that a page is taught from XML, a person resizes a line at the desk, and the same XML is
taught again. The person's line then stays, and the file's line at that place is left out.
"""

from collections.abc import Callable
from sqlite3 import Connection

from msgspec.structs import replace

from copista.daemon.journal.storage.geometry import same_ink
from copista.daemon.journal.text import labels, lookup, regions, removals
from copista.daemon.journal.text.regions import Cutout, CutPage, StoredRegion
from copista.learner.text import GAP
from copista.proto.messages import Document
from copista.proto.replies import Kept

Guard = Callable[[bytes | None], bool]
"""A function that tells whether an image has a label that a new layout must not remove."""


def guard(db: Connection, page: Document, sender: str | None) -> Guard:
    """Protect corrections in a merge, and other people's labels from a key that only teaches."""

    def is_guarded(image: bytes | None) -> bool:
        if not (image and (standing := labels.in_force(db, page.hand, image))):
            return False
        if sender and any(each.sender != sender for each in labels.history(db, page.hand, [image])):
            return True
        return page.merge and standing.origin == "correct"

    return is_guarded


def merge_layout(
    db: Connection, hand: str, found: CutPage, is_guarded: Guard, *, merge: bool
) -> tuple[list[Cutout], list[Kept]]:
    """Return the page's new regions, and the sent lines that were left out for newer work.

    A stored line that the new layout lacks stays if `is_guarded` protects it. With `merge`, drawn
    lines stay too, moved lines keep their places, and removed lines are not added again.
    """
    document, sent = found.document, found.cutouts
    lines = [cutout for cutout in sent if cutout.unit == "line"]
    held = {region.id: region for region in regions.within(db, hand, document)}
    removed = removals.discarded(db, hand, document) if merge else set()
    yielded = {cutout.id: Kept("", clash=False) for cutout in lines if cutout.id in removed}
    order, ids = list(sent), {cutout.id for cutout in sent}
    keys = {cutout.shape.key for cutout in lines}

    previous: dict[str, str] = {}  # For each block, the last line so far that stays on the page.
    for line in (region for region in held.values() if region.unit == "line"):
        whole = regions.family(db, hand, line)
        lost = [region for region in whole if region.id not in ids]
        if not lost:
            if merge and (line.shape.moved or line.drawn):
                order = _keep_place(order, line, previous.get(line.parent), held[line.parent])
            previous[line.parent] = line.id
            continue
        if not (
            any(is_guarded(r.image) for r in lost) or (merge and line.drawn and lost[0] is line)
        ):
            continue
        cutouts = [Cutout(each.id, each.parent, each.unit, each.shape) for each in whole]
        if line.id in ids:  # Only its parts differ.
            order = _without(order, {cutout.id for cutout in order if cutout.parent == line.id})
            order += cutouts[1:]
        else:
            rivals = [p for p in lines if p.id not in held and _share_ink(line, p)]
            rivals = [cutout for cutout in rivals if cutout.id not in removed]
            target = lookup.of_region(line)
            said = (target and lookup.said(db, hand, target)) or ""
            yielded |= {cutout.id: Kept(said, clash=bool(said.strip(GAP))) for cutout in rivals}
            if rivals or line.shape.key in keys:
                key = rivals[0].shape.key if rivals else None
                cutouts[0] = replace(cutouts[0], shape=replace(line.shape, key=key))
            after = rivals[0].id if rivals else previous.get(line.parent, line.parent)
            order = _insert(order, cutouts, after, held[line.parent])
        previous[line.parent] = line.id
    kept = [replace(yielded[p.id], line=n) for n, p in enumerate(lines) if p.id in yielded]
    return _without(order, set(yielded)), kept


def is_replaced(line: StoredRegion, cutouts: list[Cutout]) -> bool:
    """Tell whether a line of the new layout covers the same ink as a stored line."""
    return any(_share_ink(line, cutout) for cutout in cutouts if cutout.unit == "line")


def _share_ink(line: StoredRegion, cutout: Cutout) -> bool:
    return bool(line.placement and cutout.crop) and same_ink(line.outline, cutout.outline)


def _keep_place(
    order: list[Cutout], line: StoredRegion, after: str | None, block: StoredRegion
) -> list[Cutout]:
    """Move a line in `order` to where a person put it, together with its words and glyphs."""
    others = _without(order, {line.id})
    kept = {cutout.id for cutout in others}
    first, *parts = (cutout for cutout in order if cutout.id not in kept)
    first = replace(first, parent=block.id, shape=replace(first.shape, moved=line.shape.moved))
    return _insert(others, [first, *parts], after or block.id, block)


def _insert(
    order: list[Cutout], cutouts: list[Cutout], after: str, block: StoredRegion
) -> list[Cutout]:
    """Insert a line with its parts after the line `after`, or first in the block `after`.

    If `order` has neither, the line's old `block` is added at the end to hold it.
    """
    for place, cutout in enumerate(order, 1):
        if cutout.id == after:
            line = replace(cutouts[0], parent=cutout.parent if cutout.unit else cutout.id)
            return [*order[:place], line, *cutouts[1:], *order[place:]]
    return [*order, Cutout(block.id, block.parent, None, block.shape), *cutouts]


def _without(order: list[Cutout], ids: set[str]) -> list[Cutout]:
    """Return `order` without the regions `ids` and their descendants."""
    for cutout in order:
        if cutout.parent in ids:
            ids.add(cutout.id)
    return [cutout for cutout in order if cutout.id not in ids]
