"""Writing ALTO: a new file in version 4.2, or text into a given one of any version."""

from lxml import etree

from copista.clients.formats.alto_reader import BOX, ROW
from copista.clients.formats.model import Block, Line, Points, Size, Word, bounds, rectangle
from copista.clients.formats.provenance import FROM, MARK, mark
from copista.clients.formats.tree import Element, add, children, legal
from copista.clients.formats.xml_writer import Writer, enclosing

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
ZONES = {"body": "MainZone", "margin": "MarginTextZone"}
"""SegmOnto's names, which eScriptorium's users know."""
ABOUT_TEXT = ("WC", "CC", "CS", "SUBS_TYPE", "SUBS_CONTENT")


def blank_alto(image: str, size: Size) -> Element:
    root = etree.Element(f"{{{NAMESPACE}}}alto", nsmap={None: NAMESPACE})
    root.set(
        "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation",
        f"{NAMESPACE} http://www.loc.gov/standards/alto/v4/alto-4-2.xsd",
    )
    description = add(root, "Description")
    add(description, "MeasurementUnit").text = "pixel"
    add(add(description, "sourceImageInformation"), "fileName").text = legal(image)
    tags = add(root, "Tags")
    for zone in ZONES.values():
        add(tags, "OtherTag", ID=zone, LABEL=zone)
    page = add(add(root, "Layout"), "Page", ID="page", PHYSICAL_IMG_NR="1")
    page.attrib.update({"WIDTH": str(size[0]), "HEIGHT": str(size[1])})
    return root


