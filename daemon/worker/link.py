"""What the front and a worker say to each other: msgpack, each message after its length."""

import struct
from pathlib import Path

import msgspec
from msgspec import Struct

from copista.daemon.rolling import Score
from copista.proto.errors import Error
from copista.proto.messages import Question, Read, Unit
from copista.proto.replies import Letter, Transcription

LENGTH = struct.Struct("!I")


class Charge(Struct, frozen=True):
    """What a worker is started with."""

    folder: Path
    hand: str
    reached: int
    """The last entry whose outcome the front has had."""
    hang_seconds: float
    refits: bool = True
    """False once they keep crashing: the model then counts as settled without them."""


class Follow(Struct, tag=True):
    """Apply the hand's entries up to `seq`."""

    seq: int


class Pixels(Struct, frozen=True):
    """A grey image, row by row."""

    width: int
    data: bytes


class Transcribe(Struct, tag=True):
    ticket: int
    read: Read
    pixels: Pixels | None = None
    """The read's image as the front decoded it, which spares the worker doing so again."""


class Ask(Struct, tag=True):
    ticket: int
    question: Question


class Export(Struct, tag=True):
    """Write the present model to a file, settled, and answer as for a read."""

    ticket: int
    path: str


class Refit(Struct, tag=True):
    """Settle one model, beside all other work, and answer with `Refitted`."""


class Stop(Struct, tag=True):
    """Finish the present entry, save the model, and exit."""


class Model(Struct, frozen=True):
    learned: int = 0
    classes: int = 0
    support_vectors: int = 0
    settled: bool = True
    draft: int = 0
    """The first entry whose saved model still awaits its refit, if any does."""


class Place(Struct, frozen=True):
    """A piece of the learner's work, small enough to set aside."""

    seq: int
    step: int
    label: int = 0
    """The key of the label being learned, or 0 for the rest of the step."""

    def covers(self, other: "Place") -> bool:
        """A label that is set aside stays so in later rebuilds, but earlier entries stand."""
        return self.label == other.label and self.seq <= other.seq if self.label else self == other


class Drift(Struct, frozen=True):
    unit: Unit
    corrections: bool
    before: float
    after: float


class Outcome(Struct):
    seq: int
    id: str
    action: str
    text: str | None
    scores: list[Score] = []
    error: Error | None = None
    drift: Drift | None = None


class Find(Struct, frozen=True):
    id: str | None
    """Of a read or region, or None for whatever has the image's label."""
    image: bytes
    score: float
    span: tuple[int, int] | None = None
    """Where along the image a search matched."""
    reading: str = ""


class Findings(Struct, frozen=True):
    finds: list[Find] = []
    letters: list[Letter] = []


class Loaded(Struct, tag=True):
    model: Model


class Applied(Struct, tag=True):
    model: Model
    outcome: Outcome


class Refitted(Struct, tag=True):
    model: Model
    swapped: bool
    """Whether it was the answering model, and not a saved one."""


class Unlearned(Struct, tag=True):
    """For each image of which it has changed, why its label is not learned so far."""

    errors: dict[bytes, Error | None]


class Saved(Struct, tag=True):
    model: Model


class Transcribed(Struct, tag=True):
    ticket: int
    transcription: Transcription | None = None
    error: Error | None = None
    trace: bytes = b""
    findings: Findings | None = None
    """The answer to an `Ask`."""


class Begun(Struct, tag=True):
    place: Place | None


class Pulse(Struct, tag=True):
    """Neither learning nor any read is stuck."""


class Warned(Struct, tag=True):
    text: str


class Raised(Struct, tag=True):
    """The learner raised, and the worker ends with its half-changed model."""

    error: Error


class Finished(Struct, tag=True):
    """The worker ends as it was asked to."""


Order = Follow | Transcribe | Ask | Export | Refit | Stop
Progress = Loaded | Applied | Refitted | Unlearned | Saved
Report = Progress | Transcribed | Begun | Pulse | Warned | Raised | Finished

orders: msgspec.msgpack.Decoder[Order] = msgspec.msgpack.Decoder(Order)
reports: msgspec.msgpack.Decoder[Report] = msgspec.msgpack.Decoder(Report)


def frame(message: Order | Report) -> bytes:
    body = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(body)) + body
