import pytest
from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import bounds, rectangle
from copista.clients.inputs.finding import find_pages
from copista.learner.imaging.decoding import decode
from copista.learner.text import GAP


def text(value, index=""):
    return f"<TextEquiv {index}><Unicode>{value}</Unicode></TextEquiv>"


def region(key, inside=""):
    return f'<TextRegion id="{key}">{inside or f"<TextLine>{text(key)}</TextLine>"}</TextRegion>'


def alto(line, unit="pixel", size='WIDTH="400" HEIGHT="200"'):
    return f"""<alto xmlns="http://www.loc.gov/standards/alto/ns-v2#">
    <Description><MeasurementUnit>{unit}</MeasurementUnit></Description>
    <Layout><Page {size}><PrintSpace><TextBlock>{line}</TextBlock></PrintSpace></Page></Layout>
    </alto>"""


def test_regions_follow_the_reading_order_at_any_depth(source_of, page_xml):
    order = """<ReadingOrder><OrderedGroup><RegionRefIndexed index="1" regionRef="a"/>
    <RegionRefIndexed index="0" regionRef="t"/></OrderedGroup></ReadingOrder>"""
    table = f'<TableRegion id="t">{region("b")}{region("c")}</TableRegion>'
    page = source_of(page_xml(order + region("z") + region("a") + table)).page()
    assert [line.text for line in page.lines] == ["b", "c", "a", "z"]


def test_lines_follow_transkribus_and_the_lowest_index_counts(source_of, page_xml):
    both = text("ocr", 'index="1"') + text("first", 'index="0"')
    lines = f"""<TextLine custom="readingOrder {{index:1;}}">{text("second")}</TextLine>
    <TextLine custom="readingOrder {{index:0;}}">{both}</TextLine>"""
    page = source_of(page_xml(region("r", lines))).page()
    assert [line.text for line in page.lines] == ["first", "second"]


def test_transkribus_spans_reach_the_line_and_its_words(source_of, page_xml):
    tags = "unclear {offset:3; length:3;} supplied {offset:8; length:1;} gap {offset:10; length:0;}"
    words = "".join(f"<Word>{text(word)}</Word>" for word in ("𐌰", "two", "six"))
    xml = page_xml(region("r", f'<TextLine custom="{tags}">{words}{text("𐌰 two six")}</TextLine>'))
    (line,) = source_of(xml).page().lines
    assert line.label == f"𐌰 {GAP} sx{GAP}"
    assert [word.label for word in line.words] == ["𐌰", "", f"sx{GAP}"]


def test_words_alone_make_a_line_with_gaps_for_what_is_unread(source_of, page_xml):
    unclear = f'<Word custom="unclear {{offset:0; length:1;}}">{text("six")}</Word>'
    words = f"<Word>{text('one')}</Word><Word/><Word>{text('two')}</Word>{unclear}"
    (line,) = source_of(page_xml(region("r", f"<TextLine>{words}</TextLine>"))).page().lines
    assert (line.text, line.label) == ("one two six", f"one {GAP} two {GAP}ix")


@pytest.mark.parametrize("points", ["", "1,1 1,1 1,1", "900,1 950,1 950,9", "a,b", "1,nan 2,3 4,1"])
def test_a_useless_polygon_does_not_stop_the_page(source_of, page_xml, points):
    xml = page_xml(region("r", f'<TextLine><Coords points="{points}"/>{text("a")}</TextLine>'))
    assert [(line.polygon, line.text) for line in source_of(xml).page().lines] == [((), "a")]


def test_alto_in_other_units_is_laid_on_the_image(source_of):
    line = """<TextLine HPOS="100" VPOS="100" WIDTH="1000" HEIGHT="300" BASELINE="350">
    <String CONTENT="so"/><String CONTENT=","/><SP/><String CONTENT="ex"/><HYP CONTENT="-"/>
    </TextLine>"""
    (read,) = source_of(alto(line, "mm10", 'WIDTH="4000" HEIGHT="2000"')).page().lines
    assert (read.text, read.polygon) == ("so, ex-", rectangle(10, 10, 110, 40))
    assert read.baseline == ((10, 35), (110, 35))
    with pytest.raises(BadFile, match="no page size"):
        source_of(alto(line, "mm10", "")).page()


def test_entities_are_refused(source_of, page_xml, tmp_path):
    (tmp_path / "other").write_text("private")
    doctype = f'<!DOCTYPE PcGts [<!ENTITY e SYSTEM "{tmp_path / "other"}">]>'
    (tmp_path / "e.xml").write_text(doctype + page_xml(region("r", text("&e;"))))
    (problem,) = find_pages([tmp_path / "e.xml"])
    assert "entities" in str(problem)


BOXED = region("r", f'<TextLine><Coords points="20,10 60,10 60,190 20,190"/>{text("a")}</TextLine>')


@pytest.mark.parametrize(("size", "cause"), [((400, 230), "padded"), ((200, 400), "turned")])
def test_xml_for_another_shape_of_image_is_refused_with_both(source_of, page_xml, size, cause):
    with pytest.raises(BadFile, match=f"400×200.*{size[0]}×{size[1]}.*{cause}"):
        source_of(page_xml(BOXED), size).page()


@pytest.mark.parametrize("turn", [5, 6, 7, 8])
def test_xml_from_before_exif_rotation_stays_on_its_ink(tmp_path, page_xml, turn):
    image, exif = Image.new("L", (400, 200), 255), Image.Exif()
    image.paste(0, (20, 10, 60, 190))
    exif[274] = turn
    image.save(tmp_path / "p.png", exif=exif)
    (tmp_path / "p.xml").write_text(page_xml(BOXED))
    (source,) = find_pages([tmp_path])
    ink = Image.fromarray(decode(source.image()) == 0).getbbox()
    assert bounds(next(source.page().lines).polygon) == ink


@pytest.mark.parametrize(
    ("angle", "baseline"),
    [
        (90, ((50, 190), (50, 10))),
        (-90, ((30, 10), (30, 190))),
        (180, ((60, 55), (20, 55))),
        (1.5, ()),
    ],
)
def test_a_pages_orientation_says_which_way_its_lines_run(source_of, page_xml, angle, baseline):
    xml = page_xml(BOXED).replace("<Page ", f'<Page orientation="{angle}" ')
    assert next(source_of(xml).page().lines).baseline == baseline
    with pytest.raises(BadFile, match="upside down"):
        source_of(xml.replace(f'"{angle}"', '"180"').replace("Coords", "Baseline")).page()


def test_an_outline_that_has_collapsed_gives_way_to_the_baseline(source_of, page_xml):
    shape = '<Coords points="10,20 14,20 14,60 10,60"/><Baseline points="10,50 310,54"/>'
    (read,) = source_of(page_xml(region("r", f"<TextLine>{shape}</TextLine>"))).page().lines
    assert (read.polygon, read.baseline) == ((), ((10, 50), (310, 54)))


def test_altos_box_around_a_bare_baseline_is_no_outline_and_a_code_no_digits(source_of):
    line = """<TextLine HPOS="10" VPOS="50" WIDTH="300" HEIGHT="4" BASELINE="10 50 310 54">
    <String CONTENT="ex"/><HYP CONTENT="175"/></TextLine>"""
    (read,) = source_of(alto(line)).page().lines
    assert (read.polygon, read.baseline, read.label) == ((), ((10, 50), (310, 54)), "ex-")
