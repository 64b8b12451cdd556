"""A stored page as a file: all that people typed, and no guess in its place."""

import pytest
from PIL import Image

from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.lessons import labelled_regions
from copista.clients.workflows.stored import StoredPage
from copista.learner.text import GAP
from copista.proto.replies import Block, Layout, Region, Word

XML = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<Page imageFilename="p.jpg" imageWidth="400" imageHeight="200"><TextRegion id="r">
<TextLine id="l"><Coords points="0,0 400,0 400,40 0,40"/>{}</TextLine></TextRegion>
<TextRegion id="note">{}</TextRegion></Page></PcGts>"""
EQUIV = "<TextEquiv><Unicode>{}</Unicode></TextEquiv>"


class Record(set):
    add = set.update


def stored(scan, given, now, size=(400, 200)):
    """A page of one line. In what it says `now`, a word that begins with `~` is a guess."""
    words = [
        Word(
            id="",
            text=text.lstrip("~"),
            confidence=0.5,
            confirmed=text[0] != "~",
            box=(box := (30 * number, 0, 30 * number + 25, 40)),
            page_box=box,
            alternatives=[],
        )
        for number, text in enumerate(now.split())
    ]
    label = " ".join(word.text if word.confirmed else GAP for word in words)
    line = Region(
        id="line",
        key="l",
        polygon=[(0, 0), (400, 0), (400, 40), (0, 40)],
        baseline=[],
        legible=True,
        text=" ".join(word.text for word in words),
        confidence=0.5,
        confirmed=GAP not in label,
        words=words,
        parts=[],
        label=label.replace(f"{GAP} {GAP}", GAP) if label.strip(f"{GAP} ") else None,
    )
    xml = XML.format(EQUIV.format(given), EQUIV.format("a region's own")).encode()
    blocks = [Block("block", "r", "body", [], [line])]
    width, height = size
    layout = Layout(
        document="d", seq=1, source="p.xml", width=width, height=height, blocks=blocks, xml=xml
    )
    return StoredPage(layout, scan.read_bytes(), "p")


def read_back(page, scan, format):
    scan.with_suffix(".xml").write_bytes(page.write(format, Record()).data)
    (source,) = find_pages([scan.parent])
    return source.page()


@pytest.fixture
def scan(tmp_path):
    Image.new("L", (400, 200), 255).save(path := tmp_path / "p.jpg")
    return path


@pytest.mark.parametrize("format", ["page", "alto"])
@pytest.mark.parametrize(
    ("given", "now", "text", "label"),
    [
        ("the men the horse", "the the the horse", "the the the horse", "the the the horse"),
        ("to the men to", "~ta ~tho to ~lo", "to the to to", "to the to to"),
        ("le ⟦acaesae⟧ mas", "le ~acasa más", "le ⟦acaesae⟧ más", f"le {GAP} más"),
        ("le ⟦acaesae⟧ mas", "le ~acasa mas", "le ⟦acaesae⟧ mas", f"le {GAP} mas"),
        ("a person's text", "~a ~poor ~reading", "a person's text", "a person's text"),
        ("", "~a word ~read", "a word read", f"{GAP} word {GAP}"),
        ("", "~all ~read", "all read", ""),
    ],
)
def test_a_file_has_every_correction_and_mark_and_teaches_no_guess(
    scan, format, given, now, text, label
):
    page = stored(scan, given, now)
    written = read_back(page, scan, format)
    assert next(written.lines).text == text
    assert [piece.ink.label for piece in labelled_regions(written)] == ([label] if label else [])
    assert page.write("txt", Record()).data.decode() == f"{text}\n\na region's own\n"


def test_a_new_file_names_its_image_by_what_it_is(scan):
    assert b">p.jpg<" in stored(scan, "", "a").write("alto", Record()).data


def test_words_go_into_a_file_from_before_exif_rotation_in_its_own_coordinates(scan):
    (exif := Image.Exif())[274] = 6
    Image.open(scan).copy().save(scan, exif=exif)
    (word,) = next(read_back(stored(scan, "", "a", (200, 400)), scan, "page").lines).words
    assert set(word.polygon) == {(0, 0), (25, 0), (25, 40), (0, 40)}
