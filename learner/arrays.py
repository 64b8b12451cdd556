"""Array types, and the one way in which kernels are compiled."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Array = NDArray[Any]
State = dict[str, Array]
"""Part of a model as named arrays, ready for an `.npz` file."""

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Just enough for sums to vectorise. With more licence, a kernel that was just compiled and the same
# one loaded from the cache round differently, and a restart would change the answers.
_ARITHMETIC: dict[str, Any] = {"fastmath": {"reassoc"}, "error_model": "numpy"}


def compiled(function: _Function) -> _Function:
    """Compile with numba: cached on disk, and run without the GIL.

    The cache does not notice a change to a callee in another file, so kernels call only kernels
    of their own file. The one exception is named in `language/counts.py`.

    A user's first command waits for this. Each NumPy function that a kernel calls is compiled too,
    which takes up to two seconds, so kernels are plain loops and leave the rest to their callers.
    """
    kernel = numba.njit(nogil=True, **_ARITHMETIC)(function)
    with suppress(RuntimeError):  # No folder can be written, so each start compiles afresh.
        kernel.enable_caching()
    return cast(_Function, kernel)


def inner(function: _Function) -> _Function:
    """Compile a function that only kernels call, and that neither makes nor returns an array.

    It counts no references to its arguments, which would cost more than most such functions do.
    """
    return register_jitable(_nrt=False, **_ARITHMETIC)(function)


def nested(name: str, state: Mapping[str, Array]) -> State:
    """`state` with its keys filed under `name`."""
    return {f"{name}.{key}": value for key, value in state.items()}


def part(name: str, state: Mapping[str, Array]) -> State:
    """What `nested` filed under `name`."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}


def enlarged(array: Array, shape: tuple[int, ...], fill: float = 0) -> Array:
    """A copy of `array` in the leading corner of a larger one."""
    larger = np.full(shape + array.shape[len(shape) :], fill, array.dtype)
    larger[tuple(slice(size) for size in array.shape)] = array
    return larger
