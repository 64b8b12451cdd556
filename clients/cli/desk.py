"""The command that opens the desk."""

from typing import Annotated

import typer

from copista.clients.cli.options import Author, Hand, State, author_at
from copista.clients.cli.terminal import note
from copista.proto.messages import DEFAULT_HAND

PORT = 8737
"""Fixed, because a browser keeps unsent text for one port."""


def desk(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port; 0 takes a free one.")
    ] = PORT,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    author: Author = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Transcribe in a browser, with the scan beside its text. Prints the page's address."""
    from copista.clients.desk.server import serve

    def announce(address: str) -> None:
        note("The desk is open at this address, which holds its token. Ctrl-C closes it.")
        print(address)

    serve(state, hand, author_at(state, author), port, announce, browser=browser)
