"""The file of a hand that is given away: its scribes' networks, and a few plain facts.

It holds no ink and no text. After a first line that names the format comes one zlib stream of
msgpack. It names its own layers, so that a later release with another network can still run it.
"""

import zlib
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct

from copista.learner.arrays import Array, Doubles
from copista.learner.errors import BadModel
from copista.learner.language.likeness import Likeness
from copista.learner.network.reader import FEATURES, LAYERS, Layer, Network, starting_hand
from copista.learner.style import MEASURE, Style, shipped_measure

FORMAT = 1
HEAD = b"Copista hand, format "
FILE_BYTES = 15_000_000
UNPACKED_BYTES = 128 << 20
MOST_POINTS = 2_000

_Text = Annotated[str, Meta(max_length=4096)]
_Count = Annotated[int, Meta(ge=0)]
_Number = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Facts(Struct, frozen=True):
    language: _Text | None = None
    labels: _Count = 0
    characters: _Count = 0
    """This and `labels` say how much it was taught."""
    cer: Annotated[float, Meta(ge=0)] | None = None
    licence: _Text | None = None
    credit: _Text | None = None


class Start(NamedTuple):
    """What one scribe's model begins with, in place of the starting hand."""

    network: Network
    characters: tuple[str, ...]
    style: Style | None
    sizes: Doubles
    calibration: Doubles
    likeness: Likeness
    is_comparable: bool
    favours: dict[str, float]
    """The factor by which each capital is favoured, if any is."""


class _Scribe(Struct):
    points: Annotated[tuple[_Text, ...], Meta(max_length=MOST_POINTS)]
    characters: Annotated[tuple[_Text, ...], Meta(max_length=10 * MOST_POINTS)]
    style: Style | None
    sizes: Annotated[
        list[Annotated[list[_Number], Meta(min_length=8, max_length=8)]], Meta(max_length=2)
    ]
    calibration: Annotated[list[_Number], Meta(min_length=6, max_length=6)]
    likeness: Likeness
    is_comparable: bool
    favours: dict[_Text, Annotated[float, Meta(ge=1e-3, le=1e3)]]
    weights: list[bytes]
    """For each layer, in whole steps of one byte. Later scribes' are added to the first's."""
    biases: list[bytes]
    head: bytes
    """The weights of the classes. These and the biases are 16-bit floats."""


class _File(Struct):
    facts: Facts
    layers: tuple[Layer, ...]
    measure: int
    """A checksum of the measure in which the styles were taken."""
    steps: list[bytes]
    """For each layer, the size of a step of each filter's weights, in 32 bits."""
    scribes: Annotated[list[_Scribe], Meta(min_length=1, max_length=16)]


def pack(facts: Facts, starts: list[Start]) -> bytes:
    """Scribes are left off the end until the file is small enough, which takes about six."""
    layers = [
        np.stack([s.network.weights[k] for s in starts]).astype(np.float32)
        for k in range(len(LAYERS))
    ]
    steps = [
        np.maximum(np.abs(each).max(axis=(0, 2, 3, 4)), 1e-3) / np.float32(127) for each in layers
    ]
    whole = [
        np.rint(each / step[:, None, None, None]).astype(np.int8)
        for each, step in zip(layers, steps, strict=True)
    ]
    for each in whole:
        each[1:] -= each[0]  # Tuning moves a weight by few steps, so these compress well.
    scribes = [
        _Scribe(
            start.network.points,
            start.characters,
            start.style,
            start.sizes.tolist(),
            start.calibration.tolist(),
            start.likeness,
            start.is_comparable,
            start.favours,
            [each[number].tobytes() for each in whole],
            [bias.astype("<f2").tobytes() for bias in start.network.biases],
            start.network.weights[-1].astype("<f2").tobytes(),
        )
        for number, start in enumerate(starts)
    ]
    file = _File(
        facts, LAYERS, _measure(), [step.astype("<f4").tobytes() for step in steps], scribes
    )
    data = HEAD + b"%d\n" % FORMAT + zlib.compress(msgspec.msgpack.encode(file))
    return data if len(data) < FILE_BYTES else pack(facts, starts[:-1])


def unpack(data: bytes) -> tuple[Facts, list[Start]]:
    """Raises `BadModel` for anything but a sound file."""
    if len(data) >= FILE_BYTES:
        raise BadModel(f"a hand's file has under {FILE_BYTES:,} bytes, so this is none")
    head, _, packed = data.partition(b"\n")
    if not (head.startswith(HEAD) and head[len(HEAD) :].isdigit()):
        raise BadModel("this is not a file that `copista hands export` wrote")
    if head != HEAD + b"%d" % FORMAT:
        raise BadModel("a later Copista wrote this hand; upgrade Copista")
    try:
        body = (stream := zlib.decompressobj()).decompress(packed, UNPACKED_BYTES)
        if not stream.eof:
            raise ValueError("it is cut short, or unpacks to too much")
        file = msgspec.msgpack.decode(body, type=_File)
        if file.layers == LAYERS:
            return file.facts, [_start(file, scribe) for scribe in file.scribes]
    except (zlib.error, ValueError, RecursionError) as error:
        raise BadModel(f"the hand's file is damaged ({error!s:.200}); copy it again") from None
    raise BadModel("this hand has a network that this Copista cannot run; upgrade Copista")


def _start(file: _File, scribe: _Scribe) -> Start:
    shipped, first = starting_hand(), file.scribes[0]
    weights = []
    for own, base, step, like in zip(
        scribe.weights, first.weights, file.steps, shipped.weights[:-1], strict=True
    ):
        whole = _array(own, "i1", like.shape)
        whole = whole if scribe is first else whole + _array(base, "i1", like.shape)
        weights.append(_finite(whole * _array(step, "<f4", (len(like), 1, 1, 1))))
    weights.append(_finite(_array(scribe.head, "<f2", (len(scribe.points), FEATURES, 1, 1))))
    pairs = zip(scribe.biases, weights, strict=True)
    biases = tuple(_finite(_array(bias, "<f2", weight.shape[:1])) for bias, weight in pairs)
    style = scribe.style if file.measure == _measure() else None
    if style and not (
        len(style.mean) == shipped_measure().variances.shape[1]
        and np.isfinite([*style.mean, style.frames]).all()
        and style.frames > 0
    ):
        raise ValueError("a style is not one")
    if scribe.points[:2] != shipped.points[:2] or any(len(each) != 1 for each in scribe.points[1:]):
        raise ValueError("its alphabet is not one")
    if len(scribe.likeness.gains) != len(Likeness().gains):
        scribe.likeness = Likeness()  # Another release had other languages.
    network = Network(scribe.points, tuple(weights), biases)
    sizes, calibration = np.reshape(scribe.sizes, (-1, 8)), np.array(scribe.calibration)
    return Start(
        network,
        scribe.characters,
        style,
        sizes,
        calibration,
        scribe.likeness,
        scribe.is_comparable,
        scribe.favours,
    )


def _array(data: bytes, kind: str, shape: tuple[int, ...]) -> Array:
    return np.frombuffer(data, kind).reshape(shape)


def _finite(array: Array) -> Array:
    if not (np.abs(array) < 6e4).all():
        raise ValueError("a weight is no number")
    return array.astype(np.float16)


def _measure() -> int:
    return zlib.crc32(MEASURE.read_bytes())
