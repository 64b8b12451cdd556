"""One page's image: a file of its own, or a page of a TIFF or PDF file."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pypdfium2
from PIL import ExifTags, Image

from copista.clients.files.images import IMAGE_SUFFIX
from copista.clients.files.text import BadFile
from copista.clients.formats.member import MAX_SCAN_BYTES, Member
from copista.clients.formats.model import Size

IMAGE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "JPEG2000", "PPM")
JPEG_2000 = (".j2k", ".jpf", ".jpx")
MAX_RENDERED_PIXELS = 50_000_000
DEFAULT_SCALE = 300 / 72
"""Pixels a point, for a PDF page that is not made of one large image."""


def is_scan(member: Member) -> bool:
    suffix = member.place.suffix.lower()
    return bool(IMAGE_SUFFIX.fullmatch(suffix)) or suffix in JPEG_2000


def is_pdf(member: Member) -> bool:
    return member.place.suffix.lower() == ".pdf"


@dataclass(frozen=True)
class Scan:
    file: Member
    number: int = 0
    """Its page in the file, from 1; 0 where the file itself is the image."""
    alone: bool = True
    """Whether the file has no other page."""

    def __str__(self) -> str:
        return str(self.file) if self.alone else f"{self.file}#{self.number}"

    @property
    def stem(self) -> str:
        return self.file.place.stem + ("" if self.alone else f"_{self.number:04}")

    def image(self) -> bytes:
        if not self.number:
            return self.file.read(MAX_SCAN_BYTES)
        saved = io.BytesIO()
        if is_pdf(self.file):
            with _pdf(self.file) as pdf:
                page = pdf[self.number - 1]
                bitmap = page.render(scale=_scale(page), grayscale=True, draw_annots=False)
                bitmap.to_pil().save(saved, "PNG", compress_level=3)
        else:
            with _image(self.file) as tiff:
                tiff.seek(self.number - 1)
                tiff.copy().save(saved, "TIFF", compression="tiff_adobe_deflate")
        return saved.getvalue()

    def size(self) -> Size:
        """Width and height after EXIF rotation."""
        if is_pdf(self.file):
            with _pdf(self.file) as pdf:
                page = pdf[self.number - 1]
                scale = _scale(page)
                return math.ceil(page.get_width() * scale), math.ceil(page.get_height() * scale)
        with _image(self.file) as image:
            image.seek(max(self.number - 1, 0))
            width, height = image.size
            # Pillow gives a TIFF's size already turned.
            turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation)
            return (height, width) if turned in (5, 6, 7, 8) else (width, height)


def scans_of(file: Member) -> list[Scan]:
    if is_pdf(file):
        with _pdf(file) as pdf:
            count = len(pdf)
        return [Scan(file, number, count == 1) for number in range(1, count + 1)]
    if file.place.suffix.lower() in (".tif", ".tiff"):
        with _image(file) as tiff:
            count = getattr(tiff, "n_frames", 1)
        if count > 1:
            return [Scan(file, number, False) for number in range(1, count + 1)]
    return [Scan(file)]


def _scale(page: Any) -> float:
    """Pixels a point that keep the resolution of the sharpest image that fills much of a page."""
    area = page.get_width() * page.get_height()
    scales = []
    for image in page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        if (covered := (right - left) * (top - bottom)) > area / 4:
            scales.append(math.sqrt(math.prod(image.get_px_size()) / covered))
    scale = min(max(scales, default=DEFAULT_SCALE), math.sqrt(MAX_RENDERED_PIXELS / area))
    return scale * (1 - 1e-6)  # Sizes are rounded up, which must not add a pixel.


def _opened(file: Member) -> Path | io.BytesIO:
    return io.BytesIO(file.read(MAX_SCAN_BYTES)) if file.inner else file.path


@contextmanager
def _pdf(file: Member) -> Iterator[Any]:
    try:
        with pypdfium2.PdfDocument(_opened(file)) as pdf:
            yield pdf
    except (pypdfium2.PdfiumError, OSError) as error:
        raise BadFile(f"{file}: the PDF cannot be read ({error}); save it again") from None


@contextmanager
def _image(file: Member) -> Iterator[Image.Image]:
    opened = _opened(file)
    try:
        with Image.open(opened, formats=IMAGE_FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise BadFile(f"{file}: the image has too many pixels; scale it down") from None
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged files.
        raise BadFile(f"{file}: the image cannot be read; save it again") from error
