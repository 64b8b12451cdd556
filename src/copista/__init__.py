"""Copista learns a scribe's handwriting while people transcribe it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from copista.clients.client import Client
    from copista.learner.hand import Hand
    from copista.learner.svm.classifier import OnlineSVM

__all__ = ["Client", "Hand", "OnlineSVM"]

# Imported on first use, so that a program which needs only `Client` loads neither numba nor river.
_HOMES = {
    "Client": "copista.clients.client",
    "Hand": "copista.learner.hand",
    "OnlineSVM": "copista.learner.svm.classifier",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'copista' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
