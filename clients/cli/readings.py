"""What the commands that read have in common."""

import difflib
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from copista.clients.cli.terminal import note
from copista.clients.client import Client
from copista.proto.errors import Refused
from copista.proto.replies import Hit, Transcription

BLANK = b"P5 1 1 255\n\xff"
"""An image file of one white pixel."""
HELD_TEXTS = 1_000
"""How many printed texts wait before the daemon is told of them."""


def introduce(client: Client) -> bool:
    """Say so if the hand has no labels, as its name may be mistyped. Returns whether it reads."""
    hands = client.status().hands
    taught = {name.casefold(): name for name, hand in hands.items() if hand.labels}
    if client.hand in hands and (hands[client.hand].labels or client.start()):
        if hands[client.hand].refit_failed:
            note(f"The hand {client.hand!r} reads without its refit; see `copista status`.")
        return True
    settings = client.settings() if client.hand in hands else {}
    reads = settings.get("engine", "svm") == "svm" and settings.get("preset") != "thesis"
    sequel = "so the starting hand is reading" if reads else "and its engine reads nothing untaught"
    near = difflib.get_close_matches(client.hand.casefold(), taught, 1)
    hint = f" Did you mean --hand {taught[near[0]]}?" if near else ""
    note(f"The hand {client.hand!r} has no labels yet, {sequel}.{hint}")
    return reads


def read_options(
    client: Client, words: list[str] | None, closed: bool, language: str | None
) -> dict[str, Any]:
    """A lexicon is named by its content, so that commands with different ones can run at once."""
    name = None
    if words:
        name = "file-" + hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]
        client.lexicon(name, words)
    return {"lexicon": name, "closed": closed, "language": language}


def check_options(client: Client, refusal: Refused, **options: Any) -> None:
    """Raise if the options are at fault for a refused read, and not its image."""
    if refusal.code in ("unsupported", "not_found"):
        client.complete("", image=BLANK, **options)


@contextmanager
def showing(client: Client) -> Iterator[Callable[[str, Transcription | Hit], None]]:
    """A function to call with all that is printed, so that `confirm` takes just that text."""
    texts: dict[str, str] = {}

    def tell() -> None:
        with suppress(Refused):  # `confirm` then takes the text of the last reply.
            client.shown(texts)
        texts.clear()

    def show(id: str, printed: Transcription | Hit) -> None:
        texts[id] = printed.text
        if isinstance(printed, Transcription):
            texts.update((word.id, word.text) for word in printed.words)
        if len(texts) >= HELD_TEXTS:
            tell()

    try:
        yield show
    finally:
        tell()
