import csv
import io
import shutil
import subprocess
import zipfile
from dataclasses import replace

import docx
import numpy as np
import openpyxl
import pikepdf
import pypdfium2
import pytest
from lxml import etree
from PIL import Image

from copista.clients.formats import pdf_overlay, pdf_writer
from copista.clients.formats.csv_writer import guarded, unguarded
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Block, Line, Page, Word, bounds, rectangle
from copista.clients.formats.volume import PAGE_VERSION, VolumePage, open_volume
from copista.clients.formats.writing import write_page
from copista.clients.inputs.finding import find_pages
from copista.learner.imaging.decoding import decode
from copista.learner.text import GAP

TEXTS = ["=ſeñor q̃ ⟦no⟧ par-", "ticular [Jon?] […] Pay-", "Rolls <&> read"]


def picture(format="JPEG", mode="L", turn=1):
    """Of 400×200 when upright, with one dark corner."""
    image = Image.new("L", (200, 400) if turn > 4 else (400, 200), 255)
    image.paste(0, (0, 0, 96, 48))
    (exif := Image.Exif())[274] = turn
    image.convert(mode).save(file := io.BytesIO(), format, exif=exif)
    return file.getvalue()


@pytest.fixture
def folio(source_of):
    """Two lines that a person confirmed, and one of Copista's whose first word is confirmed."""

    def line(number, text):
        top = 10 + 50 * number
        words = tuple(
            Word(polygon=rectangle(100 * n + 5, top, 100 * n + 85, top + 30), text=t, checked=not n)
            for n, t in enumerate(text.split())
        )
        shape, confidence = rectangle(5, top, 385, top + 30), 0.5 if number == 2 else None
        standing = "unconfirmed" if confidence else "confirmed"
        line = Line(polygon=shape, text=text, words=words, confidence=confidence, standing=standing)
        return line if number else replace(line, author="Ana")

    lines = tuple(line(*each) for each in enumerate(TEXTS))
    page = Page((400, 200), (Block(lines=lines),))
    output = write_page(source_of(), page, "page", version=PAGE_VERSION)
    return VolumePage("1 r", "1 r.jpg", picture(), output.page, output.data)


@pytest.fixture
def bind(tmp_path):
    def write(format, *folios):
        with open_volume(path := tmp_path / f"book.{format}", format, "book") as add:
            for folio in folios:
                add(folio)
        return path

    return write


def test_a_pdf_has_its_scans_as_they_are_and_text_on_each_word(bind, folio):
    stems = ["a", "(año) \\", "c"]
    path = bind("pdf", *(replace(folio, stem=stem) for stem in stems))
    # PDFium would mend a wrong file without a word.
    assert pikepdf.open(path, attempt_recovery=False).check_pdf_syntax() == []
    assert folio.image in path.read_bytes()
    pdf = pypdfium2.PdfDocument(path)
    assert [pdf.get_page_label(number) for number in range(len(pdf))] == stems
    text = pdf[0].get_textpage()
    assert text.search("ſeñor q̃ ⟦no⟧").get_next()
    text.count_rects(*text.search("ticular").get_next())
    box = np.divide(text.get_rect(0), 72 / 300)
    assert box == pytest.approx((5, 110, 85, 140), abs=1)


def test_a_page_that_a_full_pdf_cannot_take_is_named(tmp_path, folio, monkeypatch):
    monkeypatch.setattr(pdf_writer, "FILE_BYTES", 2 * len(folio.image))
    with open_volume(path := tmp_path / "book.pdf", "pdf", "book") as add:
        add(folio)
        with pytest.raises(BadFile, match="1 v: the PDF is full"):
            add(replace(folio, stem="1 v"))
    assert len(pypdfium2.PdfDocument(path)) == 1


def test_a_pdf_takes_more_signs_than_one_font_holds(bind, folio):
    line = Line(polygon=rectangle(0, 0, 400, 9), text="".join(map(chr, range(0x4E00, 0x4F40))))
    path = bind("pdf", replace(folio, page=Page((400, 200), (Block(lines=(line,)),))))
    assert pypdfium2.PdfDocument(path)[0].get_textpage().get_text_range().strip() == line.text


