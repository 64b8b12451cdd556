"""The `copista` command. A command imports its engine only when it runs, to start quickly."""

import io
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from copista.clients.cli import (
    add,
    assistance,
    checkpoints,
    demo,
    desk,
    evaluate,
    export,
    hands,
    keys,
    labels,
    pages,
    read,
    serve,
    status,
    teach,
    texts,
    transcribe,
)
from copista.clients.cli.options import remote
from copista.clients.cli.terminal import complain
from copista.clients.formats.errors import BadFile
from copista.proto.errors import Refused

__all__ = ["main"]

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Start": [demo.demo, desk.desk, serve.serve],
    "Transcribe": [teach.teach, transcribe.transcribe, add.add, read.read, assistance.search],
    "Correct": [
        labels.correct,
        labels.confirm,
        labels.undo,
        labels.redo,
        assistance.queue,
        assistance.suspects,
    ],
    "Measure": [status.watch, status.status, evaluate.evaluate],
    "Keep": [
        checkpoints.checkpoint,
        checkpoints.checkpoints,
        checkpoints.restore,
        export.export,
        export.backup,
        serve.check,
    ],
    "Manage": [labels.labels, hands.configure, texts.text],
}
IN_PROCESS = (demo.demo, serve.serve, serve.check, evaluate.evaluate)
"""The commands that run an engine or a daemon, or open the journal, and so take no --endpoint."""

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for group, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=group)(command if command in IN_PROCESS else remote(command))
app.add_typer(pages.app, name="pages", rich_help_panel="Transcribe")
app.add_typer(hands.app, name="hands", rich_help_panel="Manage")
app.add_typer(keys.app, name="keys", rich_help_panel="Manage")


def _show_version(asked: bool) -> None:
    if asked:
        print("copista", version("copista"))
        raise typer.Exit


@app.callback()
def _copista(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Copista learns a scribe's handwriting while you transcribe it."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="copista")
    except (Refused, BadFile, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            complain(f"{error.filename}: {error.strerror}")
        else:
            complain(error)
        sys.exit(1)
    except MemoryError:
        complain("out of memory; free some, or give fewer or smaller images")
        sys.exit(1)
