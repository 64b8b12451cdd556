"""What the supervisor and a worker say to each other: msgpack, each message after its length."""

import socket
import struct
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from copista.daemon.journal.outcomes import ModelStatus, Outcome, Work
from copista.daemon.journal.reading.search import Findings
from copista.learner.results import Survey
from copista.proto import messages
from copista.proto.errors import Error
from copista.proto.messages import Question, Read
from copista.proto.replies import Transcription

LINGER_SECONDS = 0.15
"""The longest that a report waits for company."""
PULSE_SECONDS = 1.0
"""How often a worker says that it is getting on."""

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
    hurries: bool = True
    """False after a crash: a rebuild then learns each label apart, so that one can be blamed."""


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
    page: Survey | None = None


class Ask(Struct, tag=True):
    ticket: int
    question: Question


class Export(Struct, tag=True):
    """Write the present model to a file, without its labels, and answer as for a read."""

    ticket: int
    path: str
    terms: messages.Export | None
    """With these, the file is the one that another hand can begin with."""
    cer: float | None


class Refit(Struct, tag=True):
    """Settle one model, beside all other work, and answer with `Refitted`."""


class Stop(Struct, tag=True):
    """Finish the present entry, save the model, and exit."""


class Loaded(Struct, tag=True):
    model: ModelStatus


class Applied(Struct, tag=True):
    model: ModelStatus
    outcome: Outcome


class Refitted(Struct, tag=True):
    model: ModelStatus
    swapped: bool
    """Whether it was the answering model, and not a saved one."""


class Unlearned(Struct, tag=True):
    """For each image of which it has changed, why its label is not learned so far."""

    errors: dict[bytes, Error | None]


class Saved(Struct, tag=True):
    model: ModelStatus


class Transcribed(Struct, tag=True):
    ticket: int
    transcription: Transcription | None = None
    error: Error | None = None
    trace: bytes = b""
    findings: Findings | None = None
    """The answer to an `Ask`."""


class Begun(Struct, tag=True):
    place: Work | None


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


class Outbox:
    """Readings that leave together share the front's commits, and find its code in the cache."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._frames: list[bytes] = []
        self._lock = threading.Lock()
        self._holding = threading.Event()
        threading.Thread(target=self._release, name="outbox", daemon=True).start()

    def send(self, report: Report) -> None:
        """Send this now, behind any that were held."""
        with self._lock:
            self._frames.append(frame(report))
            self._flush()

    def hold(self, report: Report) -> None:
        """Send this with the next, or shortly."""
        with self._lock:
            self._frames.append(frame(report))
            self._holding.set()

    def _release(self) -> None:
        while self._holding.wait():
            time.sleep(LINGER_SECONDS)
            with self._lock:
                self._flush()

    def _flush(self) -> None:
        self._holding.clear()
        frames, self._frames = self._frames, []
        with suppress(OSError):
            self._connection.sendall(b"".join(frames))
