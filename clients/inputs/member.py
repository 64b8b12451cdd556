"""A file on disk or inside a zip archive, which is never extracted."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

from copista.clients.formats import tree
from copista.clients.formats.errors import BadFile

MAX_TEXT_BYTES = 64 << 20
MAX_SCAN_BYTES = 1 << 30
MAX_MEMBERS = 200_000


@dataclass(frozen=True)
class Member:
    path: Path
    inner: str = ""
    """Its name in the archive at `path`, if it is in one."""

    @property
    def place(self) -> Path:
        """Where it would be if the archive were a folder. For comparing and showing only."""
        return self.path / self.inner.replace("\\", "/").lstrip("/")

    def __str__(self) -> str:
        # Undecodable bytes in a name cannot be sent or printed.
        return str(self.place).encode(errors="replace").decode()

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


def unzip(path: Path) -> list[Member]:
    """The files of an archive, without the hidden ones."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(entry.filename for entry in archive.infolist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        raise BadFile(f"{path}: not a readable zip archive ({error}); export it again") from None
    if len(names) > MAX_MEMBERS:
        raise BadFile(f"{path}: holds more than {MAX_MEMBERS:,} files; split it")
    members = (Member(path, name) for name in names if name and not name.endswith(("/", "\\")))
    return [
        member
        for member in members
        if not any(
            part.startswith((".", "__MACOSX")) for part in member.place.relative_to(path).parts
        )
    ]
