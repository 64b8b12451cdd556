"""Opening image files, and naming them."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.learner.imaging.files import load_frame, open_image

IMAGE_SUFFIX = re.compile(
    r"\.(?:png|jpe?g|jfif|tiff?|bmp|gif|webp|jp[2fx]|j2k|p[bgpn]m|hei[cf]|avif)\b", re.IGNORECASE
)
USUAL_SUFFIXES = {"JPEG": ".jpg", "TIFF": ".tif", "JPEG2000": ".jp2", "HEIF": ".heic"}


@contextmanager
def opened(file: Path | IO[bytes], name: object) -> Iterator[Image.Image]:
    try:
        with open_image(file) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise BadFile(f"{name}: the image has too many pixels; scale it down") from error
    except MemoryError as error:
        raise BadFile(f"{name}: there is not enough memory to decode the image") from error
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged files.
        raise BadFile(f"{name}: the image cannot be read; save it again") from error


def suffix_for(image: Image.Image, wanted: str = "") -> str:
    """A suffix that tells an image's format: the `wanted` one, if that does."""
    format = "JPEG" if image.format == "MPO" else str(image.format)
    if Image.registered_extensions().get(wanted.lower()) == format:
        return wanted
    return USUAL_SUFFIXES.get(format, f".{format.lower()}")


def frame_file(tiff: Image.Image, frame: int) -> bytes:
    """One page of a TIFF, as a file of its own."""
    load_frame(tiff, frame).copy().save(
        file := io.BytesIO(), "TIFF", compression="tiff_adobe_deflate"
    )
    return file.getvalue()
