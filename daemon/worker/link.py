"""What the front and a worker say to each other: msgpack, each message after its length."""

import struct

import msgspec
from msgspec import Struct

from copista.daemon.rolling import Score
from copista.proto.errors import Error
from copista.proto.messages import Read
from copista.proto.replies import Transcription

LENGTH = struct.Struct("!I")


class Follow(Struct, tag=True):
    """Apply the hand's entries up to `seq`."""

    seq: int


class Transcribe(Struct, tag=True):
    ticket: int
    read: Read


class Stop(Struct, tag=True):
    """Finish the present entry, save the model, and exit."""


class Model(Struct, frozen=True):
    learned: int = 0
    classes: int = 0
    support_vectors: int = 0


class Outcome(Struct):
    seq: int
    id: str
    action: str
    text: str | None
    score: Score | None = None
    error: Error | None = None


class Loaded(Struct, tag=True):
    model: Model


class Applied(Struct, tag=True):
    model: Model
    outcome: Outcome


class Saved(Struct, tag=True):
    model: Model


class Transcribed(Struct, tag=True):
    ticket: int
    transcription: Transcription | None = None
    error: Error | None = None


Order = Follow | Transcribe | Stop
Report = Loaded | Applied | Saved | Transcribed

orders: msgspec.msgpack.Decoder[Order] = msgspec.msgpack.Decoder(Order)
reports: msgspec.msgpack.Decoder[Report] = msgspec.msgpack.Decoder(Report)


def frame(message: Order | Report) -> bytes:
    body = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(body)) + body
