"""The learner's version: a saved model is good only for the code that made it."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def learner_version() -> str:
    """A digest of the learner's source and of its networks."""
    source, folder = hashlib.sha256(), Path(__file__).parent
    for path in sorted(
        path for kind in ("py", "npz", "onnx") for path in folder.rglob(f"*.{kind}")
    ):
        source.update(path.read_bytes())
    return source.hexdigest()[:16]
