"""A volume as running text, for Word."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import docx
from docx.document import Document
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Length, Mm, RGBColor
from docx.text.paragraph import Paragraph
from lxml import etree

from copista.clients.formats.marks import HYPHENS, is_divided, untagged
from copista.clients.formats.model import Block, Table
from copista.clients.formats.tree import legal
from copista.clients.formats.volume import Add, VolumePage
from copista.learner.direction import runs_leftward

BODY_END = b"<w:sectPr"
GREY = RGBColor(0x6E, 0x6E, 0x6E)
PAPER, MARGIN = (Mm(210), Mm(297)), Mm(20)
"""A4."""
PADDING = 3
"""Characters that a column is wider than its longest line."""
LOCALES = {"en": "en-GB", "la": "la-Latn"} | {
    code: f"{code}-{code.upper()}" for code in ("de", "es", "fr", "it", "nl", "pt")
}
"""Word's names for the languages that Copista ships. Text in any other is not proofed."""
NOTE = "Text in grey is Copista’s reading, which nobody has confirmed. Margins are in italics."


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    document = _blank()
    about = document.core_properties
    about.title, about.author, about.comments = legal(title), "", ""
    about.created = about.modified = datetime.now(UTC)
    document.add_heading(legal(title), 0)
    document.add_paragraph().add_run(NOTE).font.color.rgb = GREY

    def add(folio: VolumePage) -> None:
        document.add_heading(legal(folio.stem), 2)
        for part in folio.page.body_first:
            if isinstance(part, Table):
                _add_table(document, part.rows, folio.language)
            elif any(line.text for line in part.rows):
                _fill(document.add_paragraph(), part, folio.language)
        # python-docx would hold the whole volume in memory, so each page moves to a file.
        body = document.element.body
        text.write(etree.tostring(body, encoding="UTF-8").partition(b">")[2].partition(BODY_END)[0])
        del body[:-1]

    with tempfile.TemporaryFile(dir=path.parent) as text:
        yield add
        _save(document, text, path)


def _blank() -> Document:
    """python-docx's template is of Word 2010, on US Letter and in American English."""
    document = docx.Document()
    (section,) = document.sections
    section.page_width, section.page_height = PAPER
    section.left_margin = section.right_margin = MARGIN
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")
    for language in document.styles.element.xpath("w:docDefaults//w:lang"):
        language.getparent().remove(language)
    return document


def _save(document: Document, text: IO[bytes], path: Path) -> None:
    document.save(shell := io.BytesIO())
    text.seek(0)
    with zipfile.ZipFile(shell) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as whole:
        for name in parts.namelist():
            if name != "word/document.xml":
                whole.writestr(name, parts.read(name))
                continue
            start, end, rest = parts.read(name).partition(BODY_END)
            with whole.open(name, "w") as file:
                file.write(start)
                shutil.copyfileobj(text, file)
                file.write(end + rest)


def _add_table(document: Document, rows: list[list[Block]], language: str | None) -> None:
    table = document.add_table(len(rows), len(rows[0]), "Table Grid")
    cells = [row.cells for row in table.rows]
    for k, width in enumerate(_widths(rows)):
        table.columns[k].width = width
        for across in cells:
            across[k].width = width
    for row, blocks in enumerate(rows):
        for column, block in enumerate(blocks):
            if max(block.span) > 1:
                cells[row][column].merge(cells[row + block.span[0] - 1][column + block.span[1] - 1])
            if block.rows:
                _fill(cells[row][column].paragraphs[0], block, language)
    document.add_paragraph()  # Word would join two tables that touch.


def _widths(rows: list[list[Block]]) -> list[Length]:
    """The columns share the page by the lengths of their longest lines."""
    lengths = [
        PADDING + max((len(x.text) // b.span[1] for b in column for x in b.rows), default=0)
        for column in zip(*rows, strict=True)
    ]
    return [Length((PAPER[0] - 2 * MARGIN) * length // sum(lengths)) for length in lengths]


def _fill(paragraph: Paragraph, block: Block, language: str | None) -> None:
    lines = [untagged(line) for line in block.rows if line.text]
    if leftward := runs_leftward(" ".join(line.text for line in lines)):
        paragraph.paragraph_format.element.get_or_add_pPr().append(OxmlElement("w:bidi"))
    before = ["", *(line.text for line in lines)]
    after = [*(line.text for line in lines[1:]), ""]
    for previous, line, following in zip(before, lines, after, strict=False):
        text = line.text.lstrip(HYPHENS) if is_divided(previous) else line.text
        if following and not is_divided(text):
            text += " "
        elif following and not following[0].isupper():  # As in Pay-Rolls, the hyphen stays.
            text = text[:-1]
        run = paragraph.add_run(legal(text))
        run.italic, run.font.rtl = block.kind == "margin", leftward or None
        if line.standing == "unconfirmed":
            run.font.color.rgb = GREY
        if language in LOCALES:
            run.element.get_or_add_rPr().append(
                OxmlElement("w:lang", {qn("w:val"): LOCALES[language]})
            )
        else:
            run.font.no_proof = True
