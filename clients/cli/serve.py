"""The command that runs the daemon."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.options import Hand, State
from copista.clients.cli.terminal import note
from copista.proto.folder import Folder
from copista.proto.messages import DEFAULT_HAND


def serve(
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="TOML settings; by default copista.toml in the folder."),
    ] = None,
    subscribe: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ENDPOINT", help="Also take messages from this ZeroMQ publisher. Repeatable."
        ),
    ] = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Run the daemon, for every hand in the state folder, until Ctrl-C or SIGTERM."""
    folder = Folder(state)
    from copista.daemon import server

    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    note("Starting; the first time, compiling the learner takes up to a minute.")
    server.serve(folder.path, subscribe or [], lambda: note(f"Serving {folder.path}"), config)
