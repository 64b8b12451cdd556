"""What a successful reply holds, besides `v`, `id` and `ok`."""

from typing import Any, Literal

from msgspec import Struct

from copista.proto.errors import Error
from copista.proto.messages import Cell, Degrees, Note, Point, Unit

Box = tuple[int, int, int, int]


class Alternative(Struct, frozen=True):
    text: str
    confidence: float


class Character(Struct, frozen=True, omit_defaults=True):
    text: str
    confidence: float
    box: Box
    page_box: Box | None = None
    """The box in the page's pixels, if a region was read."""


class Word(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    confidence: float
    confirmed: bool = False
    box: Box
    page_box: Box | None = None
    alternatives: list[Alternative]


class Transcription(Struct, frozen=True, kw_only=True):
    id: str
    """The read's id, which `correct` takes as its target."""
    text: str
    confidence: float
    confirmed: bool = False
    alternatives: list[Alternative]
    characters: list[Character]
    words: list[Word] = []
    """Those of a line."""
    learned: int


class Region(Struct, frozen=True, kw_only=True):
    """A line, word or glyph of a document, with its label or else its latest reading."""

    id: str
    key: str | None
    polygon: list[Point]
    baseline: list[Point]
    legible: bool
    """False if it holds nothing of the page, so that it can be neither taught nor read."""
    text: str
    confidence: float
    confirmed: bool
    words: list[Word]
    """The words that Copista found in a line."""
    parts: "list[Region]"
    """The words or glyphs that the sender gave."""
    label: str | None = None
    """The label in force, with its gaps."""
    author: str | None = None
    set_aside: Error | None = None
    changed: int = 0
    """The entry that last changed a label of its line, to send as `if_seq`."""
    imported: str | None = None
    """The `text` that it was sent with, which stands wherever it has no label."""


class Block(Struct, frozen=True):
    id: str
    key: str | None
    kind: Literal["body", "margin"]
    polygon: list[Point]
    lines: list[Region]
    cell: Cell | None = None
    notes: list[Note] = []


class Kept(Struct, frozen=True):
    """Later work that stays, in place of what a file says."""

    text: str
    """Empty for a line that was removed, or that has no label."""
    clash: bool
    """False if the file only repeats what it said before that work."""
    line: int | None = None
    """For a `document`, which of the lines that were sent is left out, counted from 0."""


class Layout(Struct, frozen=True, kw_only=True):
    document: str
    seq: int
    """The entry that was asked for, or else the last that changed the layout."""
    source: str | None
    name: str | None = None
    """This and `source` are those of its first place in the volume."""
    turn: Degrees | None = None
    width: int
    height: int
    blocks: list[Block]
    xml: bytes | None = None
    """The file that came with the page. Only `layout` returns it."""
    given: list[str] = []
    """The id of each line that was sent, in order."""
    kept: list[Kept] = []


class Summary(Struct, frozen=True):
    """A place in the volume, and how far the work on its document has come."""

    document: str
    source: str | None
    width: int
    height: int
    lines: int
    place: str
    name: str | None
    turn: Degrees | None
    ink: float | None
    """The share of the scan that is ink."""
    confirmed_lines: int
    read_lines: int
    """Those that are confirmed or have been read, or that cannot be."""
    characters: int
    confirmed: int
    """How many of the characters a person gave."""
    errors: float
    """How many of the others are expected to be wrong."""
    language: str | None = None
    """The code of the language in which it is read, or `none`. None until that is known."""
    scribe: int | None = None
    """A number from 1, which pages of one style share."""
    taught: bool = False
    """Whether the hand has labels of that scribe."""
    uncovered: float | None = None
    """The share of its writing that lies in no line. None until that is known."""
    scan: str = ""
    """The SHA-256 digest of its image file, in hex."""
    doubtful_rows: int = 0
    """How many rows of its tables may mix two entries."""


class DocumentPage(Struct, frozen=True):
    documents: list[Summary]
    next: int | None


class Receipt(Struct, frozen=True, omit_defaults=True):
    """A write is safe in the journal. The hand may not have learned it yet."""

    id: str
    seq: int
    name: str | None = None
    """The checkpoint that a `checkpoint` or an `upload` made, or the line that a `draw` made."""
    previous: str | None = None
    """The checkpoint that reverses a `restore` or `import`, or the new name of a replaced one."""
    undone: int | None = None
    """How many labels or removals an `undo` or a `retract` took back."""
    changed: bool | None = None
    """Whether a label, an `undo` or a `redo` changed any text or line that is in force."""
    kept: list[Kept] = []
    lines: list[str] = []
    """The lines that it drew or moved."""
    replaced: list[str] = []
    """The lines that it removed."""


class Label(Struct, frozen=True):
    id: str
    seq: int
    text: str
    unit: Unit
    author: str | None
    time: float
    in_force: bool
    set_aside: Error | None = None
    """Why the hand has not learned it so far."""
    image: bytes | None = None
    partial: bool = False
    """Whether `text` leaves some of the ink untranscribed, so that it is no ground truth."""
    damage: Error | None = None
    """What is wrong with its stored text or image."""
    word: str | None = None
    """The one word that was given, if that made `text`."""
    undone: bool = False


class History(Struct, frozen=True):
    labels: list[Label]


class LabelPage(Struct, frozen=True):
    labels: list[Label]
    next: int | None
    """The `after` of the next page, if there is one."""


class TranscriptionPage(Struct, frozen=True):
    transcriptions: list[dict[str, Any]]
    next: int | None
    complete: bool
    """False if some that were asked for may have been dropped for their age."""


class WrittenPage(Struct, frozen=True):
    fingerprints: list[str]
    next: int | None


class Added(Struct, frozen=True):
    added: int


class Facts(Struct, frozen=True):
    """What the file of a hand that was given away says of it."""

    language: str | None
    labels: int
    characters: int
    """This and `labels` say how much it was taught."""
    cer: float | None
    licence: str | None
    credit: str | None


class HandSettings(Struct, frozen=True):
    settings: dict[str, Any]
    texts: dict[str, int]
    """How many words each of the hand's texts has."""
    lexicons: dict[str, int] = {}
    """The same for its lexicons."""
    start: Facts | None = None
    """Of the hand that it began with, if one was imported."""


class Checkpoint(Struct, frozen=True):
    name: str
    seq: int
    time: float


class Checkpoints(Struct, frozen=True):
    checkpoints: list[Checkpoint]


class Record(Struct, frozen=True):
    """All that a hand holds about one image."""

    image: bytes
    text: str
    confirmed: bool
    labels: list[Label]
    answered: str
    """`shown`, if there is any and the target has no label since. Otherwise `text`."""
    changed: int = 0
    shown: str | None = None
    """What this sender last said that it showed a person of the target."""


class Hit(Struct, frozen=True, kw_only=True):
    """A word or line that the hand holds, and where it is."""

    id: str
    """What `get` and `correct` take as their target."""
    source: str | None
    text: str
    confidence: float
    """In a search, the chance that it shows the query. Otherwise, that `text` is right."""
    confirmed: bool
    unit: Unit
    document: str | None = None
    line: int | None = None
    """Its line's number on the page, from 1."""
    region: str | None = None
    """That line's id."""
    page_box: Box | None = None
    changed: int = 0
    words: list[Word] = []
    """All the words of its line."""
    matched: list[str] = []
    """The ids of those that the hit covers."""
    divided: bool = False
    """Whether the match goes on in the next line, so that the hit is only its first part."""


class Suspect(Hit, frozen=True, kw_only=True):
    label: str
    """The id of the label, which `undo` takes."""
    reading: str
    doubt: float
    set_aside: Error | None = None
    given: str = ""
    """The label's own text, with gaps where `text` has the hand's guesses."""


class Hits(Struct, frozen=True):
    hits: list[Hit]


class Suspects(Struct, frozen=True):
    suspects: list[Suspect]


class Sample(Struct, frozen=True):
    label: str
    """The id of the label that it was cut from."""
    image: bytes


class Letter(Struct, frozen=True):
    text: str
    count: int
    samples: list[Sample]


class Alphabet(Struct, frozen=True):
    letters: list[Letter]


class Chunk(Struct, frozen=True):
    data: bytes
    size: int


class Received(Struct, frozen=True):
    received: int


class SetAside(Struct, frozen=True):
    """An entry that is in the journal, but that the hand has not learned so far."""

    id: str
    seq: int
    error: Error


class Applied(Struct, frozen=True):
    learned: int
    set_aside: list[SetAside]


class Accuracy(Struct, frozen=True):
    word_accuracy: float | None
    character_error_rate: float | None
    character_accuracy: float | None
    words: int
    """How many words the window holds."""
    characters: int
    """How many lone characters the window holds."""


class Rolling(Accuracy, frozen=True):
    """An estimate of how the latest words that were read or taught were read."""

    corrections: Accuracy
    checked: int = 0
    """How many of the words have a label."""


class HandStatus(Struct, frozen=True):
    labels: int
    pending: int
    learned: int
    classes: int
    support_vectors: int
    rolling: Rolling
    warnings: list[str] = []
    refit_failed: bool = False
    """Whether the hand owes a refit that keeps crashing or hanging."""


class DaemonStatus(Struct, frozen=True):
    hands: dict[str, HandStatus]
