import io
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pypdfium2
import pytest
from PIL import Image, ImageDraw

from copista.clients.formats.provenance import text_fingerprint
from copista.clients.formats.writing import write_page
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.scans import load_pages
from copista.learner.imaging.decoding import decode
from copista.learner.imaging.files import formats
from copista.learner.text import GAP


def save(path, size=(400, 200), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size, 255).save(path, **options)


@pytest.mark.parametrize("zipped", [False, True])
def test_an_export_gives_each_page_once(tmp_path, reading, zipped):
    export = tmp_path / "export"
    save(export / "doc/P.JPG")
    (bare,) = find_pages([export])
    for kind in ("alto", "page"):
        (export / "doc" / kind).mkdir()
        (export / "doc" / kind / "p.xml").write_bytes(write_page(bare, reading, kind).data)
    (export / "doc/mets.xml").write_text("<mets/>")
    (export / "doc/metadata.xml").write_text("<trpDocMetadata/>")
    if zipped:
        export = export.with_name(shutil.make_archive(export, "zip", export).rpartition("/")[2])
    (source,) = find_pages([export, export])
    source = pickle.loads(pickle.dumps(source))
    assert source.name.endswith("page/p.xml")
    assert source.image() == bare.image()
    assert [line.text for line in source.page().lines] == ["en un", "lugar <&>"]


def test_mets_says_which_image_is_meant(tmp_path, page_xml):
    save(tmp_path / "scans/0007.png")
    (tmp_path / "a.xml").write_text(page_xml(image=""))
    (tmp_path / "METS.xml").write_text(
        """<mets xmlns:x="http://www.w3.org/1999/xlink">
        <file ID="i"><FLocat x:href="scans/0007.png"/></file>
        <file ID="t"><FLocat x:href="a.xml"/></file>
        <div><fptr FILEID="i"/><fptr FILEID="t"/></div></mets>"""
    )
    (source,) = find_pages([tmp_path / "METS.xml"])
    assert (source.stem, source.image_name) == ("a", "0007.png")


@pytest.mark.parametrize("name", ["book.pdf", "book.tif"])
def test_pages_of_one_file_keep_their_resolution(tmp_path, name):
    save(tmp_path / name, save_all=True, append_images=[Image.new("L", (333, 517))], dpi=(150, 150))
    sources = list(find_pages([tmp_path]))
    assert [source.stem for source in sources] == ["book_0001", "book_0002"]
    for source, size in zip(sources, [(400, 200), (333, 517)], strict=True):
        assert source.size() == Image.open(io.BytesIO(source.image())).size == size


@pytest.mark.parametrize("name", ["p.jpg", "p.tif"])
def test_the_size_is_that_after_exif_rotation(tmp_path, name):
    exif = Image.Exif()
    exif[274] = 6
    save(tmp_path / name, exif=exif)
    assert next(find_pages([tmp_path])).size() == (200, 400)


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (["."], ["a/x/1", "b/x/1", "b/x/1_2", "b/x/2"]),
        (["a", "a/x"], ["x/1"]),
        (["a", "b"], ["a/x/1", "b/x/1", "b/x/1_2", "b/x/2"]),
        (["a/x/1.png", "b/x/2.png"], ["a/x/1", "b/x/2"]),
        (["b/x/1.png", "b/x/2.png"], ["1", "2"]),
    ],
)
def test_pages_are_named_by_their_folders_and_a_stem_of_their_own(tmp_path, given, names):
    for name in ("a/x/1.png", "b/x/1.jp2", "b/x/1.png", "b/x/2.png", "out/3.png"):
        save(tmp_path / name)
    found = find_pages([tmp_path / each for each in given], outside=tmp_path / "out")
    assert [source.within(source.stem) for source in found] == names


def test_outputs_that_mirror_a_box_find_their_own_scans(tmp_path, page_xml):
    for folder in "ab":
        save(tmp_path / "box" / folder / "1.png")
        (out := tmp_path / "out" / folder).mkdir(parents=True)
        (out / "1.xml").write_text(page_xml(image="1.png"))
        (out / "1.txt").write_text(folder)
    found = find_pages([tmp_path / "out", tmp_path / "box"])
    assert [(s.folder, s.xml.path.parent.name, s.text()) for s in found] == [("a",) * 3, ("b",) * 3]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.zip", "zip archive"),
        ("a.pdf", "PDF cannot"),
        ("a.xml", "well-formed"),
        ("a.doc", "not an"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, cause):
    (tmp_path / name).write_text("nonsense")
    (problem,) = find_pages([tmp_path / name])
    assert name in str(problem) and cause in str(problem)


def test_an_edition_leaves_out_what_copista_wrote(tmp_path, source_of, reading):
    output = write_page(source_of(), reading, "txt")
    (tmp_path / "p.txt").write_bytes(output.data.replace(b"<&>", "de ⟨la⟩".encode()))
    source = replace(source_of(), written=output.fingerprints)
    assert source.edition() == f"{GAP}\nlugar de"
    assert source.edition(confirm=True) == "en un\nlugar de"


def test_copistas_line_is_known_after_it_is_wrapped_again(tmp_path, source_of):
    (tmp_path / "p.txt").write_bytes(b"en un lugar de\r\nla Mancha de cuyo")
    written = {text_fingerprint("lugar de la Mancha"), text_fingerprint("en")}
    assert replace(source_of(), written=written).edition() == f"en un {GAP}\n{GAP} de cuyo"


