import io
import pickle
import shutil

import pytest
from PIL import Image

from copista.clients.formats.finding import find_pages
from copista.clients.formats.marks import GAP
from copista.clients.formats.provenance import text_fingerprint
from copista.clients.formats.writing import write_page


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


def test_pages_with_one_stem_get_stems_of_their_own(tmp_path):
    for name in ("a/1.png", "b/1.jp2", "b/1.png", "b/2.png", "out/3.png"):
        save(tmp_path / name)
    stems = [source.stem for source in find_pages([tmp_path], outside=tmp_path / "out")]
    assert stems == ["a_1", "b_1", "b_1_2", "2"]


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
    assert source_of().edition(output.fingerprints) == f"{GAP}\nlugar de"
    assert source_of().edition(output.fingerprints, confirm=True) == "en un\nlugar de"


def test_copistas_line_is_known_after_it_is_wrapped_again(tmp_path, source_of):
    (tmp_path / "p.txt").write_bytes(b"en un lugar de\r\nla Mancha de cuyo")
    written = {text_fingerprint("lugar de la Mancha"), text_fingerprint("en")}
    assert source_of().edition(written) == f"en un {GAP}\n{GAP} de cuyo"
