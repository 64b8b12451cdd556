import re
from dataclasses import replace
from functools import cache

import pytest
from lxml import etree

from copista.clients.files.text import BadFile
from copista.clients.formats.finding import find_pages
from copista.clients.formats.model import Word, rectangle
from copista.clients.formats.writing import write_page

FORMATS = pytest.mark.parametrize("format", ["page", "alto"])
SCHEMAS = {
    "2013-07-15": "pagecontent-2013-07-15",
    "2019-07-15": "pagecontent-2019-07-15",
    "ns-v2#": "alto-2-1",
    "ns-v3#": "alto-3-1",
    "ns-v4#": "alto-4-2",
}
GT = '<TranskribusMetadata status="GT"/>'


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


def reread(page, text="x y"):
    def line(old):
        words = tuple(Word(polygon=old.polygon, text=w, confidence=0.5) for w in text.split())
        return replace(old, text=text, words=words, confidence=0.5)

    return replace(page, blocks=[replace(b, lines=tuple(map(line, b.lines))) for b in page.blocks])


def standings(source, *record):
    return [(line.standing, line.label) for line in source.page(*record).lines]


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
    again = write_page(source, reread(source.page()), "page", replace=True)
    assert standings(source_of(again.data)) == [("unconfirmed", "")] * 2


def test_found_lines_join_the_given_region_in_its_own_coordinates(source_of, page_xml, reading):
    region = '<TextRegion id="r"><Coords points="0,0 400,0 400,200 0,200"/></TextRegion>'
    source = source_of(page_xml(region), size=(200, 100))
    data = write_page(source, replace(reading, size=(200, 100)), "page").data
    assert b'points="20,20 380,20 380,80 20,80"' in data
    assert [(b.id, len(b.lines)) for b in source_of(data, (200, 100)).page().blocks] == [("r", 2)]


def test_every_sample_is_refused_for_its_image_or_written_back_whole(xml_formats, source_of):
    for path in sorted(xml_formats.glob("samples/*/*.xml")):
        (found,) = find_pages([path])
        original = path.read_bytes()
        if isinstance(found, BadFile):
            assert "is missing" in str(found)
        renamed = re.sub(rb'(imageFilename="|<fileName>)[^"<]*', rb"\1p.png", original)
        source = source_of(renamed)
        page, own = source.page(), "page" if b"PcGts" in original else "alto"
        texts = [line.text or "x y" for line in page.lines]
        for format, anew in (("page", False), ("page", True), ("alto", False), ("alto", True)):
            source = source_of(renamed)
            data = write_page(source, reread(page), format, replace=anew).data
            known = errors(xml_formats, original) if format == own else set()
            assert errors(xml_formats, data) <= known, (path, format, anew)
            lines = list(source_of(data).page().lines)
            assert [line.text for line in lines] == (["x y"] * len(texts) if anew else texts), path
            assert not (anew and any(line.label for line in lines)), path
            if format == own:
                ids = "//@id | //@ID"
                before, after = (
                    set(etree.fromstring(each).xpath(ids)) for each in (original, data)
                )
                assert before <= after, path
