import os
from pathlib import Path

import pytest
from PIL import Image

from copista.clients.formats.model import Block, Line, Page, Word, rectangle
from copista.clients.inputs.finding import find_pages

PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">
<Metadata>{metadata}</Metadata>
<Page imageFilename="{image}" imageWidth="400" imageHeight="200">{body}</Page></PcGts>"""


@pytest.fixture
def page_xml():
    def write(body="", image="p.png", metadata=""):
        return PAGE.format(body=body, image=image, metadata=metadata)

    return write


@pytest.fixture
def source_of(tmp_path):
    """The source of a 400×200 scan with some XML beside it."""

    def find(xml=None, size=(400, 200)):
        Image.new("L", size, 255).save(tmp_path / "p.png")
        if xml is not None:
            (tmp_path / "p.xml").write_bytes(xml if isinstance(xml, bytes) else xml.encode())
        (source,) = find_pages([tmp_path])
        return source

    return find


@pytest.fixture
def reading():
    def line(y, first, second):
        words = (
            Word(polygon=rectangle(10, y, 90, y + 30), text=first, confidence=0.5),
            Word(polygon=rectangle(110, y, 190, y + 30), text=second, confidence=0.75),
        )
        polygon = rectangle(10, y, 190, y + 30)
        return Line(
            polygon=polygon,
            text=f"{first} {second}",
            confidence=0.4,
            words=words,
            standing="unconfirmed",
        )

    return Page((400, 200), (Block(lines=(line(10, "en", "un"), line(60, "lugar", "<&>"))),))


@pytest.fixture
def register():
    """A heading and two tables, as on a spread."""

    def block(cell, *texts):
        x, y = (100 * cell[1], 50 * cell[0] + 50) if cell else (0, 0)
        shapes = (rectangle(x, y + 20 * n, x + 90, y + 20 * n + 18) for n in range(len(texts)))
        lines = (
            Line(polygon=shape, text=text, standing="unconfirmed")
            for shape, text in zip(shapes, texts, strict=True)
        )
        return Block(lines=tuple(lines), cell=cell)

    cells = [((0, 0), "12"), ((0, 2), "Jean", "Petit"), ((1, 1), "Vente"), ((0, 0), "13")]
    return Page((400, 200), (block(None, "Mars"), *(block(*each) for each in cells)))


@pytest.fixture(scope="session")
def xml_formats():
    if "COPISTA_CORPORA" not in os.environ:
        pytest.skip("COPISTA_CORPORA is not set")
    return Path(os.environ["COPISTA_CORPORA"]) / "xml-formats"


@pytest.fixture(scope="session")
def cases(xml_formats):
    if not (folder := xml_formats.parent.with_name("cases")).is_dir():
        pytest.skip("there is no folder `cases` beside the corpora")
    return folder
