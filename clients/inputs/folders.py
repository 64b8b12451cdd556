"""What a folder holds, in order, and which of its files are images."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import IMAGE_SUFFIX, TIFF, frame_file, opened
from copista.learner.imaging.files import page_frames

SHEETS = ("labels.tsv", "labels.csv")
GROUND_TRUTH = ".gt.txt"
TEXT_SUFFIXES = (".txt", ".tsv", ".csv", ".xml")
Remark = Callable[[str], None]
"""Takes what a user should know, and is no failure."""


def unheard(remark: str) -> None:
    pass


def is_image(path: Path) -> bool:
    return not path.is_dir() and holds_image(path.suffix, lambda: path)


def holds_image(suffix: str, file: Callable[[], Path | IO[bytes]]) -> bool:
    """By its content, unless its suffix says so: a damaged image is then named as one."""
    if IMAGE_SUFFIX.fullmatch(suffix) or suffix.lower() in (*TEXT_SUFFIXES, ".pdf", ".zip"):
        return bool(IMAGE_SUFFIX.fullmatch(suffix))
    try:
        if isinstance(content := file(), Path) and not content.is_file():
            return False  # A pipe would never end.
        with opened(content, ""):
            return True
    except BadFile as problem:
        return isinstance(problem.__cause__, Image.DecompressionBombError)


def is_label_file(path: Path) -> bool:
    return folded(path.name) in SHEETS or folded(path.name).endswith(GROUND_TRUTH)


def folded(name: str) -> str:
    """A file name as macOS compares it: whatever its letter case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def entries(folder: Path) -> list[Path]:
    """What a file browser shows of a folder, in its order: `2.png` before `10.png`."""
    try:
        shown = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    except OSError as error:
        raise BadFile(f"{folder}: {error.strerror}") from None
    return sorted(shown, key=lambda path: natural(path.name))


def is_subfolder(path: Path) -> bool:
    """Whether a walk should enter `path`; a link to a folder above it would never end."""
    return path.is_dir() and not any(path.samefile(above) for above in path.absolute().parents)


def find_images(paths: Iterable[Path], *, remark: Remark = unheard) -> Iterator[Path | BadFile]:
    """Each file that is named, and every image below each folder."""
    for path in paths:
        if not path.is_dir():
            yield path
        else:
            found = list(_images_below(path, remark))
            yield from found or [BadFile(f"{path}: the folder has no images")]


def passed_over(file: object, reason: str = "it is not an image") -> str:
    return f"Passed over {file}: {reason}.".encode(errors="replace").decode()


def load_pages(path: Path) -> dict[str, bytes]:
    """The image files to send, by source: `path` itself, or `path#1`… for a multi-page TIFF."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}") from None
    # Undecodable bytes in a name cannot be sent or printed.
    source = str(path).encode(errors="replace").decode()
    if not data.startswith(TIFF):
        return {source: data}
    with opened(io.BytesIO(data), path) as image:
        if len(frames := page_frames(image)) == 1:
            return {source: data}
        return {f"{source}#{n}": frame_file(image, frame) for n, frame in enumerate(frames, 1)}


def _images_below(folder: Path, remark: Remark) -> Iterator[Path | BadFile]:
    try:
        for path in entries(folder):
            if is_image(path):
                yield path
            elif is_subfolder(path):
                yield from _images_below(path, remark)
            elif not path.is_dir() and not is_label_file(path):
                remark(passed_over(path))
    except BadFile as problem:
        yield problem


def natural(name: str) -> tuple[list[int | str], str]:
    """A sort key that puts `2.png` before `10.png`."""
    parts = re.split(r"([0-9]+)", folded(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
