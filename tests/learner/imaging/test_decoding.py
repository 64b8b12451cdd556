import io

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from copista.learner.errors import BadImage, ImageTooLarge
from copista.learner.imaging.decoding import decode, digest, pixels
from copista.learner.imaging.files import image_file, ink_share


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def turned(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(image.rotate(90, expand=True), "JPEG", exif=exif, quality=95)


def on_glass(image):
    ink = Image.new("LA", image.size, 0)
    ink.putalpha(ImageOps.invert(ImageOps.autocontrast(image)))
    return saved(ink)


def deep(image, white, dtype, format):
    return saved(Image.fromarray((np.asarray(image) / 255 * white).astype(dtype)), format)


def lit(image, light):
    return saved(Image.fromarray((np.asarray(image) * light).astype(np.uint8)))


FORMS = {
    "1 bit": lambda i: saved(
        i.convert("1", dither=Image.Dither.NONE), "TIFF", compression="group4"
    ),
    "12 bits": lambda i: deep(i, 4095, np.uint16, "TIFF"),
    "16 bits": lambda i: deep(i, 65535, np.uint16, "PNG"),
    "16 bits, big-endian": lambda i: deep(i, 65535, ">u2", "TIFF"),
    "float": lambda i: deep(i, 1, np.float32, "TIFF"),
    "palette": lambda i: saved(i.convert("RGB").quantize(64), "GIF"),
    "CMYK": lambda i: saved(i.convert("CMYK"), "JPEG", quality=95),
    "JPEG 2000": lambda i: saved(i, "JPEG2000"),
    "transparent paper": on_glass,
    "EXIF rotation": turned,
    "sepia": lambda i: saved(ImageOps.colorize(i, "#4a2c12", "#d9bf8f")),
    "uneven light": lambda i: lit(i, np.linspace(0.45, 1, i.width)),
    "wide margins": lambda i: saved(ImageOps.expand(i, 400, int(np.median(i)))),
    "a white mount": lambda i: saved(ImageOps.expand(i.point(lambda v: v * 0.7), 150, 255)),
    "a black mount": lambda i: saved(ImageOps.expand(i, 150, 0)),
    "a thin black frame": lambda i: saved(ImageOps.expand(ImageOps.expand(i, 9, 240), 3, 0)),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_image_reads_the_same_in_any_form(taught, scribe, form):
    for word in ("that", "have", "the"):
        image = Image.open(io.BytesIO(scribe.write(word))).convert("L")
        assert taught.read(saved(image)).text == word
        assert taught.read(FORMS[form](image)).text == word


def test_the_same_pixels_have_one_identity_in_any_file(scribe):
    image = Image.open(io.BytesIO(scribe.write("same"))).convert("L")
    sixteen = Image.fromarray(np.asarray(image).astype(np.uint16) * 257)
    files = [saved(image), saved(image.convert("RGB"), "BMP"), saved(sixteen, "TIFF")]
    assert len({digest(decode(file)) for file in files}) == 1


def test_too_many_pixels_are_refused_before_decoding():
    with pytest.raises(ImageTooLarge, match="1,000 pixels"):
        decode(saved(Image.new("L", (40, 40)))[:60], max_pixels=1000)


@pytest.mark.parametrize("size", [(20, 1_000_000), (20_000, 30)])
def test_a_shape_that_no_writing_has_is_refused_before_decoding(size):
    with pytest.raises(ImageTooLarge, match="no page or line"):
        decode(saved(Image.new("1", size))[:60])


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "GIF", "BMP"])
def test_a_damaged_file_is_decoded_or_refused_with_a_message(scribe, format):
    data = saved(Image.open(io.BytesIO(scribe.write("torn"))), format)
    with pytest.raises(BadImage, match=r"damaged|not an image"):
        decode(data[: len(data) // 2])


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 4000), (4000, 1), (3, 3), (12, 60_000), (1500, 1500)]
)
def test_any_shape_of_noise_is_read_without_failing(taught, shape):
    grey = np.where(np.random.default_rng(0).random(shape) < 0.1, 0, 255).astype(np.uint8)
    result = taught.read(grey)
    assert 0 <= result.confidence < 0.9
    for x0, y0, x1, y1 in (character.box for character in result.characters):
        assert 0 <= x0 < x1 <= shape[1] and 0 <= y0 < y1 <= shape[0]


RAMP = np.arange(256).reshape(16, 16)
TWELVE = np.dstack([np.rint(RAMP * 4095 / 255)] * 3)
SCANNED = {
    "8 bits from white": (255 - RAMP, "u1", {"photometric": "miniswhite"}),
    "16 bits from white": (65535 - 257 * RAMP, "u2", {"photometric": "miniswhite"}),
    "14 bits": (np.rint(RAMP * 16383 / 255), "u2", {}),
    "32 bits": (RAMP * 0x01010101, "u4", {}),
    "signed": (257 * RAMP - 32768, "i2", {}),
    "48-bit colour": (np.dstack([257 * RAMP] * 3), "u2", {"photometric": "rgb"}),
    "36 bits in 48": (TWELVE, "u2", {"photometric": "rgb"}),
    "36 bits, packed": (TWELVE, "u2", {"photometric": "rgb", "compression": "zlib"}),
    "36 bits in planes": (
        TWELVE.transpose(2, 0, 1),
        "u2",
        {"photometric": "rgb", "planarconfig": "separate"},
    ),
    "48-bit planes": ([257 * RAMP] * 3, "u2", {"photometric": "rgb", "planarconfig": "separate"}),
}


@pytest.mark.parametrize("form", SCANNED)
@pytest.mark.parametrize("order", "<>")
def test_any_depth_and_polarity_of_a_tiff_gives_the_same_pixels(form, order):
    values, dtype, options = SCANNED[form]
    tifffile.imwrite(file := io.BytesIO(), np.asarray(values, dtype), byteorder=order, **options)
    assert np.array_equal(decode(file.getvalue()), RAMP)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_a_pil_image_and_its_array_give_the_pixels_of_their_file(mode):
    colours = np.random.default_rng(0).integers(256, size=(6, 9, 4), dtype=np.uint8)
    (image := Image.fromarray(colours).convert(mode)).save(file := io.BytesIO(), "PNG")
    for picture in (image, np.asarray(image)):
        assert np.array_equal(pixels(picture), decode(file.getvalue()))
        assert np.array_equal(decode(image_file(picture)), decode(file.getvalue()))


def test_a_pil_image_is_turned_upright_and_is_itself_left_alone():
    (exif := Image.Exif())[274] = 6
    Image.new("RGB", (9, 6)).save(file := io.BytesIO(), "JPEG", exif=exif)
    assert (pixels(image := Image.open(file)).shape, image.size) == ((9, 6), (9, 6))


def test_ink_is_measured_alike_on_a_negative_and_a_dark_table_is_none():
    page = np.full((400, 300), 230, np.uint8)
    page[:, :100] = 40
    assert ink_share(page) < 0.03
    page[20:380:12, 120:280] = 40
    assert ink_share(~page) == pytest.approx(ink_share(page))
    assert ink_share(page) > 0.1
