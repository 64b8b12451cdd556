"""Image files to grey pixels."""

import hashlib
import io
import os
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from copista.learner.errors import BadImage, ImageTooLarge
from copista.learner.imaging.files import (
    MAX_PIXELS,
    as_image,
    load_frame,
    on_paper,
    open_image,
    page_frames,
)

Grey = NDArray[np.uint8]
"""Shape (height, width); 0 is black and 255 is white."""
Picture = bytes | str | os.PathLike[str] | Image.Image | NDArray[np.uint8]
"""An image file's bytes, its path, a PIL image, or an array of grey, RGB or RGBA pixels."""
LONG, THINNEST = 10_000, 50
"""A side of more pixels than this may be only so many times the other."""


def decode(data: bytes, max_pixels: int = MAX_PIXELS) -> Grey:
    """The first page of an image file, upright and on white paper."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = open_image(io.BytesIO(data))
            image.seek(frame := page_frames(image, max_pixels)[0])
            if image.width * image.height > max_pixels:
                raise Image.DecompressionBombError
            _check_shape(*image.size)
            return np.asarray(on_paper(load_frame(image, frame)).convert("L"))
    except Image.DecompressionBombError:
        raise ImageTooLarge(
            f"the image has more than {max_pixels:,} pixels; crop it or scale it down"
        ) from None
    except UnidentifiedImageError:
        raise BadImage("not an image file; send PNG, JPEG, TIFF or another raster format") from None
    except (MemoryError, ImageTooLarge):
        raise
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged files.
        raise BadImage(f"the image file is damaged ({error}); save it again") from error


def _check_shape(width: int, height: int) -> None:
    if max(width, height) > max(LONG, THINNEST * min(width, height)):
        raise ImageTooLarge(
            f"the image has {width:,} × {height:,} pixels, which no page or line has: a side of "
            f"over {LONG:,} may be at most {THINNEST} times the other; cut it into parts"
        )


def pixels(picture: Picture) -> Grey:
    """The grey pixels of a picture in any of its forms."""
    if isinstance(picture, bytes):
        return decode(picture)
    if isinstance(picture, str | os.PathLike):
        return decode(Path(picture).read_bytes())
    form = (picture.ndim, picture.dtype) if isinstance(picture, np.ndarray) and picture.size else ()
    if form == (2, np.dtype(np.uint8)):
        return np.asarray(picture)
    return np.asarray(as_image(picture).convert("L"))


def digest(grey: Grey) -> bytes:
    """An image's identity: equal for equal pixels, whatever file held them."""
    identity = hashlib.sha256(f"{grey.shape[0]}x{grey.shape[1]}".encode())
    identity.update(np.ascontiguousarray(grey).data)
    return identity.digest()
