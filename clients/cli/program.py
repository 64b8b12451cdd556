"""The table of commands. Only the one that runs is imported, and its engine only when needed."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from copista.clients.cli.options import remote
from copista.clients.cli.terminal import complain
from copista.clients.formats.errors import BadFile
from copista.proto.errors import Refused

COMMANDS = {
    "Start": "demo.demo desk.desk serve.serve",
    "Transcribe": "teach.teach transcribe.transcribe add.add read.read assistance.search pages.app",
    "Correct": "labels.correct labels.confirm labels.undo labels.redo"
    " assistance.queue assistance.suspects",
    "Measure": "status.watch status.status evaluate.evaluate",
    "Keep": "checkpoints.checkpoint checkpoints.checkpoints checkpoints.restore"
    " export.export export.backup serve.check",
    "Manage": "labels.labels hands.configure texts.text hands.app keys.app",
}
"""By their heading in the help, each as MODULE.FUNCTION. An `app` is a group of commands."""
IN_PROCESS = ("demo", "serve", "check", "evaluate")
"""The commands that run an engine or a daemon, or open the journal, and so take no --endpoint."""


def _app(asked: str | None) -> typer.Typer:
    """The program with just the command that is asked for, or else with all of them."""
    homes = {
        module if function == "app" else function: (heading, module, function)
        for heading, commands in COMMANDS.items()
        for module, function in (each.split(".") for each in commands.split())
    }
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_copista)
    for name in [asked] if asked in homes else homes:
        heading, module, function = homes[name]
        command = getattr(import_module(f"copista.clients.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=heading)
        else:
            app.command(rich_help_panel=heading)(command if name in IN_PROCESS else remote(command))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("copista", version("copista"))
        raise typer.Exit


def _copista(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Copista learns a scribe's handwriting while you transcribe it."""


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _app(next(iter(sys.argv[1:]), None))(prog_name="copista")
    except (Refused, BadFile, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            complain(f"{error.filename}: {error.strerror}")
        else:
            complain(error)
        sys.exit(1)
    except MemoryError:
        complain("out of memory; free some, or give fewer or smaller images")
        sys.exit(1)
