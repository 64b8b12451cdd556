"""The commands that take labels out of a daemon."""

import tempfile
from pathlib import Path
from typing import Annotated

import regex
import typer

from copista.clients.cli.labels import settle
from copista.clients.cli.options import Hand, State
from copista.clients.cli.terminal import Failures, err, note
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.files import GROUND_TRUTH
from copista.clients.launch import connect
from copista.clients.workflows.report import counted
from copista.learner.text import as_written
from copista.proto.messages import DEFAULT_HAND
from copista.proto.replies import Label

Out = Annotated[
    Path, typer.Option(metavar="DIR", file_okay=False, help="A folder that is new or empty.")
]


def export(out: Out, state: State = None, hand: Hand = DEFAULT_HAND) -> None:
    """Write the labels in force as a folder that `teach` reads, and that kraken trains on."""
    _check_empty(out)
    failures, written = Failures(), 0
    with connect(state, hand) as client, err.status("Exporting"):
        client.settings()  # Refuses an unknown hand before any folder is made.
        settle(client, failures)  # Only then is it known which labels are set aside.
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".copista-") as scratch:
            for label in client.labels(images=True, damaged=True):
                if label.damage:
                    failures.add(f"left out, since {label.damage.message}")
                elif label.set_aside:
                    note(f"Left out {label.id}, which was set aside: {label.set_aside.message}")
                elif label.partial:
                    note(f"Left out {label.id}, which transcribes only a part of its image.")
                else:
                    written += 1
                    _write(Path(scratch), f"{written:06}", label)
            _check_empty(out, but=Path(scratch).name)
            for path in list(Path(scratch).iterdir()):
                path.rename(out / path.name)
    note(f"Wrote {counted(written, 'label')} to {out}.")
    failures.exit_if_any()


def backup(out: Out, state: State = None) -> None:
    """Copy every hand, as at one moment, to a folder that serves as --state."""
    _check_empty(out)
    with connect(state) as client, err.status("Copying"):
        client.backup(out)
    note(f"Backed up to {out}. To work from it, give any command --state {out}.")


def _check_empty(out: Path, but: str | None = None) -> None:
    """Files of an earlier export would also bring back labels that were undone since."""
    if out.exists() and any(path.name != but for path in out.iterdir()):
        raise BadFile(f"{out}: the folder is not empty; name a new one")


def _write(root: Path, stem: str, label: Label) -> None:
    assert label.image
    folder = _character_folder(label.text) if label.unit == "character" else None
    if folder:
        (root / folder).mkdir(parents=True, exist_ok=True)
        (root / folder / f"{stem}.png").write_bytes(label.image)
        return
    (root / f"{stem}.png").write_bytes(label.image)
    (root / (stem + GROUND_TRUTH)).write_text(as_written(label.text) + "\n", encoding="utf-8")
    if (unit := "line" if " " in label.text else "word") != label.unit:
        note(f"{stem}.png was taught as a {label.unit}, but `teach` will take it for a {unit}.")


def _character_folder(text: str) -> Path | None:
    """The folder that stands for a character, even on a disk that ignores case."""
    codes = "-".join(f"U+{ord(sign):04X}" for sign in text)
    if len(text) == 1:
        return Path("characters", codes)
    nameable = len(codes) < 200 and regex.fullmatch(r"(?!\.|.*/)\X", text)
    return Path("characters", codes, text) if nameable else None
