"""The file that `Hand.save` writes: an `.npz` of a record, the samples, and the engine's arrays.

Every later version reads the record and the samples, so those may only gain optional fields. The
engine's arrays are good for the version that wrote them alone.
"""

import os
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np

from copista.learner.arrays import State, nested, part
from copista.learner.engines.sample import Sample
from copista.learner.errors import BadModel
from copista.learner.settings import Settings
from copista.learner.version import VERSION

File = str | os.PathLike[str] | BinaryIO

_DAMAGE = (ValueError, KeyError, IndexError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile)


class Record(msgspec.Struct):
    """What a hand holds beside its engine."""

    settings: Settings
    taught: int
    labels: dict[str, int]
    misfits: dict[str, str]
    lexicons: dict[str, list[str]]
    texts: dict[str, str]
    start: bytes | None = None
    """The file of the hand that it began with."""
    reads_only: bool = False
    """Whether it was saved without its labels."""


class Saved(NamedTuple):
    record: Record
    samples: list[Sample]
    engine: State | None
    """None if another version wrote it."""


def write(file: File, record: Record, samples: list[Sample], engine: State) -> None:
    arrays = nested("engine", engine) | {"version": np.array(VERSION)}
    for name, value in (("hand", record), ("samples", samples)):
        arrays[name] = np.frombuffer(msgspec.msgpack.encode(value), np.uint8)
    with ExitStack() as stack:
        if isinstance(file, str | os.PathLike):  # Given a path, NumPy would add a suffix.
            file = stack.enter_context(Path(file).open("wb"))
        np.savez(file, allow_pickle=False, **arrays)


def read(file: File) -> Saved:
    try:
        with np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        record = msgspec.msgpack.decode(arrays["hand"].data, type=Record)
        is_ours = str(arrays["version"]) == str(VERSION)
        return Saved(record, _samples(arrays), part("engine", arrays) if is_ours else None)
    except _DAMAGE as error:
        raise BadModel(f"the saved model is damaged ({error})") from error


def _samples(arrays: State) -> list[Sample]:
    if "samples" in arrays:
        return msgspec.msgpack.decode(arrays["samples"].data, type=list[Sample])
    # In the first released form of the file, they head a record of each engine's own.
    record = arrays["engine.samples" if "engine.samples" in arrays else "engine.model.record"]
    first = msgspec.msgpack.decode(record.data)[0]
    return msgspec.convert(list(first.values()) if isinstance(first, dict) else first, list[Sample])
