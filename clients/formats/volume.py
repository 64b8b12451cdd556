"""Many pages as one file."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from copista.clients.formats.model import Format, Page

if TYPE_CHECKING:
    from typing_extensions import TypeIs

VolumeFormat = Literal["pdf", "tei", "docx", "csv", "xlsx", "zip"]
AnyFormat = Literal[Format, VolumeFormat]
SUFFIXES: dict[VolumeFormat, str] = {
    "pdf": ".pdf",
    "tei": ".tei.xml",
    "docx": ".docx",
    "csv": ".csv",
    "xlsx": ".xlsx",
    "zip": ".zip",
}
PAGE_VERSION = "2013-07-15"
"""The last that Transkribus imports."""


@dataclass(frozen=True)
class VolumePage:
    """One page of a volume."""

    stem: str
    """Its name, after any folders. No other page of the volume has it."""
    image_name: str
    image: bytes
    page: Page
    xml: bytes
    """The page in PAGE, of `PAGE_VERSION`."""
    language: str | None = None
    """The code of the language in which it was read."""
    number: int = 0
    """Its page in the PDF or TIFF that it came from, from 1."""
    fingerprints: frozenset[str] = frozenset()
    """Of the lines that Copista wrote."""


Add = Callable[[VolumePage], None]
"""Appends a page. If it raises `BadFile`, the volume is as it was."""


def is_volume(format: AnyFormat) -> "TypeIs[VolumeFormat]":
    return format in SUFFIXES


def open_volume(path: Path, format: VolumeFormat, title: str) -> AbstractContextManager[Add]:
    """The file is complete once the context ends."""
    # Each writer's library is slow to import, and most commands need none.
    module = import_module(f"{__package__}.{format}_writer")
    writer: AbstractContextManager[Add] = module.writer(path, title)
    return writer
