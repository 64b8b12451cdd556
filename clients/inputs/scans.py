"""One page's image: a file of its own, or a page of a TIFF or PDF file."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import IMAGE_SUFFIX, frame_file, opened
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
from copista.learner.imaging.files import (
    load_frame,
    on_paper,
    orientation,
    page_frames,
    stretch,
    upright_size,
)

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
    stretch: tuple[float, float] | None = None
    """What its width and height are multiplied by, if its pixels are not square, as a fax's."""

    def __str__(self) -> str:
        return str(self.file) if self.alone else f"{self.file}#{self.number}"

    @property
    def stem(self) -> str:
        return self.file.place.stem + ("" if self.alone else f"_{self.number:04}")

    @property
    def unstretched(self) -> "Scan":
        """With the file's own pixels, which are those that another program's XML counts."""
        if not self.stretch:
            return self
        return Scan(self.file) if self.alone else replace(self, stretch=None)

    def file_name(self, stem: str) -> str:
        """Its file's name, or the one for its image under `stem` if it has no file of its own."""
        if not self.number:
            return self.file.place.name
        return stem + (".png" if is_pdf(self.file) or self.stretch else ".tif")

    def image(self) -> bytes:
        if not self.number:
            return self.file.read(MAX_SCAN_BYTES)
        if is_pdf(self.file):
            return _png(pdf.render(self.file, self.number))
        with self._opened() as image:
            if not self.stretch:
                return frame_file(image, image.tell())
            page = on_paper(load_frame(image, image.tell()))
            page = page.convert("L" if page.mode in ("1", "L") else "RGB")
            return _png(page.resize(self._stretched(page.size), Image.Resampling.BICUBIC))

    def size(self) -> Size:
        """Width and height after EXIF rotation."""
        if is_pdf(self.file):
            return pdf.size(self.file, self.number)
        with self._opened() as image:
            return self._stretched(upright_size(image))

    def orientation(self) -> int:
        """How its EXIF data turn it."""
        if is_pdf(self.file) or self.stretch:
            return 1
        with self._opened() as image:
            return orientation(image)

    def _stretched(self, size: Size) -> Size:
        across, down = self.stretch or (1, 1)
        return round(size[0] * across), round(size[1] * down)

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        with opened(self.file.content(), self.file) as image:
            image.seek(page_frames(image)[0] if self.frame is None else self.frame)
            yield image


def scans_of(file: File) -> list[Scan]:
    if is_pdf(file):
        count = pdf.page_count(file)
        return [Scan(file, number, count == 1) for number in range(1, count + 1)]
    # To look into every file of an archive would read its directory once for each.
    if file.inner and file.place.suffix.lower() in (".jpg", ".jpeg", ".png"):
        return [Scan(file)]
    # Reading a damaged file will name the cause.
    with suppress(BadFile), opened(file.content(), file) as image:
        frames, scans = page_frames(image), []
        for number, frame in enumerate(frames, 1):
            image.seek(frame)
            scans.append(Scan(file, number, len(frames) == 1, frame, stretch(image)))
        if len(scans) > 1 or scans[0].stretch:
            return scans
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


def _png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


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
