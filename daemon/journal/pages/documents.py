"""Stores, turns, removes and describes pages.

A worker has already cut the lines from the scan when these functions run. They get its result as a
`CutPage`.
"""

import zlib
from sqlite3 import Connection
from typing import Any

from msgspec.structs import replace

from copista.daemon.journal.hands import owners, surveys, volume
from copista.daemon.journal.pages import drawing, layout_merge
from copista.daemon.journal.reading import requests
from copista.daemon.journal.storage import checksums, entries, images
from copista.daemon.journal.storage.entries import Effect
from copista.daemon.journal.storage.geometry import Shape
from copista.daemon.journal.text import (
    labels,
    lookup,
    machine_text,
    page_versions,
    precedence,
    regions,
    removals,
)
from copista.daemon.journal.text.regions import Cutout, CutPage
from copista.learner.results import Survey
from copista.proto import limits, messages, replies
from copista.proto.errors import Refused
from copista.proto.replies import Kept

Outlines = tuple[int, list[messages.Region]]
"""A page's turn in degrees, and the outlines of its lines."""


def known(db: Connection, hand: str, file: bytes) -> tuple[dict[str, int], str | None]:
    """Return each document's turn, and the id of any whose scan has the digest `file`."""
    query = "SELECT id, ifnull(turn, 0), scan FROM documents WHERE hand = ?"
    rows = db.execute(query, (hand,)).fetchall()
    same = (id for id, _, scan in rows if scan == file)
    return {id: turn for id, turn, _ in rows}, next(same, None)


def store(
    page: messages.Document,
    found: CutPage,
    kept: bool,
    file: bytes,
    scan: bytes | None,
    sender: str | None,
    db: Connection,
    seq: int,
) -> Effect:
    """Store a new page, or update one that the hand has.

    `scan` is the image file, and `file` its digest. `scan` is None if an undamaged copy is stored
    already. `kept` says that the page keeps its present layout, in place of the one `found`. The
    caller has compressed `page.xml`.
    """
    hand, document = where = page.hand, found.document
    query = "SELECT added, xml FROM documents WHERE hand = ? AND id = ?"
    added, xml = db.execute(query, where).fetchone() or (seq, None)
    if added == seq:
        owners.note(db, owners.Thing(hand, "page", document, seq), sender)
    elif not owners.may_replace(db, owners.Thing(hand, "page", document, added), sender):
        # The page is someone else's, so keep its XML and any drawn, moved or removed lines.
        page = replace(page, xml=xml or page.xml, merge=True)
    if page.xml or not kept:
        page_versions.begin_change(db, hand, document, seq)
    query = "UPDATE documents SET ink = ?, xml = ifnull(?, xml) WHERE hand = ? AND id = ?"
    if not db.execute(query, (found.ink, page.xml, *where)).rowcount:
        if kept or not scan:
            raise Refused("busy", "the page was removed as it came in; send it again")
        db.execute(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?, NULL, NULL)",
            (*where, seq, seq, page.source, found.width, found.height, file, page.xml, found.ink),
        )
        db.execute("DELETE FROM discarded WHERE hand = ? AND document = ?", where)
    volume.place(db, seq, page, document)
    if scan:
        images.store_scan(db, file, scan)
        query = "UPDATE documents SET scan = ?1 WHERE hand = ?2 AND id = ?3 AND scan != ?1"
        if db.execute(query, (file, *where)).rowcount:
            images.sweep_scans(db)
    is_guarded, yielded = layout_merge.guard(db, page, sender), []
    if not kept:
        yielded = _lay_out(db, hand, seq, found, is_guarded, merge=page.merge)
        # Any earlier XML describes the old layout, so drop it even if no new one came.
        db.execute("UPDATE documents SET xml = ? WHERE hand = ? AND id = ?", (page.xml, *where))
    present = {region.image for region in regions.within(db, hand, document)}
    labelled = precedence.on_page(db, hand, document) if page.replace else {}
    former = [
        image
        for image in labelled
        if image not in present and labels.in_force(db, hand, image) and not is_guarded(image)
    ]
    return Effect(precedence.clear(db, seq, page, former, sender), name=document, kept=yielded)