class AltoWriter(Writer):
    @property
    def _has_shapes(self) -> bool:
        """Whether lines may have a polygon and points for a baseline, as from version 4.2 on."""
        declared = " ".join(self.document.root.attrib.values())
        older = any(version in declared for version in ("alto-4-0", "alto-4-1"))
        return NAMESPACE in self.document.root.tag and not older

    def add_block(self, block: Block) -> Element:
        sheet = self.document.sheet
        space = sheet.find("{*}PrintSpace")
        if space is None:
            space = add(sheet, "PrintSpace", **self._box(rectangle(0, 0, *self.frame.size)))
        polygon = block.polygon or enclosing(block.lines)
        key = self.document.ids.new(block.id or "block")
        element = add(space, "TextBlock", ID=key, **self._box(polygon))
        if self.document.root.find(f"{{*}}Tags/*[@ID='{ZONES[block.kind]}']") is not None:
            element.set("TAGREFS", ZONES[block.kind])
        if block.cell and (tags := self.document.root.find("{*}Tags")) is not None:
            row, column = (index + 1 for index in block.cell)
            cell = add(tags, "OtherTag", ID=self.document.ids.new(f"cell_{row}_{column}"))
            span = ", span {} by {}".format(*block.span) if max(block.span) > 1 else ""
            cell.set("LABEL", "TableZone")
            cell.set("DESCRIPTION", f"row {row}, column {column}{span}")
            element.set("TAGREFS", cell.get("ID"))
        self._shape(element, polygon)
        # ALTO has text only in lines, and eScriptorium takes no line that has no place.
        (x0, y0, x1, y1), rows = bounds(polygon), block.text.splitlines()
        for number, text in enumerate(rows):
            top, foot = (y0 + (y1 - y0) * n // len(rows) for n in (number, number + 1))
            row = self._new_line(element, self.document.ids.new(ROW))
            self._set_shape(row, self._outlined(Line(polygon=rectangle(x0, top, x1, foot))))
            add(row, "String", CONTENT=text)
        return element

    def _word_elements(self, line: Element) -> list[Element]:
        strings = children(line, "String")
        return strings if len(strings) > 1 else []  # A lone one stands for the whole line.

    def _new_line(self, parent: Element, key: str) -> Element:
        return add(parent, "TextLine", ID=key)

    def _set_shape(self, element: Element, line: Line) -> None:
        element.attrib.update(self._box(line.polygon))
        baseline = self._points(line.baseline)
        element.set("BASELINE", baseline if self._has_shapes else baseline.split()[1])
        for old in children(element, "Shape"):
            element.remove(old)
        if self._has_shapes:
            self._shape(element, line.polygon)

    def finish(self) -> None:
        """A reading order that lists lines must list those that are left, as they now stand."""
        root = self.document.root
        ranks = {
            key: rank for rank, key in enumerate(root.xpath("//*[local-name()='TextLine']/@ID"))
        }
        former = {line.id for line in self.document.page.lines}
        if [line.id for line in self.document.page.lines] == list(ranks):
            return
        for group in root.findall("{*}ReadingOrder//{*}OrderedGroup"):
            listed = [each for each in children(group, "ElementRef") if each.get("REF") in former]
            for each in listed:
                group.remove(each)
            group.extend(
                sorted(
                    (x for x in listed if x.get("REF") in ranks), key=lambda x: ranks[x.get("REF")]
                )
            )

    def _fill(self, element: Element, line: Line, given: dict[str, Element]) -> None:
        strings = children(element, "String")
        lone = dict(strings[0].attrib) if len(strings) == 1 else {}
        for old in children(element, "String", "SP", "HYP"):
            element.remove(old)
        element.attrib.pop("CS", None)
        if line.standing == "confirmed":
            element.set("CS", "true")
        whole = Word(polygon=line.polygon, text=line.text, confidence=line.confidence)
        # Readers part the strings of a line that has no SP, so words that all touch are one.
        touching = len(line.words) > 1 and " " not in line.text and not given
        words, position = (whole,) if touching or not line.words else line.words, 0
        for index, word in enumerate(words):
            position = line.text.find(word.text, position) + len(word.text)
            if word.id in given:
                string = given[word.id]
                element.append(string)
                for stale in children(string, "ALTERNATIVE", "Glyph"):
                    string.remove(stale)
            else:
                string = add(element, "String", **(lone if index == 0 else {}))
                string.attrib.update(self._box(word.polygon or line.polygon))
                string.set("ID", string.get("ID") or self._id(word, line, "word"))
                self._glyphs(string, word, line)
            _set_text(string, word)
            if index < len(words) - 1 and (given or line.text[position : position + 1].isspace()):
                self._space(element, word)
        marks = [FROM + line.basis] if line.basis else []
        ids = " ".join(element.xpath(".//@ID"))
        if line.standing == "unconfirmed" and mark(line.text) not in MARK.findall(ids):
            marks.append(mark(line.text))
        if marks:  # Only this attribute is free in every version, and means nothing to any tool.
            add(string, "ALTERNATIVE", ("Glyph",), PURPOSE=" ".join(marks))

    def _space(self, line: Element, after: Word) -> Element:
        _, top, right, _ = bounds(self.frame.to_file(after.polygon))
        return add(line, "SP", HPOS=str(right), VPOS=str(top), WIDTH="0")

    def _glyphs(self, string: Element, word: Word, line: Line) -> None:
        # The schema allows a glyph one code point.
        if self._has_shapes and all(len(legal(glyph.text)) == 1 for glyph in word.glyphs):
            for glyph in word.glyphs:
                key = self._id(glyph, line, "glyph")
                sign = add(string, "Glyph", ID=key, CONTENT=glyph.text, **self._box(glyph.polygon))
                if glyph.confidence is not None:
                    sign.set("GC", f"{glyph.confidence:.4f}")

    def _box(self, polygon: Points) -> dict[str, str]:
        x0, y0, x1, y1 = bounds(self.frame.to_file(polygon))
        return dict(zip(BOX, map(str, (x0, y0, x1 - x0, y1 - y0)), strict=True))

    def _shape(self, element: Element, polygon: Points) -> None:
        if polygon:
            add(add(element, "Shape", ("String", "SP")), "Polygon", POINTS=self._points(polygon))

    def _points(self, points: Points) -> str:
        return " ".join(f"{x} {y}" for x, y in self.frame.to_file(points))


def _set_text(string: Element, word: Word) -> None:
    for key in ABOUT_TEXT:
        string.attrib.pop(key, None)
    string.set("CONTENT", legal(word.text))
    if word.checked:
        string.set("CS", "true")
    if word.confidence is not None:
        string.set("WC", f"{word.confidence:.4f}")
