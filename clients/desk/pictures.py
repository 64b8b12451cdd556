"""Scans, thumbnails and snippets as a browser can show them."""

import io
import sys

import msgspec
from PIL import Image, ImageOps

from copista.clients.client import Client
from copista.clients.formats.images import opened
from copista.clients.workflows.stored import lines_of, scan_of
from copista.learner.imaging.files import first_page
from copista.proto import replies

LONGEST_SIDE = 5000
"""In pixels. The page's coordinates stay those of the whole scan."""
THUMBNAIL_SIDE = 128


def scan(client: Client, document: str) -> bytes:
    return _jpeg(_page(scan_of(client, document), document))


def thumbnail(client: Client, document: str) -> bytes:
    page = _page(scan_of(client, document), document, THUMBNAIL_SIDE)
    return _jpeg(page.rotate(-upright_turn(client.layout(document)), expand=True))


def snippet(client: Client, target: str) -> bytes:
    """The ink of a read, word, label or region, on paper made white."""
    return _jpeg(ImageOps.autocontrast(_page(client.get(target).image, target)))


def stretch(client: Client, line: str, left: str, right: str) -> bytes:
    """The same for the part of a line between two columns of its image."""
    image = _page(client.get(line).image, line, sys.maxsize)
    ends = msgspec.convert((left, right), tuple[int, int], strict=False)
    start, stop = sorted(min(max(x, 0), image.width - 1) for x in ends)
    return _jpeg(ImageOps.autocontrast(image.crop((start, 0, stop + 1, image.height))))


def upright_turn(layout: replies.Layout) -> int:
    """In degrees clockwise: the turn that a person gave, or else the one that the lines show."""
    if layout.turn is not None:
        return layout.turn
    baselines = [line.baseline for line in lines_of(layout) if line.baseline]
    right, down = (sum(each[-1][axis] - each[0][axis] for each in baselines) for axis in (0, 1))
    if abs(down) > abs(right):
        return 270 if down > 0 else 90
    # In other programs' files, a baseline that runs leftward was only drawn from its other end.
    return 180 if right < 0 and not layout.xml else 0


def _page(data: bytes, name: str, side: int = LONGEST_SIDE) -> Image.Image:
    with opened(io.BytesIO(data), name) as image:
        image.draft(None, (side, side))
        page = first_page(image)
        page = page.convert("L") if page.mode == "1" else page
        page.thumbnail((side, side))
        return page.copy()


def _jpeg(image: Image.Image) -> bytes:
    """Browsers show neither TIFF nor JPEG 2000."""
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()
