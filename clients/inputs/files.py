"""The files below a path: in folders, and in zip archives, which are never extracted."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from natsort import natsort_keygen

from copista.clients.formats import tree
from copista.clients.formats.errors import BadFile

MAX_TEXT_BYTES = 64 << 20
MAX_SCAN_BYTES = 1 << 30
MAX_ZIPPED_FILES = 200_000
NAME_BYTES = 230
"""So that a name with a number and a suffix still fits a file system."""
HIDDEN = (".", "__MACOSX")
SHEETS = ("labels.tsv", "labels.csv")
GROUND_TRUTH = ".gt.txt"
Remark = Callable[[str], None]
"""Takes what a user should know, and is no failure."""

_numbered = natsort_keygen()


@dataclass(frozen=True)
class File:
    """On disk, or in an archive."""

    path: Path
    inner: str = ""
    """Its name in the archive at `path`, if it is in one."""

    @property
    def place(self) -> Path:
        """Where it would be if the archive were a folder. For comparing and showing only."""
        return self.path / _spelled(self.inner).replace("\\", "/").lstrip("/")

    def __str__(self) -> str:
        # Undecodable bytes in a name cannot be sent or printed.
        return self.place.as_posix().encode(errors="replace").decode()

    def content(self) -> Path | io.BytesIO:
        """What a library can open."""
        return io.BytesIO(self.read(MAX_SCAN_BYTES)) if self.inner else self.path

    def xml(self) -> tree.Element:
        return tree.parse(self.read(MAX_TEXT_BYTES), str(self))

    def read(self, limit: int) -> bytes:
        try:
            if not self.inner:
                self._check(self.path.stat().st_size, limit)
                return self.path.read_bytes()
            with zipfile.ZipFile(self.path) as archive:
                entry = archive.getinfo(self.inner)
                self._check(entry.file_size, limit)
                # Only these methods let zipfile stop at the declared size.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise BadFile(f"{self}: unusual compression; unzip the archive first")
                with archive.open(self.inner) as file:
                    return file.read(entry.file_size + 1)
        except BadFile:
            raise
        except OSError as error:
            raise BadFile(f"{self}: {error.strerror or error}") from None
        except Exception as error:  # zipfile and zlib raise unrelated types.
            raise BadFile(f"{self}: cannot be unzipped ({error}); export it again") from None

    def _check(self, size: int, limit: int) -> None:
        if size > limit:
            raise BadFile(f"{self}: larger than the limit of {limit:,} bytes; split it")


def walk(path: Path, outside: Path | None = None) -> Iterator[Path | BadFile]:
    """A file itself, or each file below a folder, but for those in the sub-folder `outside`."""
    if not path.is_dir():
        yield path
        return
    try:
        inside = entries(path)
    except BadFile as problem:
        yield problem
        return
    for entry in inside:
        # A link to a folder above it would never end.
        shunned = [*entry.absolute().parents, *filter(None, [outside])]
        if not (entry.is_dir() and any(each.exists() and entry.samefile(each) for each in shunned)):
            yield from walk(entry, outside)


def entries(folder: Path) -> list[Path]:
    """What a file browser shows of a folder, in its order: `2.png` before `10.png`."""
    try:
        shown = [path for path in folder.iterdir() if not path.name.startswith(HIDDEN)]
    except OSError as error:
        raise BadFile(f"{folder}: {error.strerror}") from None
    return sorted(shown, key=lambda path: _natural(path.name))


def unzip(path: Path) -> list[File]:
    """The files of an archive in the same order, without the hidden ones."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(entry.filename for entry in archive.infolist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        raise BadFile(f"{path}: not a readable zip archive ({error}); export it again") from None
    if len(names) > MAX_ZIPPED_FILES:
        raise BadFile(f"{path}: holds more than {MAX_ZIPPED_FILES:,} files; split it")
    return [
        File(path, name)
        for name in sorted(names, key=lambda name: _natural(_spelled(name)))
        if (parts := name.replace("\\", "/").split("/"))[-1]
        and not any(part != "." and part.startswith(HIDDEN) for part in parts)
    ]


def folded(name: str) -> str:
    """A file name as macOS compares it: whatever its letter case and Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def file_name(text: str) -> str:
    """A title as the name of a visible file, on any system."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", " ".join(text.split())).lstrip(". ")
    return name.encode(errors="replace")[:NAME_BYTES].decode(errors="ignore").rstrip()


def is_label_file(path: Path) -> bool:
    return folded(path.name) in SHEETS or folded(path.name).endswith(GROUND_TRUTH)


def passed_over(file: File | str, reason: str) -> str:
    return f"Passed over {file}: {reason}."


def unheard(remark: str) -> None:
    pass


def _spelled(name: str) -> str:
    """A name in an archive. macOS writes UTF-8 without saying so, which zipfile reads as CP437."""
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _natural(name: str) -> tuple[object, str]:
    return _numbered(folded(name)), name
