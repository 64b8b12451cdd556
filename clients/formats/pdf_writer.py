"""A volume as a PDF: each scan, with invisible text on its words."""

import cmath
import io
import math
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from statistics import median

import regex
from pikepdf import Array, Dictionary, Job, Name, Page, Pdf, Stream
from PIL import Image

from copista.clients.formats.coordinates import DESCENT
from copista.clients.formats.images import opened
from copista.clients.formats.marks import untagged
from copista.clients.formats.model import Ink, Line, Points, bounds
from copista.clients.formats.tree import legal
from copista.clients.formats.volume import Add, VolumePage
from copista.learner.direction import has_leftward, reordered, runs_leftward
from copista.learner.imaging.files import first_page, orientation

POINTS = 72 / 300
"""A pixel's size on the page."""
PART_BYTES = 64 << 20
PART_PAGES = 100
"""The most that is held in memory. A larger volume is saved in parts, which are then joined."""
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
FILTERS = {"JPEG": Name.DCTDecode, "MPO": Name.DCTDecode, "JPEG2000": Name.JPXDecode}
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
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".copista-") as scratch:
        parts: list[str] = []
        part, held = _blank(title), 0

        def save() -> None:
            parts.append(str(Path(scratch, f"{len(parts)}.pdf").absolute()))
            part.save(parts[-1], min_version="1.5")

        def add(folio: VolumePage) -> None:
            nonlocal part, held
            if held > PART_BYTES or len(part.pages) == PART_PAGES:
                save()
                part, held = _blank(title), 0
            held += _add_page(part, folio)

        yield add
        save()
        # Only a job copies pages without holding their images.
        Job(["qpdf", parts[0], "--pages", *parts, "--", str(path.absolute())]).run()


def _blank(title: str) -> Pdf:
    pdf = Pdf.new()
    pdf.docinfo.Title = legal(title)
    pdf.Root.PageLabels = Dictionary(Nums=[])
    return pdf


def _add_page(pdf: Pdf, folio: VolumePage) -> int:
    """Returns the size of its image."""
    with opened(io.BytesIO(folio.image), folio.image_name) as image:
        data, about, turn = _embedded(image, folio.image)
    width, height = folio.page.size
    lines = [untagged(line) for block in folio.page.blocks for line in block.lines if line.text]
    angles = _angles(lines)
    if runs_leftward(" ".join(line.text for line in lines)):  # PDFium orders words only by this.
        pdf.Root.ViewerPreferences = Dictionary(Direction=Name.R2L)
    signs = list(dict.fromkeys(_signs(" ".join(["", *(reordered(x.text) for x in lines)]))))
    codes = {sign: divmod(number, CODES) for number, sign in enumerate(signs)}
    fonts = {
        f"/F{start // CODES}": pdf.make_indirect(_font(pdf, signs[start : start + CODES]))
        for start in range(0, len(signs), CODES)
    }
    content = [
        f"{POINTS} 0 0 {POINTS} 0 0 cm q {width} 0 0 {height} 0 0 cm",
        f"{TURNS.get(turn, '1 0 0 1 0 0')} cm /Scan Do Q BT 3 Tr",
        *(
            each
            for pair in zip(lines, angles, strict=True)
            for each in _commands(*pair, height, codes)
        ),
        "ET",
    ]
    page = Dictionary(
        Type=Name.Page,
        MediaBox=[0, 0, width * POINTS, height * POINTS],
        Rotate=_usual_turn(lines, angles) if folio.turn is None else folio.turn,
        Resources=Dictionary(XObject={"/Scan": Stream(pdf, data, about)}, Font=fonts),
        Contents=Stream(pdf, "\n".join(content).encode()),
    )
    pdf.Root.PageLabels.Nums.extend(Array([len(pdf.pages), Dictionary(P=legal(folio.stem))]))
    pdf.pages.append(Page(page))
    return len(data)


def _embedded(image: Image.Image, data: bytes) -> tuple[bytes, Dictionary, int]:
    """An image's stream, its dictionary, and the orientation that it still has."""
    filter, turn, format = FILTERS.get(image.format or ""), orientation(image), image.format
    if filter is None or image.mode not in ("L", "RGB"):
        image, turn = first_page(image), 1
        if format in LOSSY:
            image.save(file := io.BytesIO(), "JPEG", quality=92)
            data, filter = file.getvalue(), Name.DCTDecode
        else:
            data, filter = zlib.compress(image.tobytes()), Name.FlateDecode
    about = Dictionary(
        Subtype=Name.Image,
        Width=image.width,
        Height=image.height,
        ColorSpace=Name.DeviceRGB if image.mode == "RGB" else Name.DeviceGray,
        BitsPerComponent=1 if image.mode == "1" else 8,
        Filter=filter,
    )
    return data, about, turn


def _font(pdf: Pdf, signs: Sequence[str]) -> Dictionary:
    """Blank glyphs, which stand for any signs, with codes from 1 on."""
    width, box = round(1000 * WIDTH), [0, round(-1000 * DESCENT), round(1000 * WIDTH)]
    box.append(1000 + box[1])
    meanings = "".join(
        f"1 beginbfchar <{code:02x}> <{sign.encode('utf-16-be').hex()}> endbfchar\n"
        for code, sign in enumerate(signs, 1)
    )
    cmap = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Signs def\n"
        f"/CMapType 2 def 1 begincodespacerange <00> <ff> endcodespacerange\n{meanings}"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    return Dictionary(
        Type=Name.Font,
        Subtype=Name.Type3,
        FontBBox=box,
        FontMatrix=[0.001, 0, 0, 0.001, 0, 0],
        CharProcs={"/blank": Stream(pdf, f"{width} 0 {' '.join(map(str, box))} d1".encode())},
        Encoding=Dictionary(Differences=[1, *[Name.blank] * len(signs)]),
        FirstChar=1,
        LastChar=len(signs),
        Widths=[width] * len(signs),
        ToUnicode=Stream(pdf, cmap.encode()),
    )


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
