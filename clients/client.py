"""A daemon as Python sees it: a method for each request."""

import os
import secrets
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Union

import msgspec

from copista.clients.channel import Channel, Reply
from copista.clients.place import Place, Remote, locate
from copista.clients.streams import Event, Publisher, Subscriber
from copista.proto import limits, messages, wire
from copista.proto.errors import Refused
from copista.proto.files import PRIVATE, whole_file
from copista.proto.folder import Folder
from copista.proto.messages import DEFAULT_HAND, VERSION, Degrees, Message, Unit
from copista.proto.replies import (
    Added,
    Alphabet,
    Applied,
    Checkpoint,
    Checkpoints,
    Chunk,
    DaemonStatus,
    DocumentPage,
    Facts,
    HandSettings,
    History,
    Hit,
    Hits,
    Label,
    LabelPage,
    Layout,
    Letter,
    Receipt,
    Record,
    Region,
    SetAside,
    Summary,
    Suspect,
    Suspects,
    Transcription,
    TranscriptionPage,
    Word,
    WrittenPage,
)

if TYPE_CHECKING:
    import PIL.Image
    from numpy.typing import NDArray


__all__ = ["Client", "Event", "Publisher", "Subscriber"]

REMEMBERED = 100_000
"""How many of its latest reads and words a client keeps the text of, for `confirm`."""

Item = TypeVar("Item")
FilePath = str | os.PathLike[str]
Image = Union[bytes, FilePath, "PIL.Image.Image", "NDArray[Any]"]
"""An image file's bytes or its path, a PIL image, or an array of grey or colour pixels."""
Page = TypeVar("Page", bound=LabelPage | TranscriptionPage | DocumentPage | WrittenPage)


def new_id() -> str:
    return secrets.token_hex(8)


def _image_bytes(image: Image) -> bytes:
    if isinstance(image, bytes):
        return image
    if isinstance(image, str | os.PathLike):
        return Path(image).read_bytes()
    from copista.learner.imaging.files import image_file  # Only now are NumPy and Pillow needed.

    return image_file(image)


