"""The messages that a daemon takes. docs/protocol.md describes each."""

from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta

VERSION: Literal[1] = 1
DEFAULT_HAND = "default"

_Line = TypeVar("_Line")

Unit = Literal["character", "word", "line"]
Name = Annotated[str, Meta(pattern=r"\A[\w-]{1,64}\Z")]
Id = Annotated[str, Meta(min_length=1, max_length=1024)]
Caption = Annotated[str, Meta(max_length=4096)]
Fingerprint = Annotated[str, Meta(pattern=r"\A[!-~]{1,64}\Z")]
"""Of a line that Copista wrote to a file, so that no hand is taught its own readings."""
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Length = Annotated[int, Meta(ge=1, le=1_000)]
"""Of a list that is asked for."""
Time = Annotated[float, Meta(ge=0)]
"""Seconds since 1970."""
Coordinate = Annotated[int, Meta(ge=-1_000_000, le=1_000_000)]
Point = tuple[Coordinate, Coordinate]
_Index = Annotated[int, Meta(ge=0, le=1_000_000)]
Cell = tuple[_Index, _Index]
"""A row and a column of a table, from 0."""
Note = Literal["heading", "ditto", "doubtful"]
"""A cell heads its column, holds only a ditto mark, or is in a row that may mix two entries."""
Degrees = Literal[0, 90, 180, 270]
"""A clockwise turn."""


