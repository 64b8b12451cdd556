"""One page's image: a file of its own, or a page of a TIFF or PDF file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import Image

from copista.clients.formats.images import TIFF, frame_file, opened
from copista.clients.formats.model import Size
from copista.clients.inputs import pdf
from copista.clients.inputs.folders import holds_image
from copista.clients.inputs.member import MAX_SCAN_BYTES, Member
from copista.learner.imaging.files import orientation, page_frames, upright_size


def is_scan(member: Member) -> bool:
    return holds_image(member.place.suffix, member.content)


def is_pdf(member: Member) -> bool:
    return member.place.suffix.lower() == ".pdf"


@dataclass(frozen=True)
class Scan:
    file: Member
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


def scans_of(file: Member) -> list[Scan]:
    if is_pdf(file):
        count = pdf.page_count(file)
        return [Scan(file, number, count == 1) for number in range(1, count + 1)]
    if _may_be_tiff(file):
        with opened(file.content(), file) as tiff:
            frames = page_frames(tiff)
        if len(frames) > 1:
            return [Scan(file, number, False, frame) for number, frame in enumerate(frames, 1)]
    return [Scan(file)]


def _may_be_tiff(file: Member) -> bool:
    """To look into every member of an archive would read its directory once for each."""
    if file.inner:
        return file.place.suffix.lower() not in (".jpg", ".jpeg", ".png")
    try:
        with file.path.open("rb") as content:
            return content.read(2) in TIFF
    except OSError:
        return False  # Reading it will name the cause.