def turn(write: messages.Turn, found: CutPage | None, db: Connection, seq: int) -> Effect:
    """Record a page's turn. If its lines were `found` anew, keep the labelled and drawn ones."""
    hand, (xml,) = write.hand, _look_up(db, write, "xml")
    page_versions.begin_change(db, hand, write.target, seq)
    query = "UPDATE documents SET turn = ? WHERE hand = ? AND id = ?"
    db.execute(query, (write.degrees, hand, write.target))
    if found:
        if xml:
            raise Refused(
                "conflict", "this page's lines came from a file, so they cannot be found anew"
            )

        def is_labelled(image: bytes | None) -> bool:
            return bool(image and labels.in_force(db, hand, image))

        _lay_out(db, hand, seq, found, is_labelled, merge=True)
    return Effect([])


def regroup(write: messages.Regroup, db: Connection, seq: int) -> Effect:
    """Put a page's lines into other blocks, as when a table's rule is moved. No line changes."""
    hand, document, (changed,) = write.hand, write.target, _look_up(db, write, "changed")
    held = regions.within(db, hand, document)
    lines = {region.id: region for region in held if region.unit == "line"}
    named = sorted(line for block in write.blocks for line in block.lines)
    if named != sorted(lines) or (write.if_seq is not None and changed > write.if_seq):
        raise Refused("conflict", "the page's lines have changed; look at the page again")
    if len(held) + len(write.blocks) > limits.REGIONS:
        raise Refused("too_large", f"a page may have {limits.REGIONS:,} regions")
    page_versions.begin_change(db, hand, document, seq)
    spare = [region for region in held if region.unit is None]
    for position, block in enumerate(write.blocks):
        shape = Shape(block.polygon, [], block.key, block.kind, block.cell, notes=block.notes)
        same = next((each for each in spare if each.shape == shape), None)
        id = spare.pop(spare.index(same)).id if same else f"block-{seq}-{position}"
        regions.put(db, hand, document, Cutout(id, document, None, shape), position)
        for place, line in enumerate(lines[each] for each in block.lines):
            moved = replace(line.shape, moved=line.shape.moved or line.parent != id)
            regions.put(db, hand, document, Cutout(line.id, id, "line", moved), place)
    regions.drop(db, hand, [block.id for block in spare])
    return Effect([])


def surroundings(
    db: Connection, write: messages.Draw | messages.Redraw | messages.Turn
) -> tuple[str, int, list[messages.Region]]:
    """Return the id, turn and lines of the page that a write changes, for the worker."""
    document = write.target if isinstance(write, messages.Turn) else drawing.page_of(db, write)
    return document, *outlines(db, write.hand, document)


def outlines(db: Connection, hand: str, document: str) -> Outlines:
    (degrees,) = _look_up(db, _about(hand, document), "ifnull(turn, 0)")
    shapes = [each.shape for each in regions.within(db, hand, document) if each.unit == "line"]
    return degrees, [messages.Region(shape.polygon, shape.baseline) for shape in shapes]


def note_survey(
    db: Connection, hand: str, document: str, surveyed: Outlines, survey: Survey
) -> None:
    """Store a page's survey, unless the page's lines changed while it was being made."""
    if outlines(db, hand, document) == surveyed:
        surveys.put(db, hand, document, survey)


def any_unmeasured(db: Connection, hand: str) -> list[str]:
    """Return at most one page whose writing outside its lines must be measured again."""
    query = "SELECT id FROM documents WHERE hand = ? AND measured IS NOT changed LIMIT 1"
    return [id for (id,) in db.execute(query, (hand,))]


def extents(db: Connection, hand: str, document: str) -> tuple[int, list[list[messages.Point]]]:
    """Return the entry that last changed a page, and the polygons of its lines."""
    (changed,) = _look_up(db, _about(hand, document), "changed")
    held = regions.within(db, hand, document)
    return changed, [each.outline for each in held if each.unit == "line" and each.placement]


def note_uncovered(
    db: Connection, hand: str, document: str, changed: int | None, share: float | None
) -> None:
    """Store the share of a page's writing that lies in no line.

    `changed` is the version of the page that was measured, or None for the present one.
    """
    db.execute(
        "UPDATE documents SET uncovered = ?, measured = ifnull(?, changed)"
        " WHERE hand = ? AND id = ?",
        (share, changed, hand, document),
    )


def discard(write: messages.Discard, db: Connection, seq: int) -> Effect:
    """Remove a line, or a place in the volume. A document goes with its last place."""
    hand = write.hand
    if not volume.find(db, hand, write.target):
        return drawing.discard(write, db, seq)
    if document := volume.remove(db, hand, write.target):
        page_versions.remove(db, hand, document, seq)
        images.sweep_scans(db)
    return Effect([])


