"""What Copista remembers of the files that it wrote: digests, and never a page or a text."""

import hashlib
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from copista.clients.formats.errors import BadFile
from copista.clients.launch import connect
from copista.clients.place import Place, Remote
from copista.clients.workflows.trust import Evidence
from copista.proto import wire
from copista.proto.errors import Refused, Unavailable
from copista.proto.folder import Folder

DIGESTS = ".copista-outputs"


def digest(*parts: bytes) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part).digest())
    return whole.hexdigest()[:32]


class Written:
    """The fingerprints of the lines that Copista wrote, which outlive any mark in a file.

    They go to the daemon's journal, and to a file on this machine. That file can be copied to
    another state folder, and is all that a key which may only read can write.
    """

    def __init__(self, state: Place) -> None:
        self._state = state
        self._folder = Folder(None if isinstance(state, Remote) else state)
        self._file = self._folder.path / wire.WRITTEN_FILE
        self._known = {row.decode(errors="replace") for row in _rows(self._file)}
        if isinstance(state, Remote):
            with connect(state) as client:
                self._known.update(client.written())
        else:
            self._known.update(_journalled(self._folder.path / wire.JOURNAL_FILE))

    def __contains__(self, fingerprint: object) -> bool:
        return fingerprint in self._known

    def add(self, fingerprints: Iterable[str]) -> None:
        if not (new := sorted(set(fingerprints) - self._known)):
            return
        if not self._folder.path.is_dir():
            self._folder.create()
        _append(self._file, "\n".join(new).encode())
        try:
            with connect(self._state) as client:
                client.wrote(new)
        except Refused as refusal:
            if refusal.code != "forbidden":
                raise
        self._known.update(new)


def _journalled(journal: Path) -> list[str]:
    """Read without a daemon, since a dry run and `evaluate` start none."""
    if not journal.exists():
        return []
    try:
        with closing(sqlite3.connect(f"{journal.as_uri()}?mode=ro", uri=True)) as db:
            if not db.execute("PRAGMA table_info(written)").fetchall():
                return []  # An older format, whose fingerprints are all in the file.
            return [each for (each,) in db.execute("SELECT fingerprint FROM written")]
    except sqlite3.Error as error:
        raise Unavailable(
            f"cannot read the journal {journal} ({error}); run `copista check`"
        ) from None


class Entry(msgspec.Struct, frozen=True):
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
        self._entries: defaultdict[str, list[Entry]] = defaultdict(list)
        for row in _rows(folder / DIGESTS):
            with suppress(msgspec.DecodeError):  # An interruption can cut a row short.
                entry = msgspec.json.decode(row, type=Entry)
                self._entries[entry.name].append(entry)

    def present(self, name: str) -> Entry | None:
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
        draft = self.path / f".copista-{os.getpid()}.draft"
        try:
            yield draft
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            entry = Entry(_key(name), _content(draft), recipe, confidence, evidence)
            # The entry goes first, or an interruption would leave a file that looks edited.
            _append(self.path / DIGESTS, msgspec.json.encode(entry))
            self._entries[entry.name].append(entry)
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)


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
        file.flush()
        os.fsync(file.fileno())
