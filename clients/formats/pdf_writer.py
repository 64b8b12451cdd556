"""A volume as a PDF: each scan, with invisible text on its words.

PDF libraries hold every page's objects until they save, so the objects are written here.
"""

import cmath
import io
import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import IO

import regex
from PIL import Image

from copista.clients.formats.coordinates import DESCENT
from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import opened
from copista.clients.formats.marks import untagged
from copista.clients.formats.model import Ink, Line, Points, bounds
from copista.clients.formats.tree import legal
from copista.clients.formats.volume import Add, VolumePage
from copista.learner.direction import has_leftward, reordered, runs_leftward
from copista.learner.imaging.files import first_page, orientation

POINTS = 72 / 300
"""A pixel's size on the page."""
FILE_BYTES = 9 << 30
"""An object's place in the file has ten digits."""
CODES = 255
"""Signs in one font."""
WIDTH = 0.5
"""Of every sign, in ems."""
SPACE = 0.15
"""The least room between two words, in ems, without which poppler joins them."""
LEVEL = 0.05
"""The steepest slope that counts as level. Poppler would part a line at a slight one."""
QUARTER = math.pi / 2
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
        pdf = _Pdf(file)
        yield pdf.add_page
        pdf.finish(title)


class _Pdf:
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
        if self._file.tell() + len(data) > FILE_BYTES:
            raise BadFile(f"{folio.stem}: the PDF is full; export the other pages on their own")
        width, height = folio.page.size
        lines = [untagged(line) for line in folio.page.lines if line.text]
        angles = _angles(lines)
        if runs_leftward(" ".join(line.text for line in lines)):
            self._direction = "R2L"  # PDFium orders words only by this.
        signs = list(dict.fromkeys(_signs(" ".join(["", *(reordered(x.text) for x in lines)]))))
        codes = {sign: divmod(number, CODES) for number, sign in enumerate(signs)}
        content = [
            f"{POINTS} 0 0 {POINTS} 0 0 cm q {width} 0 0 {height} 0 0 cm",
            f"{TURNS.get(turn, '1 0 0 1 0 0')} cm /Scan Do Q BT 3 Tr",
        ]
        for line, angle in zip(lines, angles, strict=True):
            content += _commands(line, angle, height, codes)
        fonts = " ".join(
            f"/F{start // CODES} {self._font(signs[start : start + CODES])}"
            for start in range(0, len(signs), CODES)
        )
        page = self._object(
            f"/Type /Page /Parent {self.PAGES} "
            f"/MediaBox [0 0 {width * POINTS:.2f} {height * POINTS:.2f}] "
            f"/Rotate {_usual_turn(lines, angles) if folio.page.turn is None else folio.page.turn} "
            f"/Resources << /XObject << /Scan {self._object(about, data)} >> /Font << {fonts} >> >>"
            f" /Contents {self._stream(*content, 'ET')}"
        )
        self._labels[page] = folio.stem

    def finish(self, title: str) -> None:
        names = enumerate(self._labels.values())
        labels = "\n".join(f"{number} << /P {_string(name)} >>" for number, name in names)
        catalog = self._object(
            f"/Type /Catalog /Pages {self.PAGES} /PageLabels << /Nums [{labels}] >> "
            f"/ViewerPreferences << /Direction /{self._direction} >>"
        )
        about = self._object(f"/Title {_string(title)}")
        self._offsets[0] = self._file.tell()
        self._write(1, f"/Type /Pages /Count {len(self._labels)} /Kids [{' '.join(self._labels)}]")
        start, size = self._file.tell(), len(self._offsets) + 1
        self._file.write(b"xref\n0 %d\n0000000000 65535 f \n" % size)
        self._file.writelines(b"%010d 00000 n \n" % offset for offset in self._offsets)
        trailer = f"<< /Size {size} /Root {catalog} /Info {about} >>"
        self._file.write(f"trailer\n{trailer}\nstartxref\n{start}\n%%EOF\n".encode())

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


def _string(text: str) -> str:
    return f"<feff{legal(text).encode('utf-16-be').hex()}>"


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


def _commands(
    line: Line, angle: float, top: int, codes: dict[str, tuple[int, int]]
) -> Iterator[str]:
    """Each word stretched over its ink. They share a baseline and a size, to be found as a line."""
    words: Sequence[Ink] = [word for word in line.words if word.text]
    if " ".join(word.text for word in words) != line.text or not all(w.polygon for w in words):
        words = [line]
    cos, sin = math.cos(angle), math.sin(angle)

    def box(points: Points) -> tuple[int, int, int, int]:
        """Along the line and up from it, with y upwards as in a PDF."""
        turned = ((x * cos + (top - y) * sin, (top - y) * cos - x * sin) for x, y in points)
        return bounds(tuple((round(along), round(up)) for along, up in turned))

    boxes = [box(word.polygon or line.baseline or ((0, 0), (top, 0))) for word in words]
    texts = [word.text for word in words]
    if has_leftward(line.text):  # A PDF has its signs in the order of the ink.
        texts = reordered(line.text).split(" ", len(words) - 1)
        boxes.sort()
    size = max(median(high - low for _, low, _, high in boxes), top / 100)
    foot = median(low for _, low, _, _ in boxes) + DESCENT * size
    limits = [*(start - SPACE * size for start, *_ in boxes[1:]), math.inf]
    for text, (start, _, end, _), limit in zip(texts, boxes, limits, strict=True):
        signs = _signs(text)
        stretch = max(min(end, limit) - start, 1) / (WIDTH * len(signs))
        x, y = start * cos - foot * sin, start * sin + foot * cos
        matrix = (stretch * cos, stretch * sin, -size * sin, size * cos, x, y)
        yield " ".join(f"{number:.3f}" for number in matrix) + " Tm"
        for font, run in groupby((codes[sign] for sign in (*signs, " ")), lambda code: code[0]):
            yield f"/F{font} 1 Tf <{bytes(code + 1 for _, code in run).hex()}> Tj"


def _angles(lines: Sequence[Line]) -> list[float]:
    """The way that each line's ink runs, in radians anticlockwise from the right.

    A baseline that runs leftwards may only have been drawn so. The order of the words tells that
    from a page that is upside down.
    """

    def is_upside_down(line: Line) -> bool:
        first, last = (bounds(line.words[end].polygon)[0] for end in (0, -1))
        return (last < first) != runs_leftward(line.text)

    def chord(line: Line) -> complex:
        (x0, y0), *_, (x1, y1) = line.baseline or ((0, 0), (1, 0))
        return complex(x1 - x0, y0 - y1)

    level = {line for line in lines if abs(chord(line).real) > abs(chord(line).imag)}
    votes = [is_upside_down(line) for line in level if len(line.words) > 1]
    upside_down = 2 * sum(votes) > len(votes)
    angles = []
    for line in lines:
        backwards = line in level and (chord(line).real < 0) != upside_down
        angle = cmath.phase(-chord(line) if backwards else chord(line))
        square = round(angle / QUARTER) * QUARTER
        angles.append(square if abs(angle - square) <= LEVEL else angle)
    return angles


def _usual_turn(lines: Sequence[Line], angles: Sequence[float]) -> int:
    """The degrees, clockwise, that set most of a page's text upright."""
    letters = Counter({0: 0})
    for line, angle in zip(lines, angles, strict=True):
        letters[round(angle / QUARTER) % 4 * 90] += len(line.text)
    return letters.most_common(1)[0][0]


def _signs(text: str) -> list[str]:
    return regex.findall(r" |\X", text)
