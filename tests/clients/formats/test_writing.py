import re
from dataclasses import replace
from functools import cache

import pytest
from lxml import etree

from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Word, rectangle
from copista.clients.formats.provenance import mark, text_fingerprint
from copista.clients.formats.writing import write_page
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.lessons import labelled_regions
from copista.learner.text import GAP

FORMATS = pytest.mark.parametrize("format", ["page", "alto"])
SCHEMAS = {
    "2013-07-15": "pagecontent-2013-07-15",
    "2019-07-15": "pagecontent-2019-07-15",
    "ns-v2#": "alto-2-1",
    "ns-v3#": "alto-3-1",
    "ns-v4#": "alto-4-2",
}
SMALL_BYTES, LARGE_BYTES = 20_000, 120_000
GT = '<TranskribusMetadata status="GT"/>'
COORDS = '<Coords points="0,0 90,0 90,30 0,30"/>'


def equiv(text):
    return f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"


@cache
def schema(path):
    text = re.sub(
        rb'schemaLocation="[^"]*xlink.xsd"', b'schemaLocation="xlink.xsd"', path.read_bytes()
    )
    return etree.XMLSchema(etree.fromstring(text, base_url=str(path)))


def errors(folder, data):
    root = etree.fromstring(data)
    version = etree.QName(root).namespace.rpartition("/")[2]
    if version not in SCHEMAS:  # Later PAGE schemas accept what those between do.
        root, version = (
            etree.fromstring(data.replace(version.encode(), b"2019-07-15")),
            "2019-07-15",
        )
    checker = schema(folder / "schemas" / f"{SCHEMAS[version]}.xsd")
    checker.validate(root)
    return {error.message for error in checker.error_log}


def reread(page, text="x y", anew=True):
    def line(old):
        if old.text and not anew:
            return old
        words = tuple(Word(polygon=old.polygon, text=w, confidence=0.5) for w in text.split())
        return replace(old, text=text, words=words, confidence=0.5, standing="unconfirmed", tags=())

    return replace(page, blocks=[replace(b, lines=tuple(map(line, b.lines))) for b in page.blocks])


def sheet_size(data):
    """A tenth of the size that a file gives its page."""
    page = etree.fromstring(data).find(".//{*}Page")
    sides = (page.get(f"image{side}") or page.get(side.upper()) for side in ("Width", "Height"))
    return tuple(round(float(side or 4000) / 10) for side in sides)


def standings(source, written=(), confirm=False):
    page = replace(source, written=written).page(confirm)
    return [(line.standing, line.label) for line in page.lines]


@FORMATS
def test_a_new_file_reads_back_with_its_boxes_and_confidences(source_of, reading, format):
    first, second = source_of(write_page(source_of(), reading, format).data).page().lines
    assert (first.text, second.text) == ("en un", "lugar <&>")
    assert first.baseline and first.polygon == rectangle(10, 10, 190, 40)
    assert (first.words[1].polygon, first.words[1].confidence) == (
        rectangle(110, 10, 190, 40),
        0.75,
    )


@FORMATS
def test_a_new_file_is_valid(source_of, reading, format, xml_formats):
    for page in (reading, replace(reading, blocks=()), reread(reading, "")):
        assert not errors(xml_formats, write_page(source_of(), page, format).data)


@FORMATS
def test_only_changed_lines_are_taught(source_of, reading, format):
    data = write_page(source_of(), reading, format).data
    # In PAGE this edits the word alone, and leaves the line's own text stale.
    source = source_of(re.sub(rb'([>"])en([<"])', rb"\1con\2", data))
    assert standings(source) == [("changed", "con un"), ("unconfirmed", "")]
    assert standings(source, (), True)[1] == ("confirmed", "lugar <&>")


def test_an_edited_line_outweighs_its_stale_words(source_of, reading):
    data = write_page(source_of(), reading, "page").data
    line = next(source_of(data.replace(b">en un<", b">en una<")).page().lines)
    assert (line.standing, line.label, line.words) == ("changed", "en una", ())


@FORMATS
def test_the_record_knows_lines_whose_marks_were_dropped(source_of, reading, format):
    output = write_page(source_of(), reading, format)
    source = source_of(output.data.replace(b"copista", b"other"))
    assert standings(source)[0] == ("given", "en un")
    assert standings(source, output.fingerprints) == [("unconfirmed", "")] * 2


def test_a_status_confirms_only_what_was_written_before_it(source_of, reading):
    data = write_page(source_of(), reading, "page").data
    source = source_of(data.replace(b"</Metadata>", GT.encode() + b"</Metadata>"))
    assert standings(source)[0] == ("confirmed", "en un")
    again = write_page(source, reread(source.page()), "page")
    assert standings(source_of(again.data)) == [("unconfirmed", "")] * 2


