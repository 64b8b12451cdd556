"""The typed client."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from copista.clients.channel import Channel, Reply
from copista.clients.place import Place, Remote, locate
from copista.proto import limits, messages, wire
from copista.proto.errors import Refused
from copista.proto.folder import Folder
from copista.proto.messages import DEFAULT_HAND, VERSION, Message, Unit
from copista.proto.replies import (
    Applied,
    Chunk,
    DaemonStatus,
    DocumentPage,
    HandSettings,
    Label,
    LabelPage,
    Layout,
    Receipt,
    Record,
    SetAside,
    Summary,
    Transcription,
    TranscriptionPage,
)

FilePath = str | os.PathLike[str]
Image = bytes | FilePath
"""An image file's bytes, or its path."""


def new_id() -> str:
    return secrets.token_hex(8)


class Client:
    """One hand of a running daemon. Use a client from one thread at a time.

    A write returns once it is safe in the journal; `wait` returns once it is learned. A request
    raises `Refused` if the daemon declines it, and `Unavailable` after `timeout` seconds with no
    daemon. While there is one, it waits for as long as the work takes. A daemon that listens on
    TCP is reached with `endpoint` and the file `key`, in place of `state`.
    """

    def __init__(
        self,
        state: Place = None,
        hand: str = DEFAULT_HAND,
        *,
        endpoint: str | None = None,
        key: FilePath | None = None,
        timeout: float = 10.0,
    ) -> None:
        self.place = locate(state, endpoint, key)
        self.hand = hand
        self._channel = Channel(self.place, timeout)

    @property
    def folder(self) -> Folder:
        """The state folder of a daemon on this machine."""
        if isinstance(self.place, Remote):
            raise ValueError(f"{self.place} is reached by its endpoint, so it has no folder here")
        return self.place

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def head(self, id: str | None = None) -> dict[str, Any]:
        """The fields that every message has, as in `Teach(image, text, **client.head())`."""
        return {"v": VERSION, "id": id or new_id(), "hand": self.hand}

    def teach(
        self,
        image: Image,
        text: str,
        unit: Unit = "word",
        *,
        author: str | None = None,
        id: str | None = None,
    ) -> Receipt:
        """Label an image."""
        message = messages.Teach(_content(image), text, unit, author, **self.head(id))
        return self._ask(message, Receipt)

    def read(
        self,
        image: Image,
        unit: Unit = "word",
        *,
        source: str | None = None,
        meta: dict[str, Any] | None = None,
        keep: bool = False,
        lexicon: str | None = None,
        closed: bool = False,
        language: str | None = None,
        after: int | None = None,
        expect: str | None = None,
        id: str | None = None,
    ) -> Transcription:
        """Transcribe an image, once the entry `after` is applied; or check it against `expect`."""
        options = (unit, source, meta, keep, lexicon, closed, language, after, expect)
        return self._ask(messages.Read(_content(image), *options, **self.head(id)), Transcription)

    def read_region(self, target: str, **options: Any) -> Transcription:
        """Transcribe a region of a document, with the options of `read`."""
        return self._ask(messages.Read(target=target, **options, **self.head()), Transcription)

    def teach_region(self, target: str, text: str, *, author: str | None = None) -> Receipt:
        """Label a region of a document."""
        message = messages.Teach(text=text, author=author, target=target, **self.head())
        return self._ask(message, Receipt)

    def document(
        self,
        image: Image,
        blocks: list[messages.Block] | None = None,
        *,
        source: str | None = None,
        xml: bytes | None = None,
        replace: bool = False,
    ) -> Layout:
        """Store a page. With no `blocks`, it keeps the layout that it has, or one is found.

        With `replace`, the page's labels on regions that are not in its layout go out of force.
        """
        content, name = _content(image), new_id()
        whole = len(content) <= limits.CHUNK_BYTES
        for offset in range(0, 0 if whole else len(content), limits.CHUNK_BYTES):
            data = content[offset : offset + limits.CHUNK_BYTES]
            self._ask(messages.Stage(name, data, len(content), offset, **self.head()), dict)
        sent, staged = (content, None) if whole else (None, name)
        message = messages.Document(sent, staged, source, blocks, xml, replace, **self.head())
        return self._ask(message, Layout)

    def documents(self) -> Iterator[Summary]:
        """The hand's documents, oldest first."""
        after: int | None = 0
        while after is not None:
            page = self._ask(messages.Documents(after, **self.head()), DocumentPage)
            yield from page.documents
            after = page.next

    def layout(self, document: str) -> Layout:
        """A document's regions with their present text, and the XML that came with it."""
        return self._ask(messages.Layout(document, **self.head()), Layout)

    def scan(self, document: str, file: FilePath) -> None:
        """Write a document's image file, as it was sent."""
        self._fetch(Path(file), lambda offset: messages.Scan(document, offset, **self.head()))

    def draw(self, target: str, line: messages.Region, *, before: str | None = None) -> Receipt:
        """Add a line to a block, or to a document's last one. The receipt's `name` is its id."""
        return self._ask(messages.Draw(target, line, before, **self.head()), Receipt)

    def discard(self, target: str) -> Receipt:
        """Remove a document, whose labels stay, or one line together with its labels."""
        return self._ask(messages.Discard(target, **self.head()), Receipt)

    def teach_many(self, labels: Iterable[messages.Teach]) -> Iterator[Receipt | Refused]:
        """Each label's outcome, in order. A refusal is yielded, so that the rest go on."""
        return self._channel.exchange(labels, Receipt)

    def read_many(self, reads: Iterable[messages.Read]) -> Iterator[Transcription | Refused]:
        """Each read's outcome, in order. A refusal is yielded, so that the rest go on."""
        return self._channel.exchange(reads, Transcription)

    def correct(
        self,
        target: str,
        text: str,
        *,
        author: str | None = None,
        if_seq: int | None = None,
        image: Image | None = None,
        id: str | None = None,
    ) -> Receipt:
        """Label the read, word or region `target`."""
        content = None if image is None else _content(image)
        message = messages.Correct(target, text, author, if_seq, content, **self.head(id))
        return self._ask(message, Receipt)

    def confirm(self, target: str, *, author: str | None = None) -> Receipt:
        """Label the image of the read `target` with its present text."""
        return self.correct(target, self.get(target).text, author=author)

    def undo(self, target: str, *, id: str | None = None) -> Receipt:
        """Take back the teach or correction `target`."""
        return self._ask(messages.Undo(target, **self.head(id)), Receipt)

    def retract(self, *, author: str | None = None, since: float | None = None) -> Receipt:
        """Take back every label by `author`, or given since a time, or both."""
        return self._ask(messages.Retract(author, since, **self.head()), Receipt)

    def labels(
        self, *, author: str | None = None, since: float | None = None, images: bool = False
    ) -> Iterator[Label]:
        """The labels in force, oldest first; with `images`, each has its image as a grey PNG."""
        after: int | None = 0
        while after is not None:
            page = self._ask(
                messages.Labels(author, since, images, after, **self.head()), LabelPage
            )
            yield from page.labels
            after = page.next

    def transcriptions(self, after: int = 0) -> Iterator[dict[str, Any]]:
        """The `transcription` events since the one whose `serial` is `after`.

        If older ones were dropped, it raises `Refused` after yielding all that are still held.
        """
        start: int | None = after
        complete = True
        while start is not None:
            page = self._ask(messages.Transcriptions(start, **self.head()), TranscriptionPage)
            yield from page.transcriptions
            start, complete = page.next, complete and page.complete
        if not complete:
            raise Refused(
                "gone", f"only the last {limits.TRANSCRIPTIONS:,} transcriptions are held"
            )

    def get(self, target: str) -> Record:
        """The image, text and labels of a read, teach or correction."""
        return self._ask(messages.Get(target, **self.head()), Record)

    def settings(self) -> dict[str, Any]:
        """All of the hand's settings."""
        return self._ask(messages.Settings(**self.head()), HandSettings).settings

    def configure(self, /, **settings: Any) -> Receipt:
        """Change the named settings, and keep the rest."""
        return self._ask(messages.Configure(settings, **self.head()), Receipt)

    def lexicon(self, name: str, words: Iterable[str]) -> Receipt:
        """Set a list of words that a read can name."""
        return self._ask(messages.Lexicon(name, list(words), **self.head()), Receipt)

    def checkpoint(self, name: str | None = None) -> Receipt:
        """Name the hand's present state. With no name, the receipt's `name` is the daemon's."""
        return self._ask(messages.Checkpoint(name, **self.head()), Receipt)

    def restore(self, name: str) -> Receipt:
        """Put a checkpoint in force. Restoring the receipt's `previous` reverses that."""
        return self._ask(messages.Restore(name, **self.head()), Receipt)

    def download(self, name: str, file: FilePath) -> None:
        """Write a checkpoint as a portable file, which appears only when it is whole."""
        self._fetch(Path(file), lambda offset: messages.Download(name, offset, **self.head()))

    def model(self) -> bytes:
        """The hand's model with every entry so far applied, for `Hand.load`. Nothing is stored."""
        name = new_id()
        return b"".join(self._chunks(lambda offset: messages.Model(name, offset, **self.head())))

    def backup(self, folder: FilePath) -> None:
        """Copy the whole journal, as at one moment, into a folder that can then be served."""
        path, name = Path(folder, wire.JOURNAL_FILE), new_id()
        if path.exists():
            raise FileExistsError(f"{folder} has a journal already; name a new folder")
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._fetch(path, lambda offset: messages.Backup(name, offset, **self.head()), mode=0o600)

    def copy(self, to: str) -> Receipt:
        """Start the hand `to` from this one's labels, settings, lexicons and model."""
        return self._ask(messages.Copy(to, **self.head()), Receipt)

    def rename(self, to: str) -> Receipt:
        """Give the hand another name, which this client then uses."""
        receipt = self._ask(messages.Rename(to, **self.head()), Receipt)
        self.hand = to
        return receipt

    def remove(self, *, labels: int) -> Receipt:
        """Delete the hand for good, provided that it has exactly this many labels in force."""
        return self._ask(messages.Remove(labels, **self.head()), Receipt)

    def upload(self, file: FilePath, name: str | None = None) -> str:
        """Make a portable file one of the hand's checkpoints, and return its name to `restore`."""
        name = name or f"file-{new_id()}"
        size = Path(file).stat().st_size
        with Path(file).open("rb") as source:
            for offset in range(0, max(size, 1), limits.CHUNK_BYTES):
                data = source.read(limits.CHUNK_BYTES)
                self._ask(messages.Upload(name, data, size, offset, **self.head()), dict)
        return name

    def wait(self, seq: int | None = None, *, since: int | None = None) -> list[SetAside]:
        """Wait until the entry `seq`, or every entry so far, is applied.

        Returns the entries from `since` (by default `seq`) to `seq` that could not be learned.
        """
        return self._ask(messages.Wait(seq, since, **self.head()), Applied).set_aside

    def status(self) -> DaemonStatus:
        """Every hand of the daemon."""
        return self._ask(messages.Status(**self.head()), DaemonStatus)

    def _fetch(self, path: Path, request: Callable[[int], Message], mode: int = 0o666) -> None:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".copista-") as scratch:
            (draft := Path(scratch, "draft")).touch(mode)
            with draft.open("wb") as out:
                out.writelines(self._chunks(request))
                out.flush()
                os.fsync(out.fileno())
            draft.replace(path)

    def _chunks(self, request: Callable[[int], Message]) -> Iterator[bytes]:
        offset, size = 0, None
        while offset != size:
            chunk = self._ask(request(offset), Chunk)
            if size not in (None, chunk.size):
                raise Refused("conflict", "it changed on its way; fetch it again")
            offset, size = offset + len(chunk.data), chunk.size
            yield chunk.data

    def _ask(self, message: Message, kind: type[Reply]) -> Reply:
        (outcome,) = self._channel.exchange([message], kind)
        if isinstance(outcome, Refused):
            raise outcome
        return outcome


def _content(image: Image) -> bytes:
    return image if isinstance(image, bytes) else Path(image).read_bytes()