def test_an_image_is_known_by_its_content_and_any_other_file_is_named(tmp_path):
    formats()  # Pillow can then write HEIC too.
    kinds = {"1.HEIC": "HEIF", "2.avif": "AVIF", "3.jfif": "JPEG", "4": "PNG", "5.scan": "TIFF"}
    for name, kind in kinds.items():
        save(tmp_path / name, (64, 32), format=kind)
    for name in ("notes.docx", ".DS_Store", "1.txt", "readme.txt"):
        (tmp_path / name).write_text("words")
    remarks = []
    sources = find_pages([tmp_path], remark=remarks.append)
    assert [(s.stem, decode(s.image()).shape) for s in sources] == [(n, (32, 64)) for n in "12345"]
    assert [remark.split(": ")[0].split("/")[-1] for remark in remarks] == [
        "notes.docx",
        "readme.txt",
    ]


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2)])
def test_a_tiffs_thumbnail_is_no_page_but_a_small_leaf_is(tmp_path, order):
    page, slip = Image.new("L", (400, 200), 255), Image.new("L", (100, 50), 255)
    ImageDraw.Draw(page).rectangle((20, 20, 200, 90), 0)
    ImageDraw.Draw(slip).rectangle((60, 30, 90, 45), 0)
    first, *others = ([page, page.resize(slip.size), slip][index] for index in order)
    first.save(path := tmp_path / "v.tif", save_all=True, append_images=others)
    files = [source.image() for source in find_pages([tmp_path])]
    assert [decode(file).shape for file in files] == [(200, 400), (50, 100)]
    assert list(load_pages(path).values()) == files
    assert decode(path.read_bytes()).shape == (200, 400)


def test_images_that_were_made_from_a_scan_are_no_pages(tmp_path, page_xml):
    copies = ["a_thumb.jpg", "a.bin.png", "a.layout.jpg", "thumbs/a.jpg", "deskewed.png"]
    for name in ("a.png", "thumb_print.png", *copies):
        save(tmp_path / name)
    (tmp_path / "a.xml").write_text(
        page_xml('<AlternativeImage filename="deskewed.png"/>', "a.png")
    )
    remarks = []
    assert [s.stem for s in find_pages([tmp_path], remark=remarks.append)] == ["a", "thumb_print"]
    assert len(remarks) == len(copies)
    assert [source.stem for source in find_pages([tmp_path / "a_thumb.jpg"])] == ["a_thumb"]


def test_of_the_images_that_mets_puts_on_a_page_the_largest_counts(tmp_path, page_xml):
    save(tmp_path / "MIN/s.png", (40, 20))
    save(tmp_path / "MAX/m.png")
    (tmp_path / "a.xml").write_text(page_xml(image="MIN/s.png"))
    names = ["MIN/s.png", "MAX/m.png", "a.xml"]
    files = (f'<fileGrp><file ID="{n}"><FLocat x:href="{n}"/></file></fileGrp>' for n in names)
    pointers = "".join(f'<fptr FILEID="{name}"/>' for name in names)
    (tmp_path / "mets.xml").write_text(
        f'<mets xmlns:x="http://www.w3.org/1999/xlink">{"".join(files)}<div>{pointers}</div></mets>'
    )
    assert [(s.stem, s.image_name) for s in find_pages([tmp_path])] == [("a", "m.png")]


def test_one_alto_file_gives_each_page_of_a_tiff_its_own_lines(tmp_path):
    def describe(*words):
        line = '<Page><TextBlock><TextLine><String CONTENT="{}"/></TextLine></TextBlock></Page>'
        pages = "".join(map(line.format, words))
        (tmp_path / "v.xml").write_text(f"<alto><Layout>{pages}</Layout></alto>")
        return list(find_pages([tmp_path]))

    save(tmp_path / "v.tif", save_all=True, append_images=[Image.new("L", (333, 517))])
    pages = [(s.stem, s.page().size, next(s.page().lines).text) for s in describe("one", "two")]
    assert pages == [("v_0001", (400, 200), "one"), ("v_0002", (333, 517), "two")]
    assert "(3) are not those of" in str(describe("one", "two", "three")[0])


@pytest.mark.parametrize("name", ["form.pdf", "layered.pdf"])
def test_a_pdf_with_forms_or_layers_has_its_scans_resolution(cases, name):
    folder = cases / "pdf-layers-and-forms"
    source, control = find_pages([folder / name, folder / "layered-control.pdf"])
    assert decode(source.image()).shape == decode(control.image()).shape


def test_pdfium_is_called_from_one_thread_whoever_asks(tmp_path, monkeypatch):
    save(tmp_path / "book.pdf")
    threads, document = set(), pypdfium2.PdfDocument
    monkeypatch.setattr(
        pypdfium2, "PdfDocument", lambda file: threads.add(threading.get_ident()) or document(file)
    )
    (source,) = find_pages([tmp_path])
    with ThreadPoolExecutor(2) as pool:
        assert pool.submit(source.size).result() == decode(source.image()).shape[::-1]
    assert len(threads) == 1


def test_xml_past_a_limit_gets_a_plain_message(tmp_path):
    (tmp_path / "a.xml").write_text("<a>" * 999 + "</a>" * 999)
    (problem,) = find_pages([tmp_path])
    assert "nested too deeply" in str(problem) and "XML_" not in str(problem)
