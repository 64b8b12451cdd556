"""Where saved models live. Each is a cache, which the journal can rebuild."""

import hashlib
from pathlib import Path


def file_name(*names: str) -> str:
    """Names can be too long for a file system, or differ only in ways that it ignores."""
    return hashlib.sha256("/".join(names).encode()).hexdigest()[:32]


def automatic_models(folder: Path, hand: str) -> Path:
    return folder / "models" / "automatic" / file_name(hand)


def named_model(folder: Path, model: str) -> Path:
    return folder / "models" / "named" / f"{model}.npz"


def named_models(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in named_model(folder, "").parent.glob("*.npz")}


def drop_drafts(folder: Path) -> None:
    """Delete the models that a killed process left half written."""
    for draft in folder.glob("models/**/*.draft"):
        draft.unlink(missing_ok=True)
