"""The commands that list hands, move them and change their settings."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from copista.clients.cli.labels import applied
from copista.clients.cli.options import Hand, Json, State, checked_name, remote
from copista.clients.cli.terminal import ask, err, note, percent, print_json, print_row
from copista.clients.formats.errors import BadFile
from copista.clients.launch import connect
from copista.clients.workflows.report import counted, language_name
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND
from copista.proto.replies import Facts

Old = Annotated[str, typer.Argument(metavar="NAME", callback=checked_name, help="The hand.")]
New = Annotated[str, typer.Argument(metavar="NEW", callback=checked_name, help="An unused name.")]

app = typer.Typer(help="List, copy, rename, remove, export and import hands.")


@app.callback(invoke_without_command=True)
@remote
def _hands(context: typer.Context, json: Json = False, state: State = None) -> None:
    if context.invoked_subcommand is None:
        _list(json, state)
    elif any(value not in (None, False) for value in context.params.values()):
        # Ignoring --state here would act on another folder's hand.
        raise typer.BadParameter(f"put the options after `{context.invoked_subcommand}`")


@app.command("list")
@remote
def list_hands(json: Json = False, state: State = None) -> None:
    """Print each hand's name and number of labels."""
    _list(json, state)


def _list(json: bool, state: State) -> None:
    with connect(state) as client:
        hands = client.status().hands
    for name, hand in sorted(hands.items()):
        if json:
            print_json({"hand": name, "labels": hand.labels})
        else:
            print_row(name, hand.labels)


@app.command()
@remote
def copy(name: Old, new: New, state: State = None) -> None:
    """Start a new hand from another's labels, settings, lexicons, texts and model."""
    with connect(state, name) as client, err.status("Copying"):
        receipt = client.copy(new)
        client.hand = new
        client.settle()
        applied(client, receipt)
    note(f"The hand {new!r} is a copy of {name!r}.")


@app.command()
@remote
def rename(name: Old, new: New, state: State = None) -> None:
    """Give a hand another name. It keeps its ids and checkpoints."""
    with connect(state, name) as client:
        client.rename(new)
    note(f"The hand {name!r} is now {new!r}.")


@app.command()
@remote
def remove(
    name: Old,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    state: State = None,
) -> None:
    """Delete a hand for good, with its labels, images and checkpoints."""
    with connect(state, name) as client:
        hand = client.status().hands.get(name)
        labels = hand.labels if hand else 0
        if not yes:
            loss = f"{name!r}, its {counted(labels, 'label')} and its checkpoints for good"
            ask(f"Delete {loss}?", unasked=f"this deletes {loss}; add --yes if you mean it")
        client.remove(labels=labels)
    note(f"The hand {name!r} is removed.")


@app.command()
@remote
def export(
    name: Old,
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="A new file.")],
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", metavar="TEXT", help="Its terms of use.")
    ] = None,
    credit: Annotated[str | None, typer.Option(metavar="TEXT", help="Whom to credit.")] = None,
    state: State = None,
) -> None:
    """Write what a hand has learned, without its pages, labels or words, to give away."""
    if out.exists() or not out.parent.is_dir():
        raise BadFile(f"{out}: name a new file, in a folder that exists")
    with connect(state, name) as client, err.status("Exporting"):
        client.settings()  # Refuses an unknown hand.
        client.export_hand(out, licence=licence, credit=credit)
    note(f"Wrote the hand {name!r} to {out}. Whoever has it can use `copista hands import`.")


@app.command("import")
@remote
def import_hand(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", dir_okay=False, exists=True, help="From `hands export`."),
    ],
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", callback=checked_name, help="A new hand, or one that you have."
        ),
    ],
    state: State = None,
) -> None:
    """Have a hand begin with what another has learned. It keeps its own labels."""
    with connect(state, name) as client, err.status("Importing"):
        try:
            receipt = client.import_hand(file)
        except Refused as refusal:
            raise BadFile(f"{file}: {refusal}") from None
        client.settle()
        applied(client, receipt)
        facts = client.start()
    assert facts
    note(f"The hand {name!r} now begins with one that {_described(facts)}")
    if receipt.previous:
        note(f"To reverse this, restore {receipt.previous!r}.")


def _described(facts: Facts) -> str:
    taught = f"was taught {counted(facts.labels, 'label')} in {language_name(facts.language)}"
    rate = "" if facts.cer is None else f", with an estimated CER of {percent(facts.cer)}"
    terms = {"Licence": facts.licence, "Credit": facts.credit}
    return f"{taught}{rate}." + "".join(f" {key}: {text}" for key, text in terms.items() if text)


def configure(
    changes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="As in: language=es C=5."),
    ] = None,
    create: Annotated[bool, typer.Option("--create", help="Create the hand if it is new.")] = False,
    json: Json = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Change a hand's settings, which rebuilds it from its labels. Prints all its settings."""
    chosen = dict(map(_setting, changes or []))
    with connect(state, hand) as client:
        if chosen or create:
            with err.status("Rebuilding"):
                receipt = client.configure(**chosen)
                client.settle()
                applied(client, receipt)
        settings = client.settings()
    if json:
        print_json(settings)
    else:
        for key, value in settings.items():
            print_row(key, "null" if value is None else value)


def _setting(change: str) -> tuple[str, Any]:
    key, equals, value = change.partition("=")
    if not equals:
        raise typer.BadParameter(f"write {change!r} as KEY=VALUE")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
