"""Which files are images, and which of their frames are pages."""

import io
import os
import sys
import warnings
from collections.abc import Mapping
from functools import cache
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from copista.learner.errors import BadImage

NOT_DECODED = ("EPS", "WMF", "MPEG", "BUFR", "GRIB", "HDF5", "IPTC")
"""What Pillow recognises, but leaves to another program or to a handler."""
MAX_PIXELS = 150_000_000
REDUCED = 0.51
"""A copy of a page with at most this share of its width is a thumbnail, or a pyramid's level."""
ALIKE = 0.5
"""Two pictures show the same if they differ by less than this share of their own contrast."""
DEPTHS = (1, 8, 10, 12, 14, 15, 16, 32)
"""The numbers of bits that deep files really use; 15 only where the 16th is a sign."""
OBLONG, COARSEST = (1.1, 4.5), 50
"""The ratios of a pixel's sides that are put right, and the least dots per inch that are meant."""
INK_SIDE, INK_RADIUS, INK_CONTRAST = 800, 3, 20
"""On a page of that many pixels, ink differs by so many greys from the mean within that radius."""

# Pillow warns from 89 million pixels, well within Copista's limits. A program's own filters win.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, append=True)


@cache
def formats() -> tuple[str, ...]:
    from pillow_heif import register_heif_opener

    Image.preinit()  # So that the common formats are tried first.
    Image.init()
    register_heif_opener()
    # Pillow knows 16 bits that count from white, and 32 with no sign, in only one byte order.
    TiffImagePlugin.OPEN_INFO.setdefault((b"MM", 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))
    TiffImagePlugin.OPEN_INFO.setdefault((b"MM", 1, (1,), 1, (32,), ()), ("I", "I;32B"))
    return tuple(name for name in Image.ID if name not in NOT_DECODED)


def open_image(file: IO[bytes] | os.PathLike[str]) -> Image.Image:
    """An image of any raster format, whatever its file's name. Nothing is decoded yet."""
    return Image.open(file, formats=formats())


def orientation(image: Image.Image) -> int:
    """The EXIF orientation of an image that is not loaded yet; 5 to 8 swap its sides."""
    return int(image.getexif().get(Tag.Orientation) or 1)


def upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow gives a TIFF's size already turned.
    turned = image.format != "TIFF" and orientation(image) in (5, 6, 7, 8)
    return (image.height, image.width) if turned else image.size


def stretch(image: Image.Image) -> tuple[float, float] | None:
    """What to multiply the upright width and height by, if the pixels are not square."""
    across, down = map(float, image.info.get("dpi", (0, 0)))
    coarse, fine = sorted((across, down))
    if not (coarse >= COARSEST and OBLONG[0] < fine / coarse < OBLONG[1]):
        return None
    factors = fine / across, fine / down
    is_large = image.width * image.height * fine / coarse > MAX_PIXELS
    return None if is_large else factors[::-1] if orientation(image) > 4 else factors


def page_frames(image: Image.Image, max_pixels: int = MAX_PIXELS) -> list[int]:
    """The numbers of the frames that are pages: not thumbnails, reduced copies or masks."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile) or not image.is_animated:
        return [image.tell()]
    sizes = {}
    for frame in range(image.n_frames):
        image.seek(frame)
        tags = image.tag_v2
        reduced_or_mask = tags.get(Tag.NewSubfileType, 0) & 0b101
        if not reduced_or_mask and tags.get(Tag.SubfileType) != 2:
            sizes[frame] = image.size

    def is_copy(frame: int, other: int) -> bool:
        (width, height), (full_width, full_height) = sizes[frame], sizes[other]
        share = width / full_width
        if full_width * full_height > max_pixels:
            return False
        if share > REDUCED or abs(share * full_height - height) > 1 + full_height / full_width:
            return False
        small, full = _sketch(image, frame), _sketch(image, other)
        return bool((small - full).std() < ALIKE * full.std())

    return [
        frame
        for frame in sizes
        if not any(other in sizes and is_copy(frame, other) for other in (frame - 1, frame + 1))
    ] or [0]


def first_page(image: Image.Image) -> Image.Image:
    """As people should see it: upright and on white paper, in the mode 1, L or RGB."""
    page = on_paper(load_frame(image, page_frames(image)[0]))
    return page if page.mode in ("1", "L", "RGB") else page.convert("RGB")


def as_image(picture: Image.Image | NDArray[Any]) -> Image.Image:
    """A program's own image or array, as a file of it would be shown. It is left as it is."""
    if isinstance(picture, np.ndarray):
        is_colour = picture.ndim == 3 and picture.shape[2] in (3, 4)
        if picture.dtype != np.uint8 or not (picture.ndim == 2 or is_colour) or not picture.size:
            raise BadImage(
                "pixels must be a uint8 array of shape (height, width), with 0 for black, "
                "or (height, width, 3) for RGB, or (height, width, 4) for RGBA"
            )
        picture = Image.fromarray(picture)
    return first_page(picture.copy())


