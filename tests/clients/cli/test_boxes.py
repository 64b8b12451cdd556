"""A box keeps its folders, and what Copista wrote for it can be corrected and taught back."""

import csv

import openpyxl
import pypdfium2
import pytest
from PIL import Image

from copista.clients.client import Client
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows.stored import lines_of
from copista.proto.errors import Refused
from copista.proto.messages import Block, Group, Region

pytestmark = pytest.mark.exact

PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"


@pytest.fixture
def box(print_page, tmp_path):
    """Pages of one name in two folders, with lines and no text."""
    for folder, texts in {"a/x": ["noon on", "moon no"], "b": ["mono on", "on mono"]}.items():
        scan, shapes = print_page(*texts)
        (path := tmp_path / "box" / folder).mkdir(parents=True)
        (path / "001.png").write_bytes(scan)
        points = (" ".join(f"{x},{y}" for x, y in shape.polygon) for shape in shapes)
        lines = "".join(f'<TextLine><Coords points="{each}"/></TextLine>' for each in points)
        (path / "001.xml").write_text(
            f'<PcGts xmlns="{PAGE}"><Page imageFilename="001.png">'
            f"<TextRegion>{lines}</TextRegion></Page></PcGts>"
        )
    return tmp_path / "box"


@pytest.fixture
def pages(run, daemon, hand):
    return lambda *arguments: run("pages", *arguments, "--state", daemon.state, "--hand", hand)


@pytest.fixture
def alphabet(client, draw):
    client.wait(client.teach(draw("mno"), "mno").seq)


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file())


def taught(client):
    return [label.text for label in client.labels()][1:]


def test_one_run_mirrors_the_folders_in_several_formats(copista, box, tmp_path):
    copista("transcribe", box, "--out=out", "--format=TXT, pdf,alto,page", "--each-folder")
    own = [f"{page}/001{end}" for page in ("a/x", "b") for end in (".alto.xml", ".txt", ".xml")]
    assert files(tmp_path / "out") == sorted([*own, "a/x.pdf", "b.pdf"])
    assert (
        "'doc' is not one" in copista("transcribe", box, "--out=o", "--format=doc", status=2).stderr
    )


def test_stored_pages_keep_their_folders_and_no_item_overwrites_another(
    copista, pages, client, box, tmp_path
):
    for path in (box, box / "a"):
        copista("add", path)
    assert [page.name for page in client.documents()] == ["a/x/001", "b/001"]
    for pattern in ("a/*", "b/*", "a/*"):
        pages("export", pattern, "--out=out", "--format=pdf")
    pages("export", "--out=out", "--format=txt,docx", "--each-folder")
    books = [f"{client.hand}.pdf", f"{client.hand}_2.pdf"]
    assert files(tmp_path / "out") == ["a/x.docx", "a/x/001.txt", "b.docx", "b/001.txt", *books]
    firsts = [pypdfium2.PdfDocument(tmp_path / "out" / book).get_page_label(0) for book in books]
    assert firsts == ["a/x/001", "b/001"]


def test_chosen_pages_of_a_pdf_are_read_into_that_same_pdf(copista, tmp_path):
    leaves = [Image.new("RGB", (200, 100 + n), "wheat") for n in range(4)]
    leaves[0].save(tmp_path / "book.pdf", save_all=True, append_images=leaves[1:], title="Mine")
    copista("transcribe", "book.pdf", "--out=out", "--format=txt,pdf", "--pages=2,4-")
    assert files(tmp_path / "out") == ["book.pdf", "book_0002.txt", "book_0004.txt"]
    book = pypdfium2.PdfDocument(tmp_path / "out/book.pdf")
    assert (len(book), book.get_metadata_value("Title")) == (4, "Mine")
    assert "none of the pages" in copista("add", "book.pdf", "--pages=9", status=1).stderr
    assert "as in 3-10,12" in copista("add", "book.pdf", "--pages=4-2", status=2).stderr
    assert (
        "never overwritten"
        in copista("transcribe", "book.pdf", "--out=.", "--format=pdf", status=1).stderr
    )


@pytest.mark.usefixtures("alphabet")
def test_a_corrected_text_is_taught_line_by_line_from_another_folder(
    copista, client, box, tmp_path
):
    copista("transcribe", box, "--out=text", "--format=txt")
    for xml in box.rglob("*.xml"):
        copista("add", xml)
        xml.unlink()
    (tmp_path / "text/a/x/001.txt").write_text("noon on\r\n\r\nM[o]on ⟦no⟧\r\n")
    # Copista wrote this very line, but for another scan.
    (tmp_path / "text/b/001.txt").write_text("moon no\non mono")
    copista("teach", "text", box)
    assert taught(client) == ["M[o]on ⟦no⟧", "moon no"]


def test_the_record_of_what_was_written_stays_with_its_hand(daemon, client, draw, tmp_path):
    client.teach(draw("on"), "on")
    client.wrote(["mine"], scan=client.hand)
    with Client(daemon.state, f"{client.hand}-other") as other:
        other.download(other.checkpoint().name, tmp_path / "file")
        assert (list(other.written()), list(other.written(client.hand))) == ([], ["mine"])
        assert b"mine" not in (tmp_path / "file").read_bytes()
        client.remove(labels=1)
        assert not list(other.written(client.hand))


