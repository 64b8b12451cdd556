import io
import zipfile

import pikepdf
import pytest
from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.clients.inputs.files import File, unzip
from copista.clients.inputs.scans import scans_of
from copista.learner.imaging.decoding import decode


@pytest.mark.parametrize(
    ("name", "pages", "dpi", "size"),
    [
        ("fax.tif", 1, (200, 100), (60, 80)),
        ("fax.tif", 2, (200, 100), (60, 80)),
        ("fax.png", 1, (100, 200), (120, 40)),
        ("fax.tif", 1, (204, 196), (60, 40)),
        ("fax.tif", 1, (2, 1), (60, 40)),
    ],
)
def test_pixels_are_made_square(tmp_path, name, pages, dpi, size):
    first, *others = [Image.new("1", (60, 40), 1) for _ in range(pages)]
    first.save(tmp_path / name, dpi=dpi, save_all=pages > 1, append_images=others)
    scans = scans_of(File(tmp_path / name))
    assert [decode(scan.image()).shape[::-1] for scan in scans] == [size] * pages
    assert (scans[0].size(), scans[0].unstretched.size()) == (size, (60, 40))


def test_a_locked_pdf_is_said_to_need_a_password(tmp_path):
    (pdf := pikepdf.new()).add_blank_page()
    pdf.save(tmp_path / "locked.pdf", encryption=pikepdf.Encryption(user="u", owner="o"))
    with pytest.raises(BadFile, match=r"needs a password.*a copy without one"):
        scans_of(File(tmp_path / "locked.pdf"))


@pytest.mark.parametrize("name", ["An\u0303o".encode(), "Año".encode(), "Año".encode("cp437")])
def test_a_zip_that_does_not_name_its_encoding_keeps_its_accents(tmp_path, name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("#" * len(name), "text")
    (tmp_path / "a.zip").write_bytes(data.getvalue().replace(b"#" * len(name), name))
    (file,) = unzip(tmp_path / "a.zip")
    assert (file.place.name, file.read(9)) == ("Año", b"text")
