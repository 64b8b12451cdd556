"""The learner's version: a saved model is good only for the code that made it."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def learner_version() -> str:
    """A digest of the learner's source."""
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source.update(path.read_bytes())
    return source.hexdigest()[:16]
