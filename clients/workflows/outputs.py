"""An output folder, in which Copista tells its own files from other people's by their digests."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from copista.clients.formats.errors import BadFile
from copista.clients.workflows.trust import Evidence
from copista.proto import system
from copista.proto.files import whole_file

DIGESTS = ".copista-outputs"


def digest(*parts: bytes) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part).digest())
    return whole.hexdigest()[:32]


class OutputVersion(msgspec.Struct, frozen=True):
    """One version of one output."""

    name: str
    content: str
    recipe: str
    """A digest of all that it was made from: hand, options and input."""
    confidence: float | None
    evidence: Evidence | None = None


class Edited(BadFile):
    """An output that someone has changed since Copista wrote it."""


class OutputFolder:
    """An output folder, which knows the files that Copista wrote there from everyone else's."""

    def __init__(self, folder: Path) -> None:
        self.path = folder
        self._entries: defaultdict[str, list[OutputVersion]] = defaultdict(list)
        for row in _rows(folder / DIGESTS):
            with suppress(msgspec.DecodeError):  # An interruption can cut a row short.
                entry = msgspec.json.decode(row, type=OutputVersion)
                self._entries[entry.name].append(entry)

    def present(self, name: str) -> OutputVersion | None:
        """The entry of the file as it now is, or None for no file. Raises if it is not ours."""
        path = self.path / name
        if not os.path.lexists(path):
            return None
        entries = self._entries[_key(name)]
        content = _content(path) if path.is_file() else None
        if entry := next((each for each in reversed(entries) if each.content == content), None):
            return entry
        if entries:
            raise Edited(f"{path}: kept, since it was edited; move it away to have it made again")
        raise BadFile(f"{path}: Copista did not write this file; move it, or name another --out")

    def write(
        self,
        name: str,
        data: bytes,
        recipe: str = "",
        confidence: float | None = None,
        evidence: Evidence | None = None,
    ) -> None:
        with self.drafting(name, recipe, confidence, evidence) as draft:
            draft.write_bytes(data)

    @contextmanager
    def drafting(
        self,
        name: str,
        recipe: str = "",
        confidence: float | None = None,
        evidence: Evidence | None = None,
    ) -> Iterator[Path]:
        """Where to write a file that appears whole or not at all, and only over one of our own."""
        self.present(name)
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as draft:
            yield draft
            entry = OutputVersion(_key(name), _content(draft), recipe, confidence, evidence)
            # The entry goes first, or an interruption would leave a file that looks edited.
            _append(self.path / DIGESTS, msgspec.json.encode(entry))
            self._entries[entry.name].append(entry)


def _content(path: Path) -> str:
    """The `digest` of a file of any size."""
    with path.open("rb") as file:
        return hashlib.sha256(hashlib.file_digest(file, "sha256").digest()).hexdigest()[:32]


def _key(name: str) -> str:
    """A file name's undecodable bytes cannot go into JSON."""
    return name.encode(errors="backslashreplace").decode()


def _rows(path: Path) -> list[bytes]:
    return [row for row in path.read_bytes().splitlines() if row] if path.exists() else []


def _append(path: Path, rows: bytes) -> None:
    with path.open("ab") as file:
        file.write(b"\n" + rows)  # The line feed leads, to close a row that was cut short.
    system.sync(path)
