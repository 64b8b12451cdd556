"""The messages that a daemon takes. docs/protocol.md describes each."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

VERSION: Literal[1] = 1
DEFAULT_HAND = "default"

Unit = Literal["character", "word", "line"]
Name = Annotated[str, Meta(pattern=r"\A[\w-]{1,64}\Z")]
Id = Annotated[str, Meta(min_length=1, max_length=1024)]
Caption = Annotated[str, Meta(max_length=4096)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Time = Annotated[float, Meta(ge=0)]
"""Seconds since 1970."""


class Message(
    msgspec.Struct, kw_only=True, forbid_unknown_fields=True, tag_field="type", tag=str.lower
):
    v: Literal[1]
    id: Id
    hand: Name = DEFAULT_HAND

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class Teach(Message):
    image: bytes
    text: str
    unit: Unit = "word"
    author: Caption | None = None


class Read(Message):
    image: bytes
    unit: Unit = "word"
    source: Caption | None = None
    meta: dict[str, Any] | None = None
    keep: bool = False
    lexicon: Name | None = None
    closed: bool = False
    language: Name | None = None
    after: Count | None = None


class Correct(Message):
    target: Id
    text: str
    author: Caption | None = None
    if_seq: Count | None = None
    image: bytes | None = None


class Undo(Message):
    target: Id


class Retract(Message):
    author: Caption | None = None
    since: Time | None = None


class Get(Message):
    target: Id


class Labels(Message):
    author: Caption | None = None
    since: Time | None = None
    images: bool = False
    after: Count = 0


class Transcriptions(Message):
    after: Count = 0


class Settings(Message):
    pass


class Configure(Message):
    settings: dict[str, Any]


class Lexicon(Message):
    name: Name
    words: list[str]


class Checkpoint(Message):
    name: Name | None = None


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


class Copy(Message):
    to: Name


class Rename(Message):
    to: Name


class Remove(Message):
    labels: Count = 0


class Backup(Message):
    name: Name
    offset: Count = 0


class Wait(Message):
    seq: Count | None = None
    since: Count | None = None


class Status(Message):
    pass


Write = (
    Teach | Correct | Undo | Retract | Configure | Lexicon | Checkpoint | Restore | Upload | Copy
)
"""The messages that become entries in the journal."""
Departure = Rename | Remove
"""The messages after which a hand's name is free."""
Streamed = Teach | Read | Correct
Query = Get | Labels | Transcriptions | Settings | Wait | Status
Request = Write | Departure | Read | Query | Download | Backup
