"""Where saved models live. Each is a cache, which the journal can rebuild."""

import glob
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def file_name(*names: str) -> str:
    """Names can be too long for a file system, or differ only in ways that it ignores."""
    return hashlib.sha256("/".join(names).encode()).hexdigest()[:32]


def automatic_checkpoints(folder: Path, hand: str) -> Path:
    return folder / "models" / "automatic" / file_name(hand)


def named_model(folder: Path, model: str) -> Path:
    return folder / "models" / "named" / f"{model}.npz"


def named_models(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in named_model(folder, "").parent.glob("*.npz")}


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that is either all there or absent, even after a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in path.parent.glob(f"{glob.escape(path.name)}.*.draft*"):
        abandoned.unlink(missing_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
