"""A volume as a PDF: each scan, with invisible text on its words.

PDF libraries hold every page's objects until they save, so the objects are written here.
"""

import io
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO

from PIL import Image

from copista.clients.formats.coordinates import DESCENT
from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import opened
from copista.clients.formats.model import Page
from copista.clients.formats.pdf_text import WIDTH, TextLayer, string
from copista.clients.formats.volume import Add, VolumePage
from copista.learner.imaging.files import first_page, orientation

USUAL_DPI = 300
STATED_DPI = range(100, 4801)
"""The resolutions that are believed. Cameras state 72 or 96, whatever they photographed."""
FILE_BYTES = 9 << 30
"""An object's place in the file has ten digits."""
LOSSY = ("JPEG", "MPO", "HEIF", "AVIF", "WEBP")
FILTERS = {"JPEG": "DCTDecode", "MPO": "DCTDecode", "JPEG2000": "JPXDecode"}
"""The formats that a PDF holds as they are."""
TURNS = {
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}
"""For each EXIF orientation, the matrix that sets an image upright in its unit square."""


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    with path.open("wb") as file:
        pdf = PdfFile(file)
        yield pdf.add_page
        pdf.finish(title)


class PdfFile:
    """A file that grows by one object at a time."""

    PAGES = "1 0 R"
    """Each page names the list of them all, which is written last."""

    def __init__(self, file: IO[bytes]) -> None:
        file.write(b"%PDF-1.5\n%\xe2\xe3\xcf\xd3\n")
        self._file, self._offsets = file, [0]
        self._labels: dict[str, str] = {}
        """By the reference to a page."""
        self._direction = "L2R"

    def add_page(self, folio: VolumePage) -> None:
        with opened(io.BytesIO(folio.image), folio.image_name) as image:
            data, about, turn = _embedded(image, folio.image)
            across, down = _resolution(image)
        if self._file.tell() + len(data) > FILE_BYTES:
            raise BadFile(f"{folio.stem}: the PDF is full; export the other pages on their own")
        page = self.add_text(
            folio.page, (72 / across, 72 / down), (self._object(about, data), turn)
        )
        self._labels[page] = folio.stem

    def add_text(self, page: Page, pixel: tuple[float, float], scan: tuple[str, int] | None) -> str:
        """Add a page whose pixels have that size in points, and return the reference to it.

        `scan` is the reference to its image, with the orientation that this still has.
        """
        (width, height), text = page.size, TextLayer(page)
        if text.runs_leftward:
            self._direction = "R2L"  # PDFium orders words only by this.
        fonts = " ".join(f"/F{n} {self._font(signs)}" for n, signs in enumerate(text.fonts))
        content, images, turn = [f"{pixel[0]:.6f} 0 0 {pixel[1]:.6f} 0 0 cm"], "", 0
        if scan:
            images = f"/XObject << /Scan {scan[0]} >>"
            turn = text.usual_turn if page.turn is None else page.turn
            upright = TURNS.get(scan[1], "1 0 0 1 0 0")
            content.append(f"q {width} 0 0 {height} 0 0 cm {upright} cm /Scan Do Q")
        reference = self._object(
            f"/Type /Page /Parent {self.PAGES} /Rotate {turn} "
            f"/MediaBox [0 0 {width * pixel[0]:.2f} {height * pixel[1]:.2f}] "
            f"/Resources << {images} /Font << {fonts} >> >> "
            f"/Contents {self._stream(*content, *text.commands())}"
        )
        self._labels[reference] = ""
        return reference

    def finish(self, title: str) -> None:
        names = enumerate(self._labels.values())
        labels = "\n".join(f"{number} << /P {string(name)} >>" for number, name in names)
        catalog = self._object(
            f"/Type /Catalog /Pages {self.PAGES} /PageLabels << /Nums [{labels}] >> "
            f"/ViewerPreferences << /Direction /{self._direction} >> {self._bookmarks()}"
        )
        about = self._object(f"/Title {string(title)}")
        self._offsets[0] = self._file.tell()
        self._write(1, f"/Type /Pages /Count {len(self._labels)} /Kids [{' '.join(self._labels)}]")
        start, size = self._file.tell(), len(self._offsets) + 1
        self._file.write(b"xref\n0 %d\n0000000000 65535 f \n" % size)
        self._file.writelines(b"%010d 00000 n \n" % offset for offset in self._offsets)
        trailer = f"<< /Size {size} /Root {catalog} /Info {about} >>"
        self._file.write(f"trailer\n{trailer}\nstartxref\n{start}\n%%EOF\n".encode())

    def _bookmarks(self) -> str:
        """The catalog's entries for a bookmark at each folder, if there are several."""
        folders = groupby(self._labels, lambda page: self._labels[page].rpartition("/")[0])
        starts = [(folder or self._labels[first], first) for folder, (first, *_) in folders]
        if len(starts) < 2:
            return ""
        first = len(self._offsets) + 1
        root = first + len(starts)
        for number, (name, page) in enumerate(starts, first):
            before = f"/Prev {number - 1} 0 R" if number > first else ""
            after = f"/Next {number + 1} 0 R" if number + 1 < root else ""
            self._object(
                f"/Title {string(name)} /Parent {root} 0 R /Dest [{page} /Fit] {before} {after}"
            )
        self._object(
            f"/Type /Outlines /First {first} 0 R /Last {root - 1} 0 R /Count {len(starts)}"
        )
        return f"/Outlines {root} 0 R /PageMode /UseOutlines"

    def _font(self, signs: Sequence[str]) -> str:
        """Blank glyphs, which stand for any signs, with codes from 1 on."""
        width, foot = round(1000 * WIDTH), round(-1000 * DESCENT)
        box = f"0 {foot} {width} {1000 + foot}"
        meanings = self._stream(
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Signs def",
            "/CMapType 2 def 1 begincodespacerange <00> <ff> endcodespacerange",
            *(
                f"1 beginbfchar <{code:02x}> <{sign.encode('utf-16-be').hex()}> endbfchar"
                for code, sign in enumerate(signs, 1)
            ),
            "endcmap CMapName currentdict /CMap defineresource pop end end",
        )
        return self._object(
            f"/Type /Font /Subtype /Type3 /FontBBox [{box}] /FontMatrix [0.001 0 0 0.001 0 0] "
            f"/CharProcs << /blank {self._stream(f'{width} 0 {box} d1')} >> "
            f"/Encoding << /Differences [1{' /blank' * len(signs)}] >> /ToUnicode {meanings} "
            f"/FirstChar 1 /LastChar {len(signs)} /Widths [{f'{width} ' * len(signs)}]"
        )

    def _stream(self, *rows: str) -> str:
        return self._object("/Filter /FlateDecode", zlib.compress("\n".join(rows).encode()))

    def _object(self, entries: str, data: bytes | None = None) -> str:
        """Write a dictionary, with its stream if it has one. Returns the reference to it."""
        self._offsets.append(self._file.tell())
        self._write(len(self._offsets), entries, data)
        return f"{len(self._offsets)} 0 R"

    def _write(self, number: int, entries: str, data: bytes | None = None) -> None:
        length = "" if data is None else f" /Length {len(data)}"
        self._file.write(f"{number} 0 obj\n<< {entries}{length} >>\n".encode())
        if data is not None:
            self._file.writelines((b"stream\n", data, b"\nendstream\n"))
        self._file.write(b"endobj\n")


def _resolution(image: Image.Image) -> tuple[float, float]:
    """Dots per inch, across and down the upright scan."""
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not all(math.isfinite(dpi) and round(dpi) in STATED_DPI for dpi in (across, down)):
        return USUAL_DPI, USUAL_DPI
    return (down, across) if orientation(image) > 4 else (across, down)


def _embedded(image: Image.Image, data: bytes) -> tuple[bytes, str, int]:
    """An image's stream, the entries of its dictionary, and the orientation that it still has."""
    filter, turn, format = FILTERS.get(image.format or ""), orientation(image), image.format
    if filter is None or image.mode not in ("L", "RGB"):
        image, turn = first_page(image), 1
        if format in LOSSY:
            image.save(file := io.BytesIO(), "JPEG", quality=92)
            data, filter = file.getvalue(), "DCTDecode"
        else:
            data, filter = zlib.compress(image.tobytes()), "FlateDecode"
    about = (
        f"/Subtype /Image /Width {image.width} /Height {image.height} /Filter /{filter} "
        f"/ColorSpace /Device{'RGB' if image.mode == 'RGB' else 'Gray'} "
        f"/BitsPerComponent {1 if image.mode == '1' else 8}"
    )
    return data, about, turn