def _portions(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The items, in lists that each fit into a message."""
    portion: list[Item] = []
    size = 0
    for item in items:
        portion.append(item)
        if (size := size + len(wire.encode(item))) > limits.FIELD_BYTES // 2:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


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
        self._read: OrderedDict[str, str] = OrderedDict()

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

    def wait(self, seq: int | None = None, *, since: int | None = None) -> list[SetAside]:
        """Wait until the entry `seq`, or every entry so far, is applied.

        Returns the entries from `since` (by default `seq`) to `seq` that are not learned so far.
        """
        return self._ask(messages.Wait(seq, since, **self.head()), Applied).set_aside

    def settle(self) -> None:
        """Wait until every entry so far is applied, and no refit is due or under way.

        A refit that keeps crashing raises `Refused`.
        """
        self._ask(messages.Wait(settled=True, **self.head()), Applied)

    def status(self) -> DaemonStatus:
        """Every hand of the daemon."""
        return self._ask(messages.Status(**self.head()), DaemonStatus)

    # Labels and reads

    def teach(
        self,
        image: Image,
        text: str,
        unit: Unit = "word",
        *,
        author: str | None = None,
        source: str | None = None,
        id: str | None = None,
    ) -> Receipt:
        """Label an image."""
        content = _image_bytes(image)
        message = messages.Teach(content, text, unit, author, source=source, **self.head(id))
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
        return self._ask(
            messages.Read(_image_bytes(image), *options, **self.head(id)), Transcription
        )

    def teach_many(self, labels: Iterable[messages.Teach]) -> Iterator[Receipt | Refused]:
        """Each label's outcome, in order. A refusal is yielded, so that the rest go on."""
        return self._channel.exchange(labels, Receipt)

    def read_many(self, reads: Iterable[messages.Read]) -> Iterator[Transcription | Refused]:
        """Each read's outcome, in order. A refusal is yielded, so that the rest go on."""
        return map(self._noted, self._channel.exchange(reads, Transcription))

    def correct(
        self,
        target: str,
        text: str,
        *,
        author: str | None = None,
        if_seq: int | None = None,
        seen: str | None = None,
        known: list[str] | None = None,
        through: str | None = None,
        image: Image | None = None,
        id: str | None = None,
    ) -> Receipt:
        """Label the read, word or region `target`, or the words from it `through` another.

        With `if_seq`, or the text that was `seen`, it overwrites no later work: the refusal's
        `clash` then has both texts.
        """
        content = None if image is None else _image_bytes(image)
        options = (author, if_seq, content, seen, known, through)
        return self._ask(messages.Correct(target, text, *options, **self.head(id)), Receipt)

    def confirm(
        self, target: str | Transcription | Word | Region | Hit, *, author: str | None = None
    ) -> Receipt:
        """Accept the text that was shown.

        An id stands for the text that was noted with `shown`, else for that of this client's read
        of it, else for its present text.
        """
        if isinstance(target, str):
            record = self.get(target)
            read = None if record.confirmed or record.shown else self._read.get(target)
            id, text = target, read or record.answered
        else:
            id, text = target.id, target.text
        return self.correct(id, text, author=author, seen=text)

    def shown(self, texts: Mapping[str, str]) -> None:
        """Note the text that a person was shown for each id, which `get` returns as `shown`."""
        for portion in _portions(texts.items()):
            self._ask(messages.Shown(dict(portion), **self.head()), Added)

    def undo(self, target: str, *, id: str | None = None) -> Receipt:
        """Take back the teach, the correction or the change to a page's lines `target`."""
        return self._ask(messages.Undo(target, **self.head(id)), Receipt)

    def redo(self, target: str, *, id: str | None = None) -> Receipt:
        """Reverse the undoing of `target`. A label comes back beneath any newer one."""
        return self._ask(messages.Redo(target, **self.head(id)), Receipt)

    def retract(self, *, author: str | None = None, since: float | None = None) -> Receipt:
        """Take back every label by `author`, or given since a time, or both."""
        return self._ask(messages.Retract(author, since, **self.head()), Receipt)

    def labels(
        self,
        *,
        author: str | None = None,
        since: float | None = None,
        images: bool = False,
        damaged: bool = False,
    ) -> Iterator[Label]:
        """The labels in force, oldest first; with `images`, each has its image as a grey PNG.

        One that is damaged raises `Refused`, or with `damaged` is listed with its `damage`.
        """
        asked = messages.Labels(author, since, images, 0, damaged, **self.head())
        for page in self._pages(asked, LabelPage):
            yield from page.labels

    def transcriptions(self, after: int = 0, *, revisions: bool = False) -> Iterator[Event]:
        """The `transcription` events since the `serial` `after`; with `revisions`, `revised` too.

        If older ones were dropped, it raises `Refused` after yielding all that are still held.
        """
        asked, complete = messages.Transcriptions(after, revisions, **self.head()), True
        for page in self._pages(asked, TranscriptionPage):
            yield from page.transcriptions
            complete &= page.complete
        if not complete:
            raise Refused(
                "gone", f"only the last {limits.TRANSCRIPTIONS:,} transcriptions are held"
            )

    def get(self, target: str) -> Record:
        """The image, text and labels of a read, teach or correction."""
        return self._ask(messages.Get(target, **self.head()), Record)

    def history(self, target: str) -> list[Label]:
        """Every label that the target's line has had, in any of its shapes, oldest first."""
        return self._ask(messages.History(target, **self.head()), History).labels

    # Documents

    def document(
        self,
        image: Image,
        blocks: list[messages.Block] | None = None,
        *,
        source: str | None = None,
        xml: bytes | None = None,
        replace: bool = False,
        merge: bool = False,
        name: str | None = None,
    ) -> Layout:
        """Store a page. With no `blocks`, it keeps the layout that it has, or one is found.

        With `replace`, the page's labels on regions that are not in its layout go out of force.
        With `merge`, the lines that people drew, removed or corrected stay as they are.
        Pixels that are held under another `name` get a further place in the volume.
        """
        content, spooled = _image_bytes(image), new_id()
        whole = len(content) <= limits.CHUNK_BYTES
        for offset in range(0, 0 if whole else len(content), limits.CHUNK_BYTES):
            data = content[offset : offset + limits.CHUNK_BYTES]
            self._ask(messages.Stage(spooled, data, len(content), offset, **self.head()), dict)
        sent, staged = (content, None) if whole else (None, spooled)
        options = (source, blocks, xml, replace, merge, name)
        return self._ask(messages.Document(sent, staged, *options, **self.head()), Layout)

    def documents(self) -> Iterator[Summary]:
        """The hand's volume: each place where a document stands, in order."""
        for page in self._pages(messages.Documents(**self.head()), DocumentPage):
            yield from page.documents

    def layout(self, document: str, *, current: bool = False) -> Layout:
        """A document's regions with their present text, and the XML that came with it.

        With `current`, its lines are first read with all that the hand has been taught so far.
        """
        return self._ask(messages.Layout(document, current, **self.head()), Layout)

    def scan(self, document: str, file: FilePath) -> None:
        """Write a document's image file, as it was sent."""
        self._fetch(Path(file), lambda offset: messages.Scan(document, offset, **self.head()))

    def draw(
        self,
        target: str,
        line: messages.Region,
        *,
        before: str | None = None,
        fit: bool = False,
        id: str | None = None,
    ) -> Receipt:
        """Add a line to a block or a document. The receipt's `name` is its id.

        It goes `before` another, or with `fit` where it lies in the reading order, or else last.
        """
        return self._ask(messages.Draw(target, line, before, fit, **self.head(id)), Receipt)

    def redraw(
        self,
        targets: list[str],
        lines: list[messages.Region],
        texts: list[str] | None = None,
        *,
        author: str | None = None,
        if_seq: int | None = None,
        id: str | None = None,
    ) -> Receipt:
        """Put `lines` in place of others, to move, split or join them. The receipt has their ids.

        One new line takes the targets' labels. For more, share those out as `texts`.
        """
        message = messages.Redraw(targets, lines, texts, author, if_seq, **self.head(id))
        return self._ask(message, Receipt)

    def move(self, target: str, before: str | None = None, *, id: str | None = None) -> Receipt:
        """Put a place or a line before another, or else last. A line may go last in a block."""
        return self._ask(messages.Move(target, before, **self.head(id)), Receipt)

    def regroup(
        self, document: str, blocks: list[messages.Group], *, if_seq: int | None = None
    ) -> Receipt:
        """Put a page's lines into other blocks or table cells. Send the former ones to go back."""
        return self._ask(messages.Regroup(document, blocks, if_seq, **self.head()), Receipt)

    def retitle(self, place: str, name: str) -> Receipt:
        """Give a page of the volume another name."""
        return self._ask(messages.Retitle(place, name, **self.head()), Receipt)

    def turn(self, document: str, degrees: Degrees, *, find: bool = False) -> Receipt:
        """Note the clockwise turn that sets a scan upright, and with `find` find its lines anew."""
        return self._ask(messages.Turn(document, degrees, find, **self.head()), Receipt)

    def discard(self, target: str, *, id: str | None = None) -> Receipt:
        """Remove a document or one of its places, but no label; or a line with its labels.

        A document comes back if you restore a checkpoint that was made before.
        """
        return self._ask(messages.Discard(target, **self.head(id)), Receipt)

    def read_region(self, target: str, **options: Any) -> Transcription:
        """Transcribe a region of a document, with the options of `read`."""
        return self._ask(messages.Read(target=target, **options, **self.head()), Transcription)

    def teach_region(self, target: str, text: str, *, author: str | None = None) -> Receipt:
        """Label a region of a document."""
        message = messages.Teach(text=text, author=author, target=target, **self.head())
        return self._ask(message, Receipt)

    # Assistance

    def complete(
        self, prefix: str, *, target: str | None = None, image: Image | None = None, **options: Any
    ) -> Transcription:
        """The best reading that starts with `prefix`, with the options of `read`.

        Give an `image`, or as `target` the id of a read, word or region. Nothing is stored.
        """
        content = None if image is None else _image_bytes(image)
        message = messages.Read(content, target=target, prefix=prefix, **options, **self.head())
        return self._ask(message, Transcription)

    def search(
        self, query: str, count: int = 100, *, offset: int = 0, least: float | None = None
    ) -> list[Hit]:
        """The places that are likeliest to show `query`, however they were read, best first.

        The best `offset` are left out, and so are those with a confidence under `least`.
        """
        return self._ask(messages.Search(query, count, offset, least, **self.head()), Hits).hits

    def queue(self, count: int = 20) -> list[Hit]:
        """The unconfirmed words and lines whose labels would teach most, best first."""
        return self._ask(messages.Queue(count, **self.head()), Hits).hits

    def suspects(self, count: int = 20) -> list[Suspect]:
        """The labels that the model most disagrees with, worst first."""
        return self._ask(messages.Suspects(count, **self.head()), Suspects).suspects

    def alphabet(self, samples: int = 3) -> list[Letter]:
        """Each learned character, with its count and up to `samples` cuts as PNG files."""
        return self._ask(messages.Alphabet(samples, **self.head()), Alphabet).letters

    # The hand as a whole

    def settings(self) -> dict[str, Any]:
        """All of the hand's settings."""
        return self._ask(messages.Settings(**self.head()), HandSettings).settings

    def configure(self, /, **settings: Any) -> Receipt:
        """Change the named settings, and keep the rest."""
        return self._ask(messages.Configure(settings, **self.head()), Receipt)

    def lexicon(self, name: str, words: Iterable[str]) -> Receipt:
        """Set a list of words that a read can name."""
        return self._ask(messages.Lexicon(name, list(words), **self.head()), Receipt)

    def lexicons(self) -> dict[str, int]:
        """How many words each of the hand's lexicons has."""
        return self._ask(messages.Settings(**self.head()), HandSettings).lexicons

    def text(self, name: str, text: str) -> Receipt:
        """Have every read expect the language of a plain text. An empty one removes the name."""
        return self._ask(messages.Text(name, text.split(), **self.head()), Receipt)

    def texts(self) -> dict[str, int]:
        """How many words each of the hand's texts has."""
        return self._ask(messages.Settings(**self.head()), HandSettings).texts

    def checkpoint(self, name: str | None = None, *, new: bool = False) -> Receipt:
        """Name the hand's present state. With no name, the receipt's `name` is the daemon's.

        A name that is in use is refused if it must be `new`. Otherwise the older checkpoint stays,
        under the receipt's `previous`.
        """
        return self._ask(messages.Checkpoint(name, new, **self.head()), Receipt)

    def checkpoints(self) -> list[Checkpoint]:
        """The hand's checkpoints, newest first."""
        return self._ask(messages.Checkpoints(**self.head()), Checkpoints).checkpoints

    def delete(self, *, checkpoint: str | None = None, lexicon: str | None = None) -> Receipt:
        """Delete a checkpoint or a lexicon, for good. No label changes."""
        return self._ask(messages.Delete(checkpoint, lexicon, **self.head()), Receipt)

    def restore(self, name: str) -> Receipt:
        """Put a checkpoint in force. Restoring the receipt's `previous` reverses that."""
        return self._ask(messages.Restore(name, **self.head()), Receipt)

    def download(self, name: str, file: FilePath) -> None:
        """Write a checkpoint as a portable file, which appears only when it is whole."""
        self._fetch(Path(file), lambda offset: messages.Download(name, offset, **self.head()))

    def upload(self, file: FilePath, name: str | None = None) -> str:
        """Make a portable file one of the hand's checkpoints, and return its name to `restore`."""
        name = name or f"file-{new_id()}"
        size = Path(file).stat().st_size
        with Path(file).open("rb") as source:
            for offset in range(0, max(size, 1), limits.CHUNK_BYTES):
                data = source.read(limits.CHUNK_BYTES)
                self._ask(messages.Upload(name, data, size, offset, **self.head()), dict)
        return name

    def model(self, *, unless_new: bool = False) -> bytes:
        """The hand's settled model for `Hand.load`, which can read but holds no labels.

        With `unless_new`, a hand that has no entry gives no bytes, and `Hand()` reads as it does.
        """
        asked = partial(messages.Model, new_id(), unless_new=unless_new)
        return b"".join(self._chunks(lambda offset: asked(offset, **self.head())))

    def export_hand(
        self, file: FilePath, *, licence: str | None = None, credit: str | None = None
    ) -> None:
        """Write a file that another hand can begin with. It holds no ink, label or word."""
        name = new_id()
        self._fetch(
            Path(file), lambda offset: messages.Export(name, offset, licence, credit, **self.head())
        )

    def import_hand(self, file: FilePath) -> Receipt:
        """Make such a file this hand's start. Its own labels are then learned anew from there."""
        with Path(file).open("rb") as source:
            data = source.read(limits.MESSAGE_BYTES // 2)  # More is refused, as this much is.
        return self._ask(messages.Import(data, **self.head()), Receipt)

    def start(self) -> Facts | None:
        """What is known of the imported hand that this one began with, if it did."""
        return self._ask(messages.Settings(**self.head()), HandSettings).start

    def backup(self, folder: FilePath) -> None:
        """Copy the whole journal, as at one moment, into a folder that can then be served."""
        path, name = Path(folder, wire.JOURNAL_FILE), new_id()
        if path.exists():
            raise FileExistsError(f"{folder} has a journal already; name a new folder")
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._fetch(path, lambda offset: messages.Backup(name, offset, **self.head()), mode=PRIVATE)

    def wrote(self, fingerprints: Iterable[str], scan: str | None = None) -> None:
        """Add to the hand's record of the lines that Copista wrote to files for a scan."""
        for portion in _portions(fingerprints):
            self._ask(messages.Wrote(portion, scan, **self.head()), Added)

    def written(self, scan: str | None = None) -> Iterator[str]:
        """The fingerprints in the hand's record, or those that any hand has for one scan."""
        for page in self._pages(messages.Written(0, scan, **self.head()), WrittenPage):
            yield from page.fingerprints

    def copy(self, to: str) -> Receipt:
        """Start the hand `to` from this one's labels, settings, lexicons, texts and model."""
        return self._ask(messages.Copy(to, **self.head()), Receipt)

    def rename(self, to: str) -> Receipt:
        """Give the hand another name, which this client then uses."""
        receipt = self._ask(messages.Rename(to, **self.head()), Receipt)
        self.hand = to
        return receipt

    def remove(self, *, labels: int) -> Receipt:
        """Delete the hand for good, provided that it has exactly this many labels in force."""
        return self._ask(messages.Remove(labels, **self.head()), Receipt)

    def _pages(self, asked: Message, kind: type[Page]) -> Iterator[Page]:
        yield (page := self._ask(asked, kind))
        while page.next is not None:
            yield (page := self._ask(msgspec.structs.replace(asked, after=page.next), kind))

    def _fetch(self, path: Path, request: Callable[[int], Message], mode: int = 0o666) -> None:
        with whole_file(path, mode) as draft, draft.open("wb") as out:
            out.writelines(self._chunks(request))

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
        return self._noted(outcome)

    def _noted(self, reply: Item) -> Item:
        """Remember what a read said, since the daemon may revise that before it is confirmed."""
        if isinstance(reply, Transcription):
            self._read[reply.id] = reply.text
            self._read.update((word.id, word.text) for word in reply.words)
            while len(self._read) > REMEMBERED:
                self._read.popitem(last=False)
        return reply
