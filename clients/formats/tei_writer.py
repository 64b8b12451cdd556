"""A volume as TEI P5: a facsimile with zones, and the text line by line."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import quote

from lxml import etree
from lxml.builder import E

from copista.clients.formats.marks import is_divided, passages, untagged
from copista.clients.formats.model import COVERED, Block, Line, Points, Table, with_tables
from copista.clients.formats.tree import Element, legal
from copista.clients.formats.volume import Add, VolumePage

ID = "{http://www.w3.org/XML/1998/namespace}id"
START = b'<?xml version="1.0" encoding="UTF-8"?>\n<TEI xmlns="http://www.tei-c.org/ns/1.0">\n'
NOTE = (
    "Each seg of the type unconfirmed is a line with text that Copista read and nobody has "
    "confirmed; its cert is Copista's confidence. People typed or confirmed all other text."
)


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    numbers = count(1)
    # The text comes after the facsimile, so it waits in a file of its own.
    with path.open("wb") as file, tempfile.TemporaryFile(dir=path.parent) as body:

        def add(folio: VolumePage) -> None:
            surface, parts = _page(folio, f"p{next(numbers)}")
            file.write(_bytes(surface))
            body.writelines(map(_bytes, parts))

        file.write(START + _bytes(_header(legal(title))) + b"<facsimile>\n")
        yield add
        file.write(b"</facsimile>\n<text><body><div>\n")
        body.seek(0)
        shutil.copyfileobj(body, file)
        file.write(b"</div></body></text>\n</TEI>\n")


def _header(title: str) -> Element:
    reader = E.respStmt({ID: "copista"}, E.resp("Automatic transcription"), E.name("Copista"))
    header = E.teiHeader(
        E.fileDesc(
            E.titleStmt(E.title(title), reader),
            E.publicationStmt(E.p("Unpublished.")),
            E.sourceDesc(E.p("The scans that the facsimile names.")),
        ),
        E.encodingDesc(E.editorialDecl(E.p(NOTE))),
    )
    etree.indent(header)
    return header


def _page(folio: VolumePage, key: str) -> tuple[Element, list[Element]]:
    """A page's surface, and its part of the text."""
    width, height = map(str, folio.page.size)
    name, url = legal(folio.stem), quote(legal(folio.image_name))
    surface = E.surface({ID: key}, n=name, ulx="0", uly="0", lrx=width, lry=height)
    surface.append(E.graphic(url=url, width=f"{width}px", height=f"{height}px"))
    parts, numbers = [E.pb(n=name, facs=f"#{key}")], count(1)

    def zone(parent: Element, type: str, id: str, polygon: Points) -> tuple[Element, str]:
        own = f"{key}_{next(numbers)}"
        shape = {"points": " ".join(f"{x},{y}" for x, y in polygon)} if len(polygon) > 2 else {}
        parent.append(element := E.zone({ID: own}, {"n": id} if id else {}, shape, type=type))
        return element, f"#{own}"

    def filled(tag: str, block: Block, **attributes: str) -> Element:
        region, link = zone(surface, block.kind, block.id, block.polygon)
        content, divided = list[Element | str](), False
        for line in block.rows:
            start = E.lb({"break": "no"} if divided else {})
            if line.id:
                start.set("n", line.id)
                start.set("facs", zone(region, "line", line.id, line.polygon)[1])
            content += ["" if divided else "\n", start, *_content(line)]
            divided = is_divided(line.text)
        return E(tag, *content, facs=link, **attributes)

    def cell(block: Block) -> Element:
        spans = {key: str(n) for key, n in zip(("rows", "cols"), block.span, strict=True) if n > 1}
        return filled("cell", block, **spans) if block.rows else E.cell(spans)

    for part in with_tables(folio.page.blocks):
        if isinstance(part, Table):
            rows = ([cell(each) for each in row if each is not COVERED] for row in part.rows)
            parts.append(E.table(*(E.row(*cells) for cells in rows)))
        else:
            parts.append(filled("ab", part, type=part.kind))
    etree.indent(surface)
    return surface, parts


def _content(line: Line) -> list[Element | str]:
    content = [
        E.gap(reason="illegible") if kind == "gap" else E(kind, text) if kind else text
        for kind, text in passages(legal(untagged(line).text))
    ]
    if line.standing != "unconfirmed":
        return content
    certainty = {} if line.confidence is None else {"cert": f"{line.confidence:.2f}"}
    return [E.seg(certainty, *content, type="unconfirmed", resp="#copista")]


def _bytes(element: Element) -> bytes:
    return bytes(etree.tostring(element, encoding="UTF-8")) + b"\n"
