"""Rendering a page of a PDF at the resolution of its scan."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Size
from copista.clients.inputs.files import File

MAX_RENDERED_PIXELS = 50_000_000
DEFAULT_SCALE = 300 / 72
"""Pixels a point, for a page whose scan's resolution is not known."""
LAYER_PIXELS = 4_000_000
"""The most that a colour layer has whose mask holds the writing."""
MASK_ZOOM = 6
"""How much finer than its layer such a mask can be."""

Result = TypeVar("Result")

_pdfium = ThreadPoolExecutor(1, "pdfium")
"""PDFium is not thread-safe, so its objects are made, used and freed on this thread alone."""


def page_count(file: File) -> int:
    return _of(file, len)


def size(file: File, number: int) -> Size:
    def measure(pdf: Any) -> Size:
        scale = _scale(page := pdf[number - 1])
        return math.ceil(page.get_width() * scale), math.ceil(page.get_height() * scale)

    return _of(file, measure)


def render(file: File, number: int) -> Image.Image:
    def draw(pdf: Any) -> Image.Image:
        scale = _scale(page := pdf[number - 1])
        grey: Image.Image = page.render(scale=scale, grayscale=True, draw_annots=False).to_pil()
        return grey.copy()  # The bitmap's memory goes with the document.

    return _of(file, draw)


def _scale(page: Any) -> float:
    """Pixels a point that keep the resolution of the sharpest image that fills much of a page."""
    import pypdfium2

    area = page.get_width() * page.get_height()
    scales = []
    for image in list(page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
        pixels = math.prod(image.get_px_size())
        if (covered := _covered(image)) > area / 4:
            scales.append(scale := math.sqrt(pixels / covered))
            # PDFium does not tell a mask's resolution.
            if scale < DEFAULT_SCALE and pixels < LAYER_PIXELS and _is_masked(image):
                scales.append(min(DEFAULT_SCALE, MASK_ZOOM * scale))
    scale = min(max(scales, default=DEFAULT_SCALE), math.sqrt(MAX_RENDERED_PIXELS / area))
    return scale * (1 - 1e-6)  # Sizes are rounded up, which must not add a pixel.


def _covered(image: Any) -> float:
    """The area on the page of an image, which may lie in forms that scale it."""
    box, form = image.get_bounds(), image.container
    while form is not None:
        box, form = form.get_matrix().on_rect(*box), form.container
    left, bottom, right, top = box
    return float((right - left) * (top - bottom))


def _is_masked(image: Any) -> bool:
    """A stencil is its own mask, at its own resolution."""
    if image.get_metadata().bits_per_pixel == 1:
        return False
    shown = image.get_bitmap(render=True, scale_to_original=False).to_pil()
    inside = shown.convert("RGBA").crop((2, 2, max(shown.width - 2, 3), max(shown.height - 2, 3)))
    return bool(inside.getchannel("A").getextrema()[0] == 0)


def _of(file: File, work: Callable[[Any], Result]) -> Result:
    import pypdfium2  # It is slow to import, and most scans are in no PDF.

    def opened() -> Result:
        with pypdfium2.PdfDocument(file.content()) as pdf:
            return work(pdf)

    try:
        return _pdfium.submit(opened).result()
    except (pypdfium2.PdfiumError, OSError) as error:
        if getattr(error, "err_code", None) == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise BadFile(
                f"{file}: the PDF needs a password; open it with that, and save a copy without one"
            ) from None
        raise BadFile(f"{file}: the PDF cannot be read ({error}); save it again") from None
