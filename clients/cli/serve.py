"""The commands that work on a state folder itself: running its daemon, and checking it."""

import logging
import re
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.options import Hand, State
from copista.clients.cli.terminal import err, note, print_row
from copista.proto import wire
from copista.proto.errors import Unavailable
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
    http: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Also answer HTTP, for those who have a token."),
    ] = None,
    tls_cert: Annotated[
        str | None, typer.Option(metavar="FILE", help="Encrypt HTTP with this PEM certificate.")
    ] = None,
    tls_key: Annotated[
        str | None, typer.Option(metavar="FILE", help="The certificate's private key.")
    ] = None,
    behind_tls_proxy: Annotated[
        bool,
        typer.Option("--behind-tls-proxy", help="A proxy encrypts HTTP, so allow any address."),
    ] = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Run the daemon, for every hand in the state folder, until Ctrl-C or SIGTERM."""
    folder = Folder(state)
    tls = {"tls_cert": tls_cert, "tls_key": tls_key, "behind_tls_proxy": behind_tls_proxy}
    web = _address(http) | {name: value for name, value in tls.items() if value}
    from copista.daemon import server

    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    note("Starting; the first time, compiling the learner takes up to a minute.")
    server.serve(folder.path, subscribe or [], lambda: note(f"Serving {folder.path}"), config, web)


def _address(text: str | None) -> dict[str, object]:
    if text is None:
        return {}
    if not (match := re.fullmatch(r"(.+):(\d{1,5})", text)):
        raise typer.BadParameter("write it as HOST:PORT, like 127.0.0.1:7480", param_hint="--http")
    return {"host": match[1], "port": int(match[2])}


def check(state: State = None) -> None:
    """Check every label, image and page against its checksum. Prints whatever is damaged."""
    journal = Folder(state).path / wire.JOURNAL_FILE
    if not journal.exists():
        raise Unavailable(f"there is no journal {journal}; --state names another folder")
    from copista.daemon.journal.storage.opening import find_damage

    with err.status("Checking"):
        found = list(find_damage(journal.parent, mendable=True))
    for damage in found:
        print_row("damaged", damage)
    if found:
        note("Teach or add a damaged label, image or scan again. Anything else needs a backup.")
        raise typer.Exit(1)
    note(f"The journal {journal} is sound.")
