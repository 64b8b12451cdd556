"""A volume as running text, for Word."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import docx
from docx.shared import RGBColor
from docx.text.paragraph import Paragraph

from copista.clients.formats.marks import HYPHENS, is_divided, untagged
from copista.clients.formats.model import Block
from copista.clients.formats.tree import legal
from copista.clients.formats.volume import Add, VolumePage

GREY = RGBColor(0x6E, 0x6E, 0x6E)
NOTE = "Text in grey is Copista’s reading, which nobody has confirmed. Margins are in italics."


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = legal(title), "", ""
    about.created = about.modified = datetime.now(UTC)
    document.add_heading(legal(title), 0)
    document.add_paragraph().add_run(NOTE).font.color.rgb = GREY

    def add(folio: VolumePage) -> None:
        document.add_heading(legal(folio.stem), 2)
        for block in sorted(folio.page.blocks, key=lambda block: block.kind == "margin"):
            if any(line.text for line in block.rows):
                _fill(document.add_paragraph(), block)

    yield add
    document.save(str(path))


def _fill(paragraph: Paragraph, block: Block) -> None:
    lines = [untagged(line) for line in block.rows if line.text]
    before = ["", *(line.text for line in lines)]
    after = [*(line.text for line in lines[1:]), ""]
    for previous, line, following in zip(before, lines, after, strict=False):
        text = line.text.lstrip(HYPHENS) if is_divided(previous) else line.text
        if following and not is_divided(text):
            text += " "
        elif following and not following[0].isupper():  # As in Pay-Rolls, the hyphen stays.
            text = text[:-1]
        run = paragraph.add_run(legal(text))
        run.italic = block.kind == "margin"
        if line.standing == "unconfirmed":
            run.font.color.rgb = GREY
