"""A stored page as a file: the daemon's lines and text, in the page's own XML."""

import pytest
from lxml import etree
from PIL import Image

from copista.clients.formats.writing import write_page
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows.stored import StoredPage
from copista.learner.text import GAP
from copista.proto.errors import Error
from copista.proto.replies import Block, Layout, Region, Word

XML = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<Page imageFilename="p.jpg" imageWidth="400" imageHeight="200"><TextRegion id="r">{}</TextRegion>
<TextRegion id="note"><TextEquiv><Unicode>a region's own</Unicode></TextEquiv></TextRegion>
</Page></PcGts>"""
LINE = """<TextLine id="l{0}" custom="readingOrder {{index:{0};}}">
<Coords points="0,{1} 400,{1} 400,{2} 0,{2}"/>
<TextEquiv><Unicode>{3}</Unicode></TextEquiv></TextLine>"""
FORMATS = pytest.mark.parametrize("format", ["page", "alto"])


def line(now, number=0, right=400, **more):
    """In what a line says `now`, a word that begins with `~` is a guess."""
    words = [
        Word(
            id="",
            text=text.lstrip("~"),
            confidence=0.5,
            confirmed=text[0] != "~",
            box=(box := (30 * place, 0, 30 * place + 25, 40)),
            page_box=box,
            alternatives=[],
        )
        for place, text in enumerate(now.split())
    ]
    label, top = " ".join(word.text if word.confirmed else GAP for word in words), 50 * number
    fields = {
        "id": f"line{number}",
        "key": f"l{number}",
        "polygon": [(0, top), (right, top), (right, top + 40), (0, top + 40)],
        "baseline": [],
        "legible": True,
        "text": " ".join(word.text for word in words),
        "confidence": 0.5,
        "confirmed": GAP not in label,
        "words": words,
        "parts": [],
        "label": label if label.strip(f"{GAP} ") else None,
        "changed": 1,
    }
    return Region(**fields | more)


def page_xml(*texts):
    return XML.format("".join(LINE.format(n, 50 * n, 50 * n + 40, t) for n, t in enumerate(texts)))


def stored(scan, xml, *lines, size=(400, 200)):
    blocks, (width, height) = [Block("block", "r", "body", [], list(lines))], size
    layout = Layout(
        document="d",
        seq=1,
        source="p.xml",
        width=width,
        height=height,
        blocks=blocks,
        xml=xml.encode(),
    )
    return StoredPage(layout, scan.read_bytes(), "p")


def written(page, format):
    return write_page(page, page.page(), format).data


def read_back(page, scan, format):
    scan.with_suffix(".xml").write_bytes(written(page, format))
    (source,) = find_pages([scan.parent])
    return [each for each in source.page().lines if each.polygon]


@pytest.fixture
def scan(tmp_path):
    Image.new("L", (400, 200), 255).save(path := tmp_path / "p.jpg")
    return path


@FORMATS
@pytest.mark.parametrize(
    ("given", "now", "typed"),
    [
        ("the men the horse", "the the the horse", "the the the horse"),
        ("le ⟦acaesae⟧ mas", "le ⟦acaesae⟧ más", "le ⟦acaesae⟧ más"),
        ("le ⟦acaesae⟧ mas", "⟦acaesae⟧ mas", "⟦acaesae⟧ mas"),
        ("c[ue]ondios", "condios", "condios"),
        ("a text that was undone", "~a ~poor ~reading", GAP),
        ("", "~a w[o]rd ~read", f"{GAP} w[o]rd {GAP}"),
    ],
)
def test_a_file_says_what_the_daemon_does_and_teaches_no_guess(scan, format, given, now, typed):
    page, text = stored(scan, page_xml(given), line(now)), now.replace("~", "")
    assert [(each.text, each.typed) for each in read_back(page, scan, format)] == [(text, typed)]
    assert written(page, "txt").decode() == f"{text}\n\na region's own\n"


@FORMATS
def test_a_file_has_the_daemons_order_and_outlines(scan, format):
    texts = ["one", "two", "ten"]
    own = written(stored(scan, page_xml(*texts), *map(line, texts, range(3))), format).decode()
    lines = [line("ten", 2), line("new", 3, key=None), line("one", 0, right=250)]
    back = read_back(stored(scan, own, *lines), scan, format)
    assert [(each.text, list(each.polygon)) for each in back] == [
        (x.text, x.polygon) for x in lines
    ]
    assert (back[0].id, back[2].id) == ("l2", "l0")


def test_an_unchanged_page_is_its_own_file(scan):
    xml = page_xml("c[ue]ondios", "two")
    root = etree.fromstring(written(stored(scan, xml, line("c[ue]ondios"), line("two", 1)), "page"))
    assert etree.tostring(root) == etree.tostring(etree.fromstring(xml))


def test_text_that_the_daemon_was_never_given_is_kept(scan):
    page = stored(scan, page_xml("a person's text"), line("~a ~poor ~reading", changed=0))
    assert [each.typed for each in read_back(page, scan, "page")] == ["a person's text"]


def test_a_damaged_label_is_named_and_written_as_a_gap_that_teaches_nothing(scan):
    damage = {"text": GAP, "words": [], "label": GAP, "confirmed": False}
    page = stored(scan, page_xml(""), line("lost", **damage, set_aside=Error("damaged", "it is")))
    assert page.damage() == ["p, line 1: written as a gap, since it is"]
    assert [(each.text, each.typed) for each in read_back(page, scan, "page")] == [("[…]", GAP)]


def test_a_new_file_names_its_image_by_what_it_is(scan):
    assert b">p.jpg<" in written(stored(scan, page_xml(""), line("a")), "alto")


def test_words_go_into_a_file_from_before_exif_rotation_in_its_own_coordinates(scan):
    (exif := Image.Exif())[274] = 6
    Image.open(scan).copy().save(scan, exif=exif)
    page = stored(scan, page_xml(""), line("a", right=200), size=(200, 400))
    (word,) = read_back(page, scan, "page")[0].words
    assert set(word.polygon) == {(0, 0), (25, 0), (25, 40), (0, 40)}