def test_found_lines_join_the_given_region_in_its_own_coordinates(source_of, page_xml, reading):
    region = '<TextRegion id="r"><Coords points="0,0 400,0 400,200 0,200"/></TextRegion>'
    source = source_of(page_xml(region), size=(200, 100))
    data = write_page(source, replace(reading, size=(200, 100)), "page").data
    assert b'points="20,20 380,20 380,80 20,80"' in data
    assert [(b.id, len(b.lines)) for b in source_of(data, (200, 100)).page().blocks] == [("r", 2)]


@pytest.mark.thorough
def test_every_sample_is_refused_for_its_image_or_written_back_whole(xml_formats, source_of):
    for path in sorted(xml_formats.glob("samples/*/*.xml")):
        (found,) = find_pages([path])
        original = path.read_bytes()
        if isinstance(found, BadFile):
            assert "is missing" in str(found)
        renamed = re.sub(rb'(imageFilename="|<fileName>)[^"<]*', rb"\1p.png", original)
        size = sheet_size(original)
        source = source_of(renamed, size)
        page, own = source.page(), "page" if b"PcGts" in original else "alto"
        texts = [line.text or "x y" for line in page.lines]
        other = "alto" if own == "page" else "page"
        ways = [(own, True), *[(other, False)] * (len(original) < LARGE_BYTES)]
        if len(original) < SMALL_BYTES:
            ways += [(own, False), (other, True)]
        for format, anew in ways:
            source = source_of(renamed, size)
            data = write_page(source, reread(page, anew=anew), format).data
            known = errors(xml_formats, original) if format == own else set()
            assert errors(xml_formats, data) <= known, (path, format, anew)
            lines = list(source_of(data, size).page().lines)
            assert [line.text for line in lines] == (["x y"] * len(texts) if anew else texts), path
            assert not (anew and any(line.label for line in lines)), path
            if format == own:
                ids = "//@id | //@ID"
                before, after = (
                    set(etree.fromstring(each).xpath(ids)) for each in (original, data)
                )
                assert before <= after, path


def test_converting_leaves_tagged_text_untaught(source_of, page_xml):
    tags = "supplied {offset:2; length:1;} unclear {offset:7; length:7;} gap {offset:18; length:0;}"
    tags += " textStyle {offset:19; length:3; strikethrough:true;}"
    words = [" with", "old", "Jon", "and", "her"]
    boxes = "".join(f"<Word>{COORDS}{equiv(word)}</Word>" for word in words)
    line = f'<TextLine custom="{tags}">{COORDS}{boxes}{equiv(" with  old Jon and her")}</TextLine>'
    source = source_of(page_xml(f"<TextRegion>{line}</TextRegion>"))
    label = f"wth {GAP} and{GAP}"
    assert standings(source) == [("given", label)]
    text = write_page(source, source.page(), "txt").data
    assert text.decode() == "w⟨i⟩th [old Jon?] and[…] ⟦her⟧\n"
    for format in ("alto", "page"):
        source = source_of(write_page(source, source.page(), format).data)
        (line,) = source.page().lines
        assert (line.label, len(line.words)) == (label, len(words))


@pytest.mark.parametrize("format", ["page", "alto", "txt"])
def test_text_that_only_a_region_holds_is_kept(source_of, page_xml, reading, format, xml_formats):
    line = f"<TextLine>{COORDS}{equiv('a line of its own')}</TextLine>"
    repeats = f'<TextRegion id="a">{COORDS}{line}{equiv("a line of his own")}</TextRegion>'
    alone = f'<TextRegion id="b">{COORDS}{equiv("first row&#10;second row")}</TextRegion>'
    source = source_of(page_xml(repeats + alone))
    for page in (reading, source.page()):
        data = write_page(source, page, format).data
        assert data.count(b"first row") == data.count(b"second row") == 1
    if format == "alto":
        assert b"his own" not in data and not errors(xml_formats, data)
        assert [piece.ink.label for piece in labelled_regions(source_of(data).page())] == [
            "a line of its own"
        ]


def test_a_regions_copy_of_its_lines_follows_them(source_of, page_xml, reading):
    line = f'<TextLine id="l">{COORDS}{equiv("old")}</TextLine>'
    source = source_of(page_xml(f'<TextRegion id="r">{line}{equiv("old")}</TextRegion>'))
    (block,) = reread(source.page(), "new").blocks
    page = replace(reading, blocks=[replace(block, lines=(next(reading.lines), *block.lines))])
    assert b">en un\nnew<" in write_page(source, page, "page").data


WROTE = ["en un lugar de", "la Mancha", "de cuyo nombre no"]


