"""The command that shows the whole loop with no data."""

from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.text import Text

from copista.clients.cli.labels import has_labels
from copista.clients.cli.options import Hand
from copista.clients.cli.terminal import err, note, out, printable
from copista.clients.demo.letter import PAGES, WORDS
from copista.clients.launch import connect
from copista.proto.errors import Refused

ROUND_WORDS = 25
BAR_WIDTH = 25
UNSTEADY = 1.5
"""The jitter of the practice pages, at which there is something to correct."""

INTRODUCTION = """\
Copista reads Latin script from the start. So this synthetic scribe (a stroke font
with an unsteady hand) hides his English in Greek letters, which it has never seen.
A real daemon reads each word, is corrected, and learns before the next one comes.
"""
YOUR_TURN = """
The scribe was synthetic; a real hand takes more words. For your own pages:

  copista transcribe scans/ --out text/    reads them, with no teaching
  copista desk                             correct them in a browser, as it learns
  copista teach corrected/                 PAGE or ALTO, or images with a labels.tsv"""


def demo(
    words: Annotated[
        int, typer.Option(min=1, max=len(WORDS), help="How many words to write.")
    ] = len(WORDS),
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the hand in this state folder; else none is kept."),
    ] = None,
    hand: Hand = "demo",
    scans: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Only write four pages to practise on, to a new folder."),
    ] = None,
) -> None:
    """Watch a daemon learn a synthetic scribe's hand. Needs no data."""
    from copista.clients.demo.loop import transcribe
    from copista.clients.demo.scribe import Scribe

    if scans:
        scans.mkdir(parents=True)
        scribe = Scribe(jitter=UNSTEADY)
        for name, lines in PAGES.items():
            (scans / f"{name}.png").write_bytes(scribe.page(lines))
        note(f"Wrote {len(PAGES)} pages by a synthetic scribe to {scans}.")
        return
    with ExitStack() as stack:
        folder = state or stack.enter_context(TemporaryDirectory(prefix="copista-"))
        client = stack.enter_context(connect(folder, hand))
        if has_labels(client):
            raise Refused("conflict", f"the hand {hand!r} has labels; name a new one with --hand")
        out.print(INTRODUCTION)
        out.print(f"{'words':>9}  {'read right':<{BAR_WIDTH + 5}}  last correction", style="bold")
        written = WORDS[:words]
        pairs = zip(written, transcribe(client, written), strict=True)
        for done in range(0, words, ROUND_WORDS):
            doing = "Transcribing" if done else "Starting; the first run compiles for a minute"
            with err.status(doing):
                batch = list(islice(pairs, ROUND_WORDS))
            out.print(_round(done, batch), soft_wrap=True)
    out.print(YOUR_TURN, soft_wrap=True)


def _round(done: int, batch: list[tuple[str, str]]) -> Text:
    """One line about a round of (word, reading) pairs."""
    mistakes = [f"{reading or '(nothing)'} → {word}" for word, reading in batch if reading != word]
    right = 1 - len(mistakes) / len(batch)
    return Text.assemble(
        f"{done + 1}-{done + len(batch)}".rjust(9),
        (f"  {'█' * round(right * BAR_WIDTH):·<{BAR_WIDTH}}", "green"),
        f" {right:4.0%}  ",
        printable(mistakes[-1]) if mistakes else "",
    )
