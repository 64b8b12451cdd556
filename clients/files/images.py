"""Finding image files, and loading their pages."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image, ImageSequence

from copista.clients.files.text import BadFile

IMAGE_SUFFIX = re.compile(r"\.(?:png|jpe?g|tiff?|bmp|gif|webp|jp2|p[bgpn]m)\b", re.IGNORECASE)


def is_image(path: Path) -> bool:
    return bool(IMAGE_SUFFIX.fullmatch(path.suffix)) and not path.is_dir()


def folded(name: str) -> str:
    """A file name as macOS compares it: whatever its letter case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def entries(folder: Path) -> list[Path]:
    """What a file browser shows of a folder, in its order: `2.png` before `10.png`."""
    try:
        shown = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    except OSError as error:
        raise BadFile(f"{folder}: {error.strerror}") from None
    return sorted(shown, key=_natural)


def is_subfolder(path: Path) -> bool:
    """Whether a walk should enter `path`; a link to a folder above it would never end."""
    return path.is_dir() and not any(path.samefile(above) for above in path.absolute().parents)


def find_images(paths: Iterable[Path]) -> Iterator[Path | BadFile]:
    """Each file that is named, and every image below each folder."""
    for path in paths:
        if not path.is_dir():
            yield path
        else:
            yield from list(_images_below(path)) or [BadFile(f"{path}: the folder has no images")]


def load_pages(path: Path) -> dict[str, bytes]:
    """The image files to send, by source: `path` itself, or `path#1`… for a multi-page TIFF."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}") from None
    # Undecodable bytes in a name cannot be sent or printed.
    source = str(path).encode(errors="replace").decode()
    if not data.startswith((b"II", b"MM")):
        return {source: data}
    try:
        with Image.open(io.BytesIO(data), formats=["TIFF"]) as tiff:
            if not getattr(tiff, "is_animated", False):
                return {source: data}
            pages = enumerate(ImageSequence.Iterator(tiff), start=1)
            return {f"{source}#{number}": _tiff_file(page) for number, page in pages}
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged files.
        raise BadFile(f"{path}: the TIFF file cannot be read; save it again") from error


def _images_below(folder: Path) -> Iterator[Path | BadFile]:
    try:
        for path in entries(folder):
            if is_image(path):
                yield path
            elif is_subfolder(path):
                yield from _images_below(path)
    except BadFile as problem:
        yield problem


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", folded(path.name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _tiff_file(page: Image.Image) -> bytes:
    file = io.BytesIO()
    page.copy().save(file, "TIFF", compression="tiff_adobe_deflate")
    return file.getvalue()
