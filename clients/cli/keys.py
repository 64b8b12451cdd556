"""The commands that admit others. They work on the state folder, with a daemon or without."""

from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.options import Hand, State, checked_name
from copista.clients.cli.terminal import note, print_row
from copista.proto.folder import Folder
from copista.proto.keys import Keyring, Right
from copista.proto.messages import DEFAULT_HAND

KeyName = Annotated[str, typer.Argument(callback=checked_name, help="Whose key it is.")]
Granted = Annotated[Right, typer.Option(help="Each right includes those before it.")]

app = typer.Typer(
    no_args_is_help=True, help="Make, list and revoke keys for TCP and tokens for HTTP."
)


@app.command()
def add(
    name: KeyName,
    right: Granted = "read",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default NAME.key.")] = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Make a key, which is admitted at once to every hand."""
    file = out or Path(f"{name}.key")
    _keyring(state).add(name, right, file)
    note(f"Wrote {file}, which may {right}. It is a secret; give it to its user alone.")


@app.command()
def token(
    name: KeyName, right: Granted = "read", state: State = None, hand: Hand = DEFAULT_HAND
) -> None:
    """Make a token for HTTP, which is admitted at once to every hand. It is shown only now."""
    print_row(_keyring(state).add_token(name, right))
    note(f"This token may {right}. It is a secret, and cannot be shown again.")


@app.command("list")
def list_keys(state: State = None, hand: Hand = DEFAULT_HAND) -> None:
    """Show each admitted key's name, right and public half, and each token's name and right."""
    for name, grant in _keyring(state).grants().items():
        print_row(name, grant.right, grant.public if grant.kind == "key" else "token")


@app.command()
def revoke(name: KeyName, state: State = None, hand: Hand = DEFAULT_HAND) -> None:
    """End a key's or a token's access at once, on open connections too."""
    _keyring(state).revoke(name)
    note(f"Revoked {name}.")


@app.command()
def public(state: State = None, hand: Hand = DEFAULT_HAND) -> None:
    """Show the daemon's public key, for a CURVE publisher that it subscribes to."""
    print_row(_keyring(state).own().public)


def _keyring(state: Path | None) -> Keyring:
    folder = Folder(state)
    folder.create()
    return Keyring(folder)
