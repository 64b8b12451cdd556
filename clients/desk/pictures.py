"""Scans and snippets as a browser can show them."""

import io

from copista.clients.client import Client
from copista.clients.formats.images import opened
from copista.clients.workflows.stored import scan_of
from copista.learner.imaging.files import first_page

LONGEST_SIDE = 5000
"""In pixels. The page's coordinates stay those of the whole scan."""


def scan(client: Client, document: str) -> bytes:
    return _jpeg(scan_of(client, document), document)


def snippet(client: Client, target: str) -> bytes:
    """The ink of a read, word, label or region."""
    return _jpeg(client.get(target).image, target)


def _jpeg(data: bytes, name: str) -> bytes:
    """Turned as the daemon sees it. Browsers show neither TIFF nor JPEG 2000."""
    with opened(io.BytesIO(data), name) as image:
        page = first_page(image)
        page = page.convert("L") if page.mode == "1" else page
        page.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        page.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()