def image_file(picture: Image.Image | NDArray[Any]) -> bytes:
    as_image(picture).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def ink_share(grey: NDArray[np.uint8]) -> float:
    """About how much of a page is writing, dark or light. Wide areas of one shade are none."""
    (page := Image.fromarray(grey)).thumbnail((INK_SIDE, INK_SIDE), Image.Resampling.BOX)
    around = np.asarray(page.filter(ImageFilter.BoxBlur(INK_RADIUS)), np.int16)
    return float((np.abs(around - np.asarray(page)) > INK_CONTRAST).mean())


def on_paper(image: Image.Image) -> Image.Image:
    """An image that Pillow can convert to grey, with white for what is transparent."""
    if image.mode == "LAB":
        return image.getchannel("L")
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def load_frame(image: Image.Image, frame: int) -> Image.Image:
    """One frame, upright, with 8 bits a channel and 0 for black."""
    image.seek(frame)
    tags: Mapping[int, Any] = {}
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags = image.tag_v2
        _mend_planes(image)
    if image.mode in ("RGB", "RGBA") and ";16" in str(getattr(image, "tile", "")):
        return _deep_colour(image, frame)
    ImageOps.exif_transpose(image, in_place=True)
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.asarray(image)
    signed = tags.get(Tag.SampleFormat) == (2,)
    if image.mode == "I" and tags and not signed:
        values = values.view(np.uint32)
    grey = _eight_bits(np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0), signed)
    return Image.fromarray(~grey if tags.get(Tag.PhotometricInterpretation) == 0 else grey)


def _eight_bits(values: NDArray[np.float32], signed: bool) -> NDArray[np.uint8]:
    """White is the least full scale that fits."""
    if signed and -(2**15) <= values.min() < 0:
        values = values + 2**15
    brightest = float(values.max())
    scales = (2**bits - 1 for bits in DEPTHS if signed or bits != 15)
    white = next((top for top in scales if brightest <= top), brightest)
    return np.asarray(np.rint(values.clip(0) * (255 / white)), np.uint8)


def _deep_colour(image: Any, frame: int) -> Image.Image:
    """Pillow keeps the high byte of 16 bits, which is nearly empty if a scanner used only 12.

    Told that the bytes lie the other way round, it gives the low ones.
    """

    def half(swapped: bool) -> Image.Image:
        copy: Any = open_image(image.fp)
        copy.seek(frame)
        copy.tile = [_swapped(tile) if swapped else tile for tile in image.tile]
        ImageOps.exif_transpose(copy, in_place=True)
        return cast(Image.Image, copy)

    high = half(swapped=False)
    values = np.asarray(high)[..., :3]
    if values.max() >= 2 ** (14 - 8):
        return high
    low = np.asarray(half(swapped=True))[..., :3]
    return Image.fromarray(_eight_bits(values * np.float32(256) + low, signed=False))


def _swapped(tile: Any) -> Any:
    layout, *rest = tile.args if isinstance(tile.args, tuple) else [tile.args]
    is_big = layout.endswith("B") or (layout.endswith("N") and sys.byteorder == "big")
    return tile._replace(args=(layout[:-1] + ("L" if is_big else "B"), *rest))


def _mend_planes(tiff: TiffImagePlugin.TiffImageFile) -> None:
    """Pillow takes each uncompressed colour plane for one of 8 bits."""
    tags = tiff.tag_v2
    deep = tags.get(Tag.PlanarConfiguration) == 2 and 16 in tags.get(Tag.BitsPerSample, ())
    for index, tile in enumerate(tiff.tile if deep and tiff.mode.startswith("RGB") else ()):
        if tile.codec_name == "raw" and isinstance(tile.args, tuple):
            layout = tile.args[0] + (";16B" if tags.prefix == b"MM" else ";16L")
            tiff.tile[index] = tile._replace(args=(layout, *tile.args[1:]))


def _sketch(image: Image.Image, frame: int) -> NDArray[np.float32]:
    small = load_frame(image, frame).convert("L").resize((24, 24), Image.Resampling.BOX)
    return np.asarray(small, np.float32)