@pytest.mark.parametrize(
    "form",
    [
        *(("JPEG", "RGB", turn) for turn in range(1, 9)),
        ("JPEG", "CMYK", 6),
        ("JPEG2000", "L"),
        ("TIFF", "1"),
        ("PNG", "RGBA", 8),
    ],
)
def test_a_pdf_shows_each_scan_upright_and_nothing_over_it(bind, folio, form):
    path = bind("pdf", replace(folio, image=(image := picture(*form))))
    (source,) = find_pages([path])
    assert np.abs(decode(source.image()).astype(int) - decode(image)).mean() < 2


def test_tei_has_zones_breaks_and_marks(bind, folio):
    root = etree.parse(bind("tei", folio, replace(folio, stem="1 v"))).getroot()
    assert [page.get("n") for page in root.iter("{*}pb")] == ["1 r", "1 v"]
    text = root.find(".//{*}ab")
    marks = [(etree.QName(each).localname, each.text) for each in text if each.get("n") is None]
    assert marks == [("del", "no"), ("unclear", "Jon"), ("gap", None), ("seg", "Rolls <&> read")]
    breaks = text.findall("{*}lb")
    assert [each.get("n") for each in breaks] == [line.id for line in folio.page.lines]
    assert [each.get("break") for each in breaks] == [None, "no", "no"]
    (zone,) = root.xpath("id($key)", key=breaks[0].get("facs")[1:])
    assert zone.get("points") == "5,10 385,10 385,40 5,40"


def test_word_has_running_text_with_divided_words_joined(bind, folio):
    book = docx.Document(bind("docx", replace(folio, stem="0 v"), folio))
    title, _, *headings, text = book.paragraphs
    assert [each.text for each in (title, *headings[::2])] == ["book", "0 v", "1 r"]
    assert text.text == "=ſeñor q̃ ⟦no⟧ particular [Jon?] […] Pay-Rolls <&> read"
    assert [run.font.color.rgb is not None for run in text.runs] == [False, False, True]


def test_a_sheet_has_lines_and_cells_and_no_formula(bind, folio, source_of, page_xml):
    lines = "".join(
        f'<TextLine id="{word}"><TextEquiv><Unicode>{word}</Unicode></TextEquiv></TextLine>'
        for word in ("Jean", "Petit")
    )
    table = f'<TableRegion><TableCell row="2" col="0">{lines}</TableCell></TableRegion>'
    register = replace(folio, stem="2", page=source_of(page_xml(table)).page())
    data = bind("csv", folio, register).read_bytes().decode()
    header, first, _, third, cell = csv.reader(io.StringIO(data, newline=""))
    assert header[0] == "\ufeffpage"
    assert first == ["1 r", "line", "", "", f"'{TEXTS[0]}", "", "yes", "Ana"]
    assert third[4:] == [TEXTS[2], "0.50", "partly", ""]
    assert cell == ["2", "Jean Petit", "3", "1", "Jean Petit", "", "yes", ""]


def test_a_zip_teaches_the_same_pages_and_just_the_confirmed_text(bind, folio):
    tiff = replace(folio, stem="0 v", image=picture("TIFF", "RGB"))
    path = bind("zip", folio, tiff)
    names = ["1 r.jpg", "page/1 r.xml", "0 v.png", "page/0 v.xml"]
    archive = zipfile.ZipFile(path)
    assert archive.namelist() == [*names, "mets.xml"]
    assert sorted(
        etree.fromstring(archive.read("mets.xml")).xpath("//@*[local-name()='href']")
    ) == sorted(names)
    for source, given in zip(find_pages([path]), (folio, tiff), strict=True):
        assert np.array_equal(decode(source.image()), decode(given.image))
        labels = [line.label for line in source.page().lines]
        assert labels == [f"=ſeñor q̃ {GAP} par-", f"ticular {GAP} Pay-", f"Rolls {GAP}"]