@pytest.mark.parametrize(
    ("texts", "taught"),
    [
        (["en un", "lugar de", *WROTE[1:]], []),
        (["en un lu", "gar de", *WROTE[1:]], []),
        (["en", "un", "lugar de la Mancha de", "cuyo nombre no"], []),
        (["en un lugar de la Mancha", WROTE[2]], []),
        (["en un", "de cuyo", "lugar de", "nombre no"], []),
        (["en un lugar de la Mancha,", WROTE[2]], ["en un lugar de la Mancha,"]),
        (["en un lugar", *WROTE[1:]], ["en un lugar"]),
    ],
)
@pytest.mark.parametrize("known_by", ["marks", "record"])
def test_a_line_that_was_only_split_or_joined_is_not_taught(
    source_of, page_xml, texts, taught, known_by
):
    marks = " ".join(map(mark, WROTE)) if known_by == "marks" else ""
    record = set(map(text_fingerprint, WROTE)) if known_by == "record" else ()
    lines = "".join(
        f'<TextLine custom="{marks * (not number)}">{COORDS}{equiv(text)}</TextLine>'
        for number, text in enumerate(texts)
    )
    source = source_of(page_xml(f"<TextRegion>{lines}</TextRegion>"))
    source = replace(source, written=record)
    labels = [line.label for line in source.page().lines if line.text not in WROTE]
    assert list(filter(None, labels)) == taught
    assert [line.label for line in source.page(confirm=True).lines] == texts


@pytest.mark.parametrize(
    ("format", "version"), [("page", ""), ("page", "2013-07-15"), ("alto", "")]
)
def test_cells_are_written_validly_and_read_back(source_of, register, format, version, xml_formats):
    data = write_page(source_of(), register, format, version=version).data
    assert not errors(xml_formats, data)
    assert data.count(b"<TableRegion") == (2 if format == "page" else 0)
    assert [(b.cell, [x.text for x in b.lines]) for b in source_of(data).page().blocks] == [
        (b.cell, [x.text for x in b.lines]) for b in register.blocks
    ]


def test_a_table_that_is_listed_by_columns_is_read_by_rows(source_of, page_xml):
    places = [(0, 0), (1, 0), (0, 1), (1, 1)]
    role = '<Roles><TableCellRole rowIndex="{0}" columnIndex="{1}"/></Roles>'
    cell = '<TextRegion id="c{0}{1}">' + role + "</TextRegion>"
    order = "".join(
        f'<RegionRefIndexed index="{n}" regionRef="c{r}{c}"/>' for n, (r, c) in enumerate(places)
    )
    table = "".join(cell.format(*place) for place in places)
    xml = f"<ReadingOrder>{order}</ReadingOrder><TableRegion>{table}</TableRegion>"
    assert [block.cell for block in source_of(page_xml(xml)).page().blocks] == sorted(places)


def test_a_registers_row_is_a_row_of_text_that_is_not_taught_back(source_of, register, tmp_path):
    output = write_page(source_of(), register, "txt")
    assert output.data == b"Mars\n\n12\t\tJean Petit\n\tVente\n\n13\n"
    (tmp_path / "p.txt").write_bytes(output.data)
    assert replace(source_of(), written=output.fingerprints).edition() == ""


def test_other_tools_find_every_cell_in_its_order(source_of, page_xml, register):
    cell = (
        f'<TableCell row="0" col="0">{COORDS}<TextLine>{COORDS}{equiv("a")}</TextLine></TableCell>'
    )
    transkribus = source_of(page_xml(f"<TableRegion>{cell}</TableRegion>"))
    sure = reread(register, "x")
    sure = replace(
        sure,
        blocks=[replace(b, lines=[replace(x, confidence=1) for x in b.lines]) for b in sure.blocks],
    )
    for source, page, version in [
        (transkribus, transkribus.page(), "2013-07-15"),
        (replace(transkribus, xml=None), sure, ""),
    ]:
        root = etree.fromstring(write_page(source, page, "page", version=version).data)
        lines = root.findall("{*}Page/{*}TextRegion/{*}TextLine")
        assert len(lines) == len(list(page.lines))
        assert all(line.get("custom").startswith("readingOrder {index:") for line in lines)
        assert all(0 < float(chance) < 1 for chance in root.xpath("//@conf"))


def test_each_alto_line_has_a_place_and_ends_with_a_word(source_of, page_xml, reading, xml_formats):
    source = source_of(page_xml(f'<TextRegion id="b">{COORDS}{equiv("a row")}</TextRegion>'))
    (block,) = reading.blocks
    lines = tuple(replace(line, basis=mark("older")) for line in block.lines)
    data = write_page(source, replace(reading, blocks=[replace(block, lines=lines)]), "alto").data
    assert not errors(xml_formats, data)
    for line in etree.fromstring(data).iter("{*}TextLine"):
        assert int(line.get("WIDTH")) and etree.QName(line[-1]).localname == "String"
    page = source_of(data).page()
    assert [line.basis for line in page.lines] == [mark("older")] * 2
    assert page.blocks[-1].text == "a row"
