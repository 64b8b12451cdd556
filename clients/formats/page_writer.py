"""Writing PAGE: a new file in the 2019 schema, or text into a given one."""

import re
from datetime import UTC, datetime

from lxml import etree

from copista.clients.formats.model import (
    Block,
    Ink,
    Line,
    Points,
    Size,
    Table,
    Tag,
    bounds,
    rectangle,
)
from copista.clients.formats.page_reader import CHECKED, PageDocument, main_text, text_of
from copista.clients.formats.provenance import FROM, mark
from copista.clients.formats.tree import Element, add, children, legal
from copista.clients.formats.xml_writer import Writer, enclosing

SCHEMAS = "http://schema.primaresearch.org/PAGE/gts/pagecontent/"
VERSION = "2019-07-15"
SPANS = ("rowSpan", "colSpan")
AFTER_TEXT = ("TextStyle", "UserDefined", "Labels")
AFTER_PARTS = ("TextEquiv", *AFTER_TEXT)
AFTER_SHAPE = ("Word", *AFTER_PARTS)
ORDER = re.compile(r"(?<![\w-])readingOrder\s*\{[^{}]*\}\s*")
# Tags with an offset point into the text, so they go when it does.
STALE_TAGS = re.compile(r"(?<![\w-])(?:copista\s*\{|[\w-]++\s*\{(?=[^{}]*\boffset:))[^{}]*\}\s*")


def blank_page(image: str, size: Size, version: str) -> Element:
    namespace = SCHEMAS + (version or VERSION)
    root = etree.Element(f"{{{namespace}}}PcGts", nsmap={None: namespace})
    root.set(
        "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation",
        f"{namespace} {namespace}/pagecontent.xsd",
    )
    metadata = add(root, "Metadata")
    add(metadata, "Creator").text = "Copista"
    # The schema demands dates. A fixed one makes the same reading give the same bytes.
    for tag in ("Created", "LastChange"):
        add(metadata, tag).text = datetime.fromtimestamp(0, UTC).isoformat()
    add(root, "Page", imageFilename=legal(image), imageWidth=str(size[0]), imageHeight=str(size[1]))
    return root


