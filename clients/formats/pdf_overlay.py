"""A PDF made searchable: the same file, with invisible text over its pages."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pikepdf

from copista.clients.formats.errors import BadFile
from copista.clients.formats.pdf_writer import USUAL_DPI, PdfFile
from copista.clients.formats.volume import Add, VolumePage


@contextmanager
def writer(path: Path, original: Path | BinaryIO, name: str) -> Iterator[Add]:
    """Each page that is added gives its text to the page of `original` that has its `number`."""
    numbers: list[int] = []

    def add(folio: VolumePage) -> None:
        layers.add_text(folio.page, (72 / USUAL_DPI, 72 / USUAL_DPI), scan=None)
        numbers.append(folio.number)

    with tempfile.TemporaryFile(dir=path.parent) as text:
        layers = PdfFile(text)
        yield add
        layers.finish(name)
        try:
            with pikepdf.open(original) as pdf, pikepdf.open(text) as overlay:
                for number, layer in zip(numbers, overlay.pages, strict=True):
                    page = pdf.pages[number - 1]
                    page.add_overlay(layer, _shown(page))
                pdf.save(path, encryption=pdf.is_encrypted, fix_metadata_version=False)
        except (pikepdf.PdfError, IndexError) as error:
            raise BadFile(f"{name}: no text can be added ({error}); save the PDF again") from None


def _shown(page: pikepdf.Page) -> pikepdf.Rectangle:
    """The part of a page that was rendered and read."""
    return pikepdf.Rectangle(page.cropbox) & pikepdf.Rectangle(page.mediabox)