class Region(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A line, word or glyph of a page, in the page's pixels."""

    polygon: list[Point] = []
    baseline: list[Point] = []
    key: Caption | None = None
    """The sender's own name for it."""
    parts: "list[Region]" = []
    """A line's words, or a word's glyphs."""
    text: Caption | None = None
    """A line's text in its file. It is shown in place of the reading, and is not learned."""


class _Block(msgspec.Struct, Generic[_Line], frozen=True, forbid_unknown_fields=True):
    lines: list[_Line]
    polygon: list[Point] = []
    kind: Literal["body", "margin"] = "body"
    key: Caption | None = None
    cell: Cell | None = None
    notes: list[Note] = []


class Block(_Block[Region], frozen=True):
    pass


class Message(
    msgspec.Struct, kw_only=True, forbid_unknown_fields=True, tag_field="type", tag=str.lower
):
    v: Literal[1]
    id: Id
    hand: Name = DEFAULT_HAND

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


def _check_either(message: Message, one: str, other: str) -> None:
    if (getattr(message, one) is None) == (getattr(message, other) is None):
        raise ValueError(f"give either `{one}` or `{other}`")


class Teach(Message):
    image: bytes | None = None
    text: str = ""
    unit: Unit = "word"
    author: Caption | None = None
    target: Id | None = None
    source: Caption | None = None
    merge: bool = False
    """The text comes from a file, so later work stays."""
    seen: str | None = None
    """With `merge`, a label that the file is known to have been edited from."""

    def __post_init__(self) -> None:
        _check_either(self, "image", "target")


class Read(Message):
    image: bytes | None = None
    unit: Unit = "word"
    source: Caption | None = None
    meta: dict[str, Any] | None = None
    keep: bool = False
    lexicon: Name | None = None
    closed: bool = False
    language: Name | None = None
    after: Count | None = None
    expect: str | None = None
    target: Id | None = None
    prefix: str | None = None

    def __post_init__(self) -> None:
        _check_either(self, "image", "target")
        if self.expect is not None and self.prefix is not None:
            raise ValueError("give `expect` or `prefix`, not both")


class Correct(Message):
    target: Id
    text: str
    author: Caption | None = None
    if_seq: Count | None = None
    image: bytes | None = None
    seen: str | None = None
    """The target's text as the person had it before them."""
    known: list[Id] | None = None
    """The ids of the sender's own corrections since `if_seq`, which do not make this one late."""
    through: Id | None = None
    """A later word of the target's line. `text` then replaces both words and all between them."""


class Undo(Message):
    target: Id


class Redo(Message):
    target: Id


class Retract(Message):
    author: Caption | None = None
    since: Time | None = None


class Get(Message):
    target: Id


class History(Message):
    target: Id


class Shown(Message):
    texts: dict[Id, Caption]
    """By the id of a read, word or region, the text that a person was shown."""


class Labels(Message):
    author: Caption | None = None
    since: Time | None = None
    images: bool = False
    after: Count = 0
    damaged: bool = False
    """List damaged labels as such, where the request would otherwise be refused."""


class Transcriptions(Message):
    after: Count = 0
    revisions: bool = False


class Search(Message):
    query: Annotated[str, Meta(min_length=1, max_length=200)]
    count: Length = 100
    offset: Count = 0
    """How many of the best hits to leave out, since the sender has them."""
    least: Annotated[float, Meta(ge=0, le=1)] | None = None
    """No hit is less likely than this. By default, hits that are only noise are left out."""
    unconfirmed: bool = False
    """Leave out the hits whose text a person gave."""


class Queue(Message):
    count: Length = 20


class Suspects(Message):
    count: Length = 20


class Alphabet(Message):
    samples: Annotated[int, Meta(ge=0, le=20)] = 3


class Settings(Message):
    pass


class Configure(Message):
    settings: dict[str, Any]


class Lexicon(Message):
    name: Name
    words: list[str]


class Text(Message):
    name: Name
    words: list[str]
    """In their running order. With none, the text is removed."""


class Checkpoint(Message):
    name: Name | None = None
    new: bool = False
    """Refuse a name that is in use."""


class Checkpoints(Message):
    pass


class Delete(Message):
    checkpoint: Name | None = None
    lexicon: Name | None = None

    def __post_init__(self) -> None:
        _check_either(self, "checkpoint", "lexicon")


class Restore(Message):
    name: Name


class Download(Message):
    name: Name
    offset: Count = 0


class Upload(Message):
    name: Name
    data: bytes
    size: Count
    offset: Count = 0


class Stage(Message):
    name: Name
    data: bytes
    size: Count
    offset: Count = 0


class Document(Message):
    image: bytes | None = None
    staged: Name | None = None
    source: Caption | None = None
    blocks: list[Block] | None = None
    xml: bytes | None = None
    replace: bool = False
    merge: bool = False
    """The layout comes from a file, so drawn, removed and corrected lines stay as they are."""
    name: Caption | None = None
    """The page's name in the volume. The same pixels under a new name stand at a further place."""

    def __post_init__(self) -> None:
        _check_either(self, "image", "staged")


class Documents(Message):
    after: Count = 0


class Layout(Message):
    target: Id
    current: bool = False
    """First read again the lines that an older model read."""


class Scan(Message):
    target: Id
    offset: Count = 0


class Draw(Message):
    target: Id
    line: Region
    before: Id | None = None
    fit: bool = False
    """Put it where it lies in the reading order, and not last."""


class Redraw(Message):
    targets: Annotated[list[Id], Meta(min_length=1)]
    lines: list[Region]
    texts: list[str] | None = None
    """The label of each of `lines`, which may be empty."""
    author: Caption | None = None
    if_seq: Count | None = None

    def __post_init__(self) -> None:
        if self.texts is not None and len(self.texts) != len(self.lines):
            raise ValueError("give one of `texts` for each of `lines`")


class Move(Message):
    target: Id
    before: Id | None = None


class Group(_Block[Id], frozen=True):
    """A block of lines that a page has already."""


class Regroup(Message):
    target: Id
    blocks: list[Group]
    """In reading order, with each of the page's lines once."""
    if_seq: Count | None = None


class Retitle(Message):
    target: Id
    name: Caption


class Turn(Message):
    target: Id
    degrees: Degrees
    find: bool = False
    """Find the lines anew, in the turned page."""


class Discard(Message):
    target: Id


class Copy(Message):
    to: Name


class Rename(Message):
    to: Name


class Remove(Message):
    labels: Count = 0


class Backup(Message):
    name: Name
    offset: Count = 0


class Model(Message):
    name: Name
    offset: Count = 0
    unless_new: bool = False
    """A hand with no entry then gives no data, since its model is the starting hand."""


class Export(Message):
    name: Name
    offset: Count = 0
    licence: Caption | None = None
    credit: Caption | None = None


class Import(Message):
    data: bytes
    """A file that `export` gave."""


class Wait(Message):
    seq: Count | None = None
    since: Count | None = None
    settled: bool = False


class Wrote(Message):
    fingerprints: list[Fingerprint]
    scan: Fingerprint | None = None
    """The sender's name for the scan whose lines they are, such as a digest of its file."""


class Written(Message):
    after: Count = 0
    scan: Annotated[str, Meta(max_length=64)] | None = None
    """List this scan's, from every hand. Empty stands for those that came with no scan."""


class Status(Message):
    pass


Labelling = Teach | Correct | Undo | Redo | Retract
PageChange = Document | Draw | Redraw | Move | Regroup | Retitle | Turn | Discard
HandChange = Configure | Lexicon | Text | Checkpoint | Restore | Delete
Write = Labelling | PageChange | HandChange | Upload | Import | Copy
"""The messages that become entries in the journal."""
Departure = Rename | Remove
"""The messages after which a hand's name is free."""
Streamed = Teach | Read | Correct
Question = Search | Queue | Suspects | Alphabet
"""The queries that take the hand's model to answer."""

AboutLabels = Labelling | Get | History | Labels | Shown | Wrote | Written
AboutReads = Read | Transcriptions | Question
AboutDocuments = PageChange | Documents | Layout | Scan
AboutHands = HandChange | Copy | Departure | Settings | Checkpoints | Wait
Transfer = Download | Upload | Backup | Model | Export | Import | Stage
Request = AboutLabels | AboutReads | AboutDocuments | AboutHands | Transfer | Status
