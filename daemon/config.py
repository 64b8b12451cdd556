"""The daemon's configuration: one TOML file, in which an unknown key is an error."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from copista.learner.settings import Settings
from copista.proto.errors import Unavailable

FILE_NAME = "copista.toml"
"""The file in the state folder that is read when no other is named."""

Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e9)]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Tcp(Table, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65_534)]
    """For requests. Events leave from the next port."""
    host: str = "127.0.0.1"


class Prometheus(Table, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65_535)]
    host: str = "127.0.0.1"


class Subscription(Table, frozen=True):
    endpoint: str
    server_key: Annotated[str, Meta(min_length=40, max_length=40)] | None = None
    """The publisher's public CURVE key, in Z85. Without it the connection is plain."""


class Config(Table, frozen=True):
    defaults: dict[str, Any] = {}
    """The settings that a new hand starts with."""
    create_hands: bool = True
    """Whether a hand is created by its first use."""
    max_hands: Positive = 1_000
    unlabelled_megabytes: Annotated[float, Meta(gt=0, le=1e9)] = 1_024
    """How much the images that were read but have no label may weigh, in all."""
    idle_seconds: Seconds = 600
    """A hand that has had no work for this long leaves memory."""
    hang_seconds: Annotated[float, Meta(ge=3, le=1e9)] = 120
    """A learner that makes no progress for this long is taken to hang."""
    tcp: Tcp | None = None
    subscribe: tuple[Subscription, ...] = ()
    prometheus: Prometheus | None = None

    @property
    def unlabelled_bytes(self) -> int:
        return int(self.unlabelled_megabytes * 2**20)


def load(folder: Path, file: Path | None = None) -> Config:
    """The configuration in `file`, else the state folder's own, else the default one."""
    path = file or folder / FILE_NAME
    if not (file or path.exists()):
        return Config()
    try:
        config = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Config)
    except OSError as error:
        raise Unavailable(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise Unavailable(f"{path} is not a valid configuration: {error}") from error
    if config.defaults:
        try:
            msgspec.convert(config.defaults, Settings)
        except msgspec.ValidationError as error:
            raise Unavailable(f"{path} has invalid [defaults]: {error}") from error
    return config
