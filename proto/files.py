"""Writing a file that is either all there or absent, even after a power cut."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from copista.proto import system

PRIVATE = 0o600
"""The mode of a file that only its owner may read."""


@contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """An empty draft to write to, which takes the place of `path` if the block succeeds."""
    draft = path.with_name(f".copista-{secrets.token_hex(8)}.draft")
    try:
        draft.touch(mode)
        if mode == PRIVATE and not system.is_private(draft):  # Windows ignores the mode.
            system.make_private(draft)
        yield draft
        system.sync(draft)
        system.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
