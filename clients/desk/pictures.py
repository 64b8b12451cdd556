"""Scans and snippets as a browser can show them."""

import io

from PIL import Image

from copista.clients.client import Client
from copista.clients.workflows.stored import scan_of
from copista.learner.imaging.decoding import decode
from copista.learner.imaging.files import load_frame, open_image, page_frames
from copista.proto import limits

LONGEST_SIDE = 5000
"""In pixels. The page's coordinates stay those of the whole scan."""


def scan(client: Client, document: str) -> bytes:
    """A JPEG, turned as the daemon sees it. Browsers show neither TIFF nor JPEG 2000."""
    image = open_image(io.BytesIO(data := scan_of(client, document)))
    image = load_frame(image, page_frames(image)[0])
    if image.mode != "RGB":
        image = Image.fromarray(decode(data, limits.SCAN_PIXELS))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return _jpeg(image)


def snippet(client: Client, target: str) -> bytes:
    """A JPEG of a read, word, label or region."""
    return _jpeg(Image.fromarray(decode(client.get(target).image)))


def _jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()