def layout(db: Connection, asked: messages.Layout) -> replies.Layout:
    changed, xml = _look_up(db, asked, "changed, xml")
    return replace(
        describe(db, asked.hand, asked.target, changed), xml=xml and zlib.decompress(xml)
    )


def scan(db: Connection, asked: messages.Scan) -> replies.Chunk:
    (row,) = _look_up(db, asked, "(SELECT rowid FROM scans WHERE digest = scan)")
    with db.blobopen("scans", "data", row, readonly=True) as blob:
        blob.seek(min(asked.offset, len(blob)))
        return replies.Chunk(blob.read(limits.CHUNK_BYTES), len(blob))


def describe(db: Connection, hand: str, document: str, seq: int) -> replies.Layout:
    """Return a page's blocks and regions with their present text, but not its XML."""
    degrees, width, height = _look_up(db, _about(hand, document), "turn, width, height")
    source, name = volume.caption(db, hand, document)
    blocks = [
        replies.Block(
            block.id,
            block.shape.key,
            block.shape.kind,
            block.shape.polygon,
            _regions(db, hand, block.id),
            block.shape.cell,
            block.shape.notes,
        )
        for block in regions.children(db, hand, document)
    ]
    return replies.Layout(
        document=document,
        seq=seq,
        source=source,
        name=name,
        turn=degrees,
        width=width,
        height=height,
        blocks=blocks,
    )


def _regions(
    db: Connection, hand: str, parent: str, changed: int | None = None
) -> list[replies.Region]:
    """Describe the children of `parent`. Words and glyphs inherit their line's `changed`."""
    described = []
    for region in regions.children(db, hand, parent):
        result, standing, since = machine_text.UNREAD, None, changed
        if target := lookup.of_region(region):
            standing = labels.in_force(db, hand, target.image)
            since = lookup.last_change(db, hand, target) if changed is None else changed
            result = lookup.present(db, hand, target)
            result = requests.placed(db, hand, target, result, None, free=False)
        described.append(
            replies.Region(
                id=region.id,
                key=region.shape.key,
                polygon=region.shape.polygon,
                baseline=region.shape.baseline,
                legible=target is not None,
                text=result.text,
                confidence=result.confidence,
                confirmed=result.confirmed,
                words=result.words,
                parts=_regions(db, hand, region.id, since),
                label=standing and standing.text,
                author=standing and standing.author,
                set_aside=standing and labels.load(db, standing.key).set_aside,
                changed=since or 0,
                imported=region.shape.text,
            )
        )
    return described


def _about(hand: str, document: str) -> messages.Layout:
    return messages.Layout(document, v=messages.VERSION, id=document, hand=hand)


def _look_up(
    db: Connection,
    asked: messages.Layout | messages.Scan | messages.Turn | messages.Regroup,
    columns: str,
) -> Any:
    checksums.verify(db, "documents", "hand = ? AND id = ?", asked.hand, asked.target)
    query = f"SELECT {columns} FROM documents WHERE hand = ? AND id = ?"
    if row := db.execute(query, (asked.hand, asked.target)).fetchone():
        return row
    raise entries.unknown(asked, "document", asked.target)


def _lay_out(
    db: Connection,
    hand: str,
    seq: int,
    found: CutPage,
    is_guarded: layout_merge.Guard,
    *,
    merge: bool,
) -> list[Kept]:
    """Give a page a new layout, and return the lines of it that gave way to people's work.

    A labelled line that is dropped with no successor is saved, so that a restore can bring it back.
    """
    document = found.document
    page_versions.begin_change(db, hand, document, seq)
    cutouts, yielded = layout_merge.merge_layout(db, hand, found, is_guarded, merge=merge)
    ids = {cutout.id for cutout in cutouts}
    gone = [region for region in regions.within(db, hand, document) if region.id not in ids]
    for line in gone:
        labelled = line.unit == "line" and line.image and labels.in_force(db, hand, line.image)
        if labelled and not layout_merge.is_replaced(line, cutouts):
            removals.keep_line(db, hand, line, cause=None)
    for position, cutout in enumerate(cutouts):
        regions.put(db, hand, document, cutout, position)
    regions.drop(db, hand, [region.id for region in gone])
    if found.survey:
        surveys.put(db, hand, document, found.survey)
        if ids == {cutout.id for cutout in found.cutouts}:
            note_uncovered(db, hand, document, seq, found.uncovered)
    else:
        surveys.drop(db, hand, document)
    return yielded