def test_a_files_text_shows_on_an_added_page_and_is_not_learned(
    copista, pages, client, box, tmp_path
):
    xml = box / "b/001.xml"
    xml.write_text(
        xml.read_text().replace(
            "</TextLine>", "<TextEquiv><Unicode>M[o]no in</Unicode></TextEquiv></TextLine>", 1
        )
    )
    assert "M[o]no in" in copista("add", xml).stdout
    line, _ = lines_of(client.layout(document := next(client.documents()).document))
    assert (line.text, line.confirmed, list(client.labels())) == ("M[o]no in", False, [])
    client.correct(line.words[1].id, "on")
    pages("export", "--out=out", "--format=txt")
    line, _ = lines_of(client.layout(document))
    assert line.text == (tmp_path / "out/001.txt").read_text().splitlines()[0] == "M[o]no on"
    client.redraw(
        [line.id], [Region([(0, 0), (125, 64)]), Region([(125, 0), (399, 64)])], ["", "on"]
    )
    assert [line.text for line in lines_of(client.layout(document))][:2] == ["M[o]no", "on"]


@pytest.fixture
def register(client, print_page, alphabet):
    """A stored table of two columns, whose last cell is a ditto mark."""
    scan, _ = print_page("noon      mm", "moon      nn", "omno      o")

    def cell(row, column):
        left, top = 135 * column, 80 * row
        shape = Region([(left, top), (left + 135, top + 64)])
        return Block([shape], cell=(row, column), notes=["ditto"] * (row + column == 3))

    client.document(scan, [cell(row, column) for row in range(3) for column in (0, 1)], name="r/1")


@pytest.mark.usefixtures("register")
def test_a_corrected_workbook_teaches_its_changed_cells_in_any_order(
    copista, pages, client, tmp_path
):
    pages("export", "--out=out", "--format=xlsx")
    (path,) = (tmp_path / "out").glob("*.xlsx")
    header, *rows = map(list, openpyxl.load_workbook(path).active.values)
    assert rows == [["r/1", "noon", "mm"], ["r/1", "moon", "nn"], ["r/1", "omno", "nn"]]
    rows[0][1], rows[1][2], rows[2][2] = "Noon", "nm", "mm"
    book = openpyxl.Workbook()
    for row in (["Births"], [], [name.upper() for name in header], *rows[::-1]):
        book.active.append(row)
    book.save(path)
    copista("teach", path)
    (page,) = client.documents()
    labels = [line.label for line in lines_of(client.layout(page.document))]
    assert labels == ["Noon", None, None, "nm", None, None]


@pytest.mark.usefixtures("register")
def test_a_corrected_csv_is_taught_as_a_spanish_spreadsheet_saves_it(
    copista, pages, client, tmp_path
):
    pages("export", "--out=out", "--format=csv")
    (path,) = (tmp_path / "out").glob("*.csv")
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    rows[3][4] = "'-moon"
    with path.open("w") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    copista("teach", "out")
    assert taught(client) == ["-moon"]


@pytest.mark.usefixtures("alphabet")
def test_lines_that_are_regrouped_into_a_table_are_one_in_every_file(
    copista, pages, client, box, tmp_path
):
    copista("add", box / "b")
    layout = client.layout(next(client.documents()).document)
    first, second = (line.id for line in lines_of(layout))
    client.correct(second, "on mono")
    before = client.checkpoint().name
    with pytest.raises(Refused, match="lines have changed"):
        client.regroup(layout.document, [Group([first])])
    client.regroup(layout.document, [Group([second], cell=(0, 0)), Group([first], cell=(0, 1))])
    pages("export", "--out=out", "--format=txt,page")
    assert (tmp_path / "out/001.txt").read_text() == "on mono\tmono on\n"
    (source,) = find_pages([tmp_path / "out"])
    assert [(block.cell, block.spelt) for block in source.page().blocks] == [
        ((0, 0), "on mono"),
        ((0, 1), "mono on"),
    ]
    client.restore(before)
    assert [block.id for block in client.layout(layout.document).blocks] == [layout.blocks[0].id]


def test_a_changed_cell_teaches_no_old_guess_and_names_what_it_cannot_take(
    copista, pages, client, print_page, alphabet, tmp_path
):
    scan, _ = print_page("noon      mm", "moon", "omno")
    first, second, third = (Region([(0, top), (135, top + 64)]) for top in (0, 80, 160))
    cells = {(0, 0): [first, second], (0, 1): [Region([(135, 0), (270, 64)])], (1, 0): [third]}
    page = client.document(scan, [Block(lines, cell=at) for at, lines in cells.items()], name="1")
    pages("export", "--out=out", "--format=xlsx")
    (path,) = (tmp_path / "out").glob("*.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["B2"], book.active["C2"], book.active["C3"] = "Noon moon", None, "mm"
    book.save(path)
    client.correct([*lines_of(page)][1].id, "mooon")
    said = " ".join(copista("teach", path, status=1).stderr.split())
    assert "'mm' stays" in said and "no line was found there" in said
    assert [line.label for line in lines_of(client.layout(page.document))][:2] == ["Noon", "mooon"]
