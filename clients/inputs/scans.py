"""One page's image: a file of its own, or a page of a TIFF or PDF file."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import IMAGE_SUFFIX, TIFF, frame_file, opened
from copista.clients.formats.model import Size
from copista.clients.inputs import pdf
from copista.clients.inputs.files import (
    MAX_SCAN_BYTES,
    File,
    Remark,
    folded,
    is_label_file,
    passed_over,
    unheard,
    walk,
)
from copista.learner.imaging.files import orientation, page_frames, upright_size

NOT_IMAGES = (".txt", ".tsv", ".csv", ".xml", ".pdf", ".zip")
DRAWING = ".layout.jpg"
"""How the name of Copista's own drawing of a page's layout ends."""
_SMALL = r"thumbs?|thumbnails?|previews?"
_DERIVED = re.compile(rf"^(?:{_SMALL})[._-]|[._-](?:{_SMALL})$|\.(?:bin|nrm)$")


def is_scan(file: File) -> bool:
    """By its content, unless its suffix says so: a damaged image is then named as one."""
    if IMAGE_SUFFIX.fullmatch(file.place.suffix):
        return True
    if file.place.suffix.lower() in NOT_IMAGES or not file.path.is_file():  # A pipe never ends.
        return False
    try:
        with opened(file.content(), file):
            return True
    except BadFile as problem:
        return isinstance(problem.__cause__, Image.DecompressionBombError)


def is_image(path: Path) -> bool:
    return not path.is_dir() and is_scan(File(path))


def is_pdf(file: File) -> bool:
    return file.place.suffix.lower() == ".pdf"


@dataclass(frozen=True)
class Scan:
    file: File
    number: int = 0
    """Its page in the file, from 1; 0 where the file itself is the image."""
    alone: bool = True
    """Whether the file has no other page."""
    frame: int | None = None
    """Its frame in a TIFF, which may hold thumbnails too."""

    def __str__(self) -> str:
        return str(self.file) if self.alone else f"{self.file}#{self.number}"

    @property
    def stem(self) -> str:
        return self.file.place.stem + ("" if self.alone else f"_{self.number:04}")

    def file_name(self, stem: str) -> str:
        """Its file's name, or the one for its image under `stem` if it has no file of its own."""
        if not self.number:
            return self.file.place.name
        return stem + (".png" if is_pdf(self.file) else ".tif")

    def image(self) -> bytes:
        if not self.number:
            return self.file.read(MAX_SCAN_BYTES)
        if is_pdf(self.file):
            pdf.render(self.file, self.number).save(saved := io.BytesIO(), "PNG", compress_level=3)
            return saved.getvalue()
        with self._opened() as tiff:
            return frame_file(tiff, tiff.tell())

    def size(self) -> Size:
        """Width and height after EXIF rotation."""
        if is_pdf(self.file):
            return pdf.size(self.file, self.number)
        with self._opened() as image:
            return upright_size(image)

    def orientation(self) -> int:
        """How its EXIF data turn it."""
        if is_pdf(self.file):
            return 1
        with self._opened() as image:
            return orientation(image)

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        with opened(self.file.content(), self.file) as image:
            image.seek(page_frames(image)[0] if self.frame is None else self.frame)
            yield image


def scans_of(file: File) -> list[Scan]:
    if is_pdf(file):
        count = pdf.page_count(file)
        return [Scan(file, number, count == 1) for number in range(1, count + 1)]
    if _may_be_tiff(file):
        with opened(file.content(), file) as tiff:
            frames = page_frames(tiff)
        if len(frames) > 1:
            return [Scan(file, number, False, frame) for number, frame in enumerate(frames, 1)]
    return [Scan(file)]


def find_images(paths: Iterable[Path], *, remark: Remark = unheard) -> Iterator[Path | BadFile]:
    """Each file that is named, and every image below each folder."""
    for path in paths:
        found = []
        for each in walk(path):
            if isinstance(each, BadFile) or each == path or is_image(each):
                found.append(each)
            elif not is_label_file(each):
                remark(passed_over(File(each), "it is not an image"))
        yield from found or [BadFile(f"{path}: the folder has no images")]


def load_pages(path: Path) -> dict[str, bytes]:
    """The image files to send, by source: `path` itself, or `path#1`… for a file of several."""
    return {str(scan): scan.image() for scan in scans_of(File(path))}


def _may_be_tiff(file: File) -> bool:
    """To look into every file of an archive would read its directory once for each."""
    if file.inner:
        return file.place.suffix.lower() not in (".jpg", ".jpeg", ".png")
    try:
        with file.path.open("rb") as content:
            return content.read(2) in TIFF
    except OSError:
        return False  # Reading it will name the cause.


def derivatives(scans: Iterable[Scan]) -> set[Scan]:
    """The scans that their names, or their folders', show to be made from another of them."""
    scans = list(scans)
    places: dict[str, list[Path]] = defaultdict(list)
    for scan in scans:
        places[folded(scan.stem)].append(scan.file.place.parent)

    def is_derived(scan: Scan) -> bool:
        stem, folder = folded(scan.stem), scan.file.place.parent
        original = _DERIVED.sub("", stem)
        if re.fullmatch(_SMALL, folded(folder.name)):
            return any(p != folder and p.is_relative_to(folder.parent) for p in places[original])
        return original != stem and folder in places[original]

    return {scan for scan in scans if scan.file.place.name.endswith(DRAWING) or is_derived(scan)}


def largest(scans: Iterable[Scan]) -> Scan:
    def pixels(scan: Scan) -> int:
        try:
            return math.prod(scan.size())
        except BadFile:
            return 0

    return max(scans, key=pixels)