def test_a_zips_page_is_valid_and_a_line_has_one_id_in_each_format(folio, source_of, xml_formats):
    schema = etree.XMLSchema(file=xml_formats / f"schemas/pagecontent-{PAGE_VERSION}.xsd")
    schema.assertValid(etree.fromstring(folio.xml))
    alto = write_page(source := source_of(folio.xml), source.page(), "alto").data
    assert etree.fromstring(alto).xpath("//*[local-name()='TextLine']/@ID") == [
        line.id for line in folio.page.lines
    ]


@pytest.mark.parametrize("format", ["pdf", "zip"])
def test_a_damaged_scan_is_named_and_leaves_the_volume_whole(tmp_path, folio, format):
    with open_volume(path := tmp_path / f"book.{format}", format, "book") as add:
        with pytest.raises(BadFile, match="torn"):
            add(replace(folio, image_name="torn.jpg", image=b"nonsense"))
        add(folio)
    assert len(list(find_pages([path]))) == 1


def pdf_text(bind, folio, line):
    page = pypdfium2.PdfDocument(
        bind("pdf", replace(folio, page=Page((400, 400), (Block(lines=(line,)),))))
    )[0]
    return page, page.get_textpage()


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_pdf_sets_a_turned_page_upright_with_each_word_on_its_ink(bind, folio, turn):
    def turned(points):
        for _ in range(turn // 90):
            points = tuple((y, 400 - x) for x, y in points)
        return points

    boxes = {"una": rectangle(10, 50, 90, 80), "carta": rectangle(110, 50, 290, 80)}
    words = tuple(Word(text=text, polygon=turned(box)) for text, box in boxes.items())
    line = Line(text="una carta", words=words, baseline=turned(((10, 72), (290, 73))))
    page, text = pdf_text(bind, folio, line)
    assert (page.get_rotation(), text.get_text_range().strip()) == (turn, line.text)
    text.count_rects(*text.search("carta").get_next())
    x0, y0, x1, y1 = bounds(words[1].polygon)
    box = np.divide(text.get_rect(0), 72 / 300)
    assert box == pytest.approx((x0, 400 - y1, x1, 400 - y0), abs=1)


@pytest.mark.parametrize("baseline", [((10, 72), (290, 72)), ((290, 72), (10, 72))])
def test_a_pdf_finds_a_hebrew_word_on_its_ink(bind, folio, baseline):
    boxes = {"שלום": rectangle(110, 50, 290, 80), "לך": rectangle(10, 50, 90, 80)}
    words = tuple(Word(text=text, polygon=box) for text, box in boxes.items())
    page, text = pdf_text(bind, folio, Line(text="שלום לך", words=words, baseline=baseline))
    text.count_rects(*text.search("שלום").get_next())
    assert (page.get_rotation(), text.get_text_range().split()) == (0, ["שלום", "לך"])
    assert np.divide(text.get_rect(0), 72 / 300)[::2] == pytest.approx((110, 290), abs=1)


@pytest.mark.parametrize(
    ("format", "version"), [("page", ""), ("page", PAGE_VERSION), ("alto", "")]
)
def test_a_cell_keeps_its_span_unless_another_is_in_its_way(
    bind, folio, source_of, page_xml, format, version
):
    cell = (
        '<TableCell row="{}" col="{}" rowSpan="{}" colSpan="{}"><TextLine>'
        "<TextEquiv><Unicode>{}</Unicode></TextEquiv></TextLine></TableCell>"
    )
    cells = [(0, 0, 1, 3, "Mars"), (1, 0, 9, 1, "12"), (1, 1, 2, 1, "Jean"), (2, 1, 1, 1, "Luc")]
    given = page_xml(f"<TableRegion>{''.join(cell.format(*each) for each in cells)}</TableRegion>")
    page = source_of(given).page()
    blank = replace(source_of(), xml=None)
    written = write_page(blank, page, format, version=version)
    page = source_of(written.data).page()
    assert [(*block.cell, *block.span) for block in page.blocks] == [each[:4] for each in cells]

    folio = replace(folio, page=page)
    rows = etree.parse(bind("tei", folio)).iter("{*}row")
    spans = [[(cell.get("rows"), cell.get("cols")) for cell in row] for row in rows]
    assert spans == [[(None, "2")], [("2", None), (None, None)], [(None, None)]]
    (table,) = docx.Document(bind("docx", folio)).tables
    texts = [[cell.text for cell in row.cells] for row in table.rows]
    assert texts == [["Mars", "Mars"], ["12", "Jean"], ["12", "Luc"]]


def test_tei_and_word_have_a_registers_rows_and_columns(bind, folio, register):
    folio = replace(folio, page=register)
    tables = etree.parse(bind("tei", folio)).iter("{*}table")
    in_tei = [[[" ".join(c.xpath("string()").split()) for c in row] for row in t] for t in tables]
    tables = docx.Document(bind("docx", folio)).tables
    in_word = [[[cell.text for cell in row.cells] for row in table.rows] for table in tables]
    assert in_tei == in_word == [[["12", "", "Jean Petit"], ["", "Vente", ""]], [["13"]]]


def test_word_is_current_on_a4_with_columns_as_wide_as_their_text(bind, folio, register):
    book = docx.Document(bind("docx", replace(folio, page=register)))
    assert round(book.sections[0].page_height.mm) == 297
    assert book.settings.element.xpath("//*[@w:name='compatibilityMode']/@w:val") == ["15"]
    assert "en-US" not in book.styles.element.xml
    widths = [column.width for column in book.tables[0].columns]
    assert widths[0] < widths[2]
    assert widths == [cell.width for cell in book.tables[0].rows[0].cells]


def table(*rows, notes=()):
    """`~` begins a guess. `notes` has a list for each row."""
    return tuple(
        Block(
            lines=(
                Line(text=text.lstrip("~"), standing="unconfirmed" if "~" in text else "given"),
            ),
            cell=(row, column),
            notes=tuple(dict(enumerate(notes)).get(row, ())),
        )
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    )


def test_a_workbook_joins_a_registers_pages_under_its_headings(bind, folio):
    first = table(["Nom", "Date"], ["=1+1", "3/4"], ["~Petit", '"'], notes=[["heading"]])
    second = table(["~Nam", "Date"], ["007", "idem"], notes=[["heading"], ["doubtful"]])
    pages = {"a/1": first, "a/2": (Block(lines=(Line(text="1903"),)), *second), "b": table("xyz")}
    folios = (replace(folio, stem=k, page=Page((400, 200), v)) for k, v in pages.items())
    register, other, prose, outside = openpyxl.load_workbook(bind("xlsx", *folios, folio))
    assert list(register.values) == [
        ("page", "Nom", "Date"),
        ("a/1", "=1+1", "3/4"),
        ("a/1", "Petit", "3/4"),
        ("a/2", "007", "3/4"),
    ]
    assert {(c.data_type, c.number_format) for row in register for c in row} == {("s", "@")}
    assert [bool(register[key].font.color) for key in ("B2", "B3")] == [False, True]
    assert [cell.font.italic for cell in register["C"]] == [False, False, True, True]
    assert [bool(cell.comment) for cell in register["A"]] == [False, False, False, True]
    assert list(other.values)[1:] == [("b", "x", "y", "z")]
    assert list(prose.values)[1:] == [("1 r", text) for text in TEXTS]
    assert list(outside.values)[1:] == [("a/2", "1903")]


@pytest.mark.parametrize("text", ["item;=1+1;x", ';"@a', " -1", "'=a", "a;b", "'tis"])
def test_no_part_of_a_csv_cell_is_a_formula_and_it_reads_back(text):
    assert not any(part.lstrip(' "')[:1] in [*"=+-@"] for part in guarded(text).split(";"))
    assert unguarded(guarded(text)) == text


def test_an_authors_escapes_do_not_reach_a_csv(bind, folio):
    page = Page((400, 200), (Block(lines=(Line(text="a", author="\x1b[2J\n=1"),)),))
    assert bind("csv", replace(folio, page=page)).read_text().endswith(", [2J =1\n")


@pytest.mark.parametrize("form", [("JPEG", "RGB", 6), ("MPO", "RGB")])
def test_a_zip_has_plain_upright_jpegs(bind, folio, form):
    image = picture(*form)
    if form[0] == "MPO":
        first = Image.open(io.BytesIO(image))
        first.save(file := io.BytesIO(), "MPO", save_all=True, append_images=[first.reduce(4)])
        image = file.getvalue()
        assert Image.open(io.BytesIO(image)).format == "MPO"
    scan = zipfile.ZipFile(bind("zip", replace(folio, stem="a/1", image=image))).read("a_1.jpg")
    plain = Image.open(io.BytesIO(scan))
    assert (plain.format, plain.size, plain.getexif().get(274, 1)) == ("JPEG", (400, 200), 1)
    assert np.abs(decode(scan).astype(int) - decode(image)).mean() <= (form[0] == "JPEG")


def test_a_pdf_has_a_bookmark_for_each_folder_and_each_scans_own_size(bind, folio):
    Image.new("L", (400, 200)).save(file := io.BytesIO(), "PNG", dpi=(200, 100))
    folios = (replace(folio, stem=stem) for stem in ("a/1", "a/2"))
    path = bind("pdf", *folios, replace(folio, stem="b/c/1", image=file.getvalue()))
    pdf = pypdfium2.PdfDocument(path)
    marks = [(each.get_title(), each.get_dest().get_index()) for each in pdf.get_toc()]
    assert marks == [("a", 0), ("b/c", 2)]
    assert pdf[2].get_size() == pytest.approx((144, 144), abs=0.1)


@pytest.mark.parametrize("turn", [0, 90])
def test_a_pdf_made_searchable_is_the_same_pdf_with_text_on_its_ink(tmp_path, folio, turn):
    original, size = tmp_path / "in.pdf", (200, 400) if turn else (400, 200)
    scan = Image.new("RGB", (size[0] + 50, size[1]), "red")
    scan.save(original, save_all=True, append_images=[scan], title="Mine", resolution=72)
    with pikepdf.open(original, allow_overwriting_input=True) as pdf:
        pdf.pages[1].Rotate, pdf.pages[1].CropBox = turn, [50, 0, size[0] + 50, size[1]]
        pdf.save()
    with pdf_overlay.writer(path := tmp_path / "out.pdf", original, "in.pdf") as add:
        add(replace(folio, number=2))
    before, after = map(pypdfium2.PdfDocument, (original, path))
    assert after.get_metadata_dict() == before.get_metadata_dict()
    assert after[1].render().to_pil() == before[1].render().to_pil()
    assert not after[0].get_textpage().get_text_range()
    text = after[1].get_textpage()
    text.count_rects(*text.search("ticular").get_next())
    box = (110, 5, 140, 85) if turn else (55, 110, 135, 140)
    assert text.get_rect(0) == pytest.approx(box, abs=1)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
def test_a_sloping_line_comes_out_whole_with_each_word_on_its_ink(bind, folio):
    text = "that you would be kind enough"
    boxes = (rectangle(65 * n, 100 - 8 * n, 65 * n + 55, 120 - 8 * n) for n in range(6))
    words = tuple(
        Word(text=word, polygon=box) for word, box in zip(text.split(), boxes, strict=True)
    )
    line = Line(text=text, words=words, baseline=((0, 120), (380, 73)))
    path = bind("pdf", replace(folio, page=Page((400, 200), (Block(lines=(line,)),))))
    assert subprocess.check_output(["pdftotext", path, "-"], text=True).strip() == text
    page = pypdfium2.PdfDocument(path)[0].get_textpage()
    page.count_rects(*page.search("kind").get_next())
    assert np.divide(page.get_rect(0), 72 / 300) == pytest.approx((260, 112, 315, 132), abs=9)


def test_a_form_with_other_headings_begins_a_sheet(bind, folio):
    forms = [["Nom", "Date"], ["Nam", "Dale"], ["Prix", "Lieu"]]
    pages = (Page((400, 200), table(form, "ab", notes=[["heading"]])) for form in forms)
    book = openpyxl.load_workbook(bind("xlsx", *(replace(folio, page=page) for page in pages)))
    assert [(sheet["B1"].value, sheet.max_row) for sheet in book] == [("Nom", 3), ("Prix", 2)]