class PageWriter(Writer):
    document: PageDocument

    def __init__(self, document: PageDocument) -> None:
        super().__init__(document)
        self._order: Element | None = None
        # A region's text that repeats its lines' must go on doing so.
        self._repeating = {
            region: _lines_text(region)
            for region in (document.elements[block.id] for block in document.page.blocks)
            if main_text(region) is not None
            and text_of(region)[0].split() in ([], _lines_text(region).split())
        }

    def add_block(self, block: Block) -> Element:
        return self._text_region(self.document.sheet, block)

    def add_table(self, table: Table) -> list[Element]:
        """Cells stand beside their table, since kraken reads no region that lies in another.

        The schemas before 2019 have no cells, so there the `custom` attribute says what they are.
        """
        ends = ((r + cell.span[0], c + cell.span[1]) for (r, c), cell in table.cells.items())
        sheet, (rows, columns) = self.document.sheet, map(max, zip(*ends, strict=True))
        self._start_order()
        key = self.document.ids.new("table")
        region = add(sheet, "TableRegion", id=key, rows=str(rows), columns=str(columns))
        outlines = (Ink(polygon=c.polygon or enclosing(c.lines)) for c in table.cells.values())
        self._points(region, "Coords", enclosing(outlines))
        has_cells, elements = VERSION in sheet.tag, []
        for (row, column), block in table.cells.items():
            elements.append(cell := self._text_region(sheet, block))
            spans = {key: str(n) for key, n in zip(SPANS, block.span, strict=True) if n > 1}
            if block.notes:
                notes = " ".join(f"{note}:true;" for note in block.notes)
                cell.set("custom", f"{cell.get('custom')} copista {{{notes}}}")
            if has_cells:
                roles = add(cell, "Roles", AFTER_PARTS)
                add(roles, "TableCellRole", rowIndex=str(row), columnIndex=str(column), **spans)
            else:
                place = " ".join(f"{k}:{v};" for k, v in dict(row=row, col=column, **spans).items())
                cell.set("custom", f"{cell.get('custom')} tableCell {{{place}}}")
        return elements

    def _start_order(self) -> None:
        if not len(sheet := self.document.sheet):
            order = add(sheet, "ReadingOrder")
            self._order = add(order, "OrderedGroup", id=self.document.ids.new("reading_order"))

    def _text_region(self, parent: Element, block: Block) -> Element:
        self._start_order()
        key = self.document.ids.new(block.id or "block")
        kind = "marginalia" if block.kind == "margin" else "paragraph"
        region = add(parent, "TextRegion", id=key, type=kind, custom=f"structure {{type:{kind};}}")
        if self._order is not None:
            _set_order(region, index := len(self._order))
            add(self._order, "RegionRefIndexed", index=str(index), regionRef=key)
        self._points(region, "Coords", block.polygon or enclosing(block.lines))
        if block.text:
            _set_text(region, Ink(text=block.text))
        return region

    def finish(self) -> None:
        for region, before in self._repeating.items():
            if (text := _lines_text(region)) != before:
                _set_text(region, Ink(text=text))

    def _word_elements(self, line: Element) -> list[Element]:
        return children(line, "Word")

    def _new_line(self, parent: Element, key: str) -> Element:
        return add(parent, "TextLine", AFTER_PARTS, id=key)

    def _set_shape(self, element: Element, line: Line) -> None:
        for old in children(element, "Coords", "Baseline"):
            element.remove(old)
        self._points(element, "Coords", line.polygon, AFTER_SHAPE)
        self._points(element, "Baseline", line.baseline, AFTER_SHAPE)

    def _reordered(self, block: Element) -> None:
        """Transkribus sorts lines by their position unless each has a `readingOrder`."""
        for index, line in enumerate(children(block, "TextLine")):
            _set_order(line, index)
            if line.get("index"):
                line.set("index", str(index))

    def _fill(self, element: Element, line: Line, given: dict[str, Element]) -> None:
        for old in children(element, "Word"):
            if old.get("id") not in given:
                element.remove(old)
        for word in line.words:
            if word.id in given:
                part = given[word.id]
                for stale in part.findall("{*}Glyph/{*}TextEquiv"):
                    stale.getparent().remove(stale)
            else:
                part = add(element, "Word", AFTER_PARTS, id=self._id(word, line, "word"))
                self._points(part, "Coords", word.polygon or line.polygon)
                for glyph in word.glyphs:
                    sign = add(part, "Glyph", id=self._id(glyph, line, "glyph"))
                    self._points(sign, "Coords", glyph.polygon or word.polygon)
                    _set_text(sign, glyph)
            _set_text(part, word)
            _set_tags(part, CHECKED if word.checked else "")
        _set_text(element, line)
        tags = [_custom(tag, line.text) for tag in line.tags]
        if line.standing == "unconfirmed":
            tags.append(f"copista {{wrote:{mark(line.text)};}}")
            # Whoever vouched for the page has not seen this text.
            for note in self.document.confirmations:
                note.set("status", "IN_PROGRESS")
        elif line.standing == "confirmed":
            tags.append(CHECKED)
        if line.basis:
            tags.append(f"copista {{basis:{FROM}{line.basis};}}")
        _set_tags(element, " ".join(tags))

    def _points(
        self, parent: Element, tag: str, points: Points, before: tuple[str, ...] = ()
    ) -> None:
        shown = self.frame.to_file(points if len(points) > 1 else rectangle(*bounds(points)))
        add(parent, tag, before, points=" ".join(f"{x},{y}" for x, y in shown))


def _lines_text(region: Element) -> str:
    return "\n".join(text_of(line)[0] for line in children(region, "TextLine"))


def _custom(tag: Tag, text: str) -> str:
    start, end = (len(text[:index].encode("utf-16-le")) // 2 for index in (tag.start, tag.end))
    return f"{tag.name} {{{f'offset:{start}; length:{end - start}; {tag.details}'.strip()}}}"


def _set_order(element: Element, index: int) -> None:
    others = ORDER.sub("", element.get("custom", ""))
    element.set("custom", f"readingOrder {{index:{index};}} {others}".strip())


def _set_tags(element: Element, tag: str) -> None:
    custom = f"{STALE_TAGS.sub('', element.get('custom', '')).strip()} {tag}".strip()
    if custom or element.get("custom"):
        element.set("custom", custom)


def _set_text(element: Element, ink: Ink) -> None:
    main = main_text(element)
    if main is None:
        main = add(element, "TextEquiv", AFTER_TEXT)
    for old in children(main, "PlainText", "Unicode"):
        main.remove(old)
    add(main, "Unicode").text = legal(ink.text)
    main.attrib.pop("conf", None)
    if ink.confidence is not None:
        main.set(
            "conf", f"{min(max(ink.confidence, 1e-4), 1 - 1e-4):.4f}"
        )  # Transkribus bars 0 and 1.
