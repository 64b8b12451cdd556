import io
from dataclasses import replace
from functools import partial

import pytest
from PIL import Image

from copista.clients.formats.model import Block, Glyph, Line, Page, Word, rectangle
from copista.clients.formats.provenance import text_fingerprint
from copista.clients.inputs.lessons import find_lessons, labelled_regions, skipped
from copista.clients.inputs.samples import Sample

BOX = rectangle(0, 0, 9, 9)
XML = (
    '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">'
    '<Page imageFilename="a.png" imageWidth="9" imageHeight="9"/></PcGts>'
)


@pytest.mark.parametrize(
    ("files", "paths", "expected"),
    [
        (["a.png", "a.xml", "w.png", "w.gt.txt"], ["."], ["word w.png", "xml a"]),
        (["1/a.png", "1/a.xml"], ["."], ["xml a"]),
        (["1/a.png", "1/a.TXT"], ["."], ["txt a"]),
        (["a.png", "a.txt"], ["a.txt"], ["txt a"]),
        (["a.png", "a.txt", "a.gt.txt"], ["."], ["word a.png"]),
        (["a.png", "a.xml", "b/1.png"], ["."], ["character 1.png", "xml a"]),
        (["out/a.xml", "scans/a.png"], ["out", "scans"], ["xml a"]),
    ],
)
def test_each_image_is_taught_in_one_way(tmp_path, draw, files, paths, expected):
    for name in files:
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes({".png": draw("a"), ".xml": XML.encode()}.get(path.suffix, b"word"))
        if path.suffix.lower() == ".txt" and not name.endswith(".gt.txt"):
            path.write_text("two\nrows")
    found = [
        f"{item.unit} {item.path.name}"
        if isinstance(item, Sample)
        else f"{'xml' if item.xml else item.txt and 'txt'} {item.stem}"
        for item in find_lessons([tmp_path / path for path in paths])
    ]
    assert found == expected


def test_a_line_is_taught_else_its_words_else_their_glyphs():
    glyphs = (Glyph(polygon=BOX), Glyph(polygon=BOX, label="o"))
    words = (Word(polygon=BOX, label="to"), Word(label="go", glyphs=glyphs))
    lines = (
        Line(polygon=BOX, label="to go", words=words),
        Line(label="to go", words=words),
        Line(id="marks", polygon=BOX, text="⟦de⟧", label="\ufffd"),
    )
    page = Page((9, 9), (Block(lines=lines),))
    assert [(piece.unit, piece.route) for piece in labelled_regions(page)] == [
        ("line", (0,)),
        ("word", (1, 0)),
        ("character", (1, 1, 1)),
    ]
    assert [line.id for line, _ in skipped(page)] == ["marks"]


def test_the_text_beside_an_image_of_one_line_is_its_label(tmp_path, draw):
    line = Image.open(io.BytesIO(draw("are to be")))
    page = Image.new("L", (line.width, 3 * line.height), 255)
    for top in (0, 2 * line.height):
        page.paste(line, (0, top))
    for stem, image in (("line", line), ("page", page)):
        image.save(tmp_path / f"{stem}.png")
        (tmp_path / f"{stem}.txt").write_text("are to be\r\n")
    sample, edition = find_lessons([tmp_path])
    assert sample == Sample(tmp_path / "line.png", "are to be", "line")
    assert (edition.stem, edition.edition()) == ("page", "are to be")
    ours = find_lessons(
        [tmp_path], recorded=partial(replace, written={text_fingerprint("are to be")})
    )
    assert [source.stem for source in ours] == ["line", "page"]
