"""The commands that give labels and take them back."""

from datetime import datetime
from typing import Annotated

import typer

from copista.clients.cli.options import Author, Hand, Json, State, author_at
from copista.clients.cli.terminal import Failures, local_time, note, print_json, print_row
from copista.clients.client import Client
from copista.clients.launch import connect
from copista.clients.workflows.report import Report, counted
from copista.learner.text import GAP
from copista.proto import wire
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND
from copista.proto.replies import Receipt

ReadId = Annotated[str, typer.Argument(metavar="ID", help="The id that `read` or `add` printed.")]
By = Annotated[str | None, typer.Option(metavar="NAME", help="The labels that this author gave.")]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="TIME",
        help="The labels given since then, as in 2027-03-01 or 2027-03-01T14:30; "
        "local time unless it has an offset.",
    ),
]


def correct(
    target: ReadId,
    text: Annotated[str, typer.Argument(help="What the image says.")],
    author: Author = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Give the right text of an image that was read. Prints the label's id."""
    with connect(state, hand) as client:
        receipt = client.correct(target, text, author=author_at(state, author))
        client.shown({target: text})
        _print_label(client, receipt)


def confirm(
    target: ReadId, author: Author = None, state: State = None, hand: Hand = DEFAULT_HAND
) -> None:
    """Accept the text that was last printed for an id, and learn it. Prints the label's id."""
    with connect(state, hand) as client:
        record = client.get(target)
        if not (text := record.answered if record.shown is None else record.shown):
            raise Refused("invalid", f"no text was read for {target}; give it with `correct`")
        try:
            receipt = client.correct(target, text, author=author_at(state, author), seen=text)
        except Refused as refusal:
            if not (clash := refusal.clash):
                raise
            client.shown({target: clash.text})
            raise Refused(
                "conflict",
                f"{target} was corrected to {clash.text!r} since it was printed as {text!r}; "
                "`confirm` again to accept that, or `correct` it",
            ) from None
        _print_label(client, receipt)


def labels(
    author: By = None,
    since: Since = None,
    json: Json = False,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """List the labels in force, oldest first. Prints each one's id, time, author, unit and text."""
    start = _seconds(since)
    failures = Failures()
    with connect(state, hand) as client:
        client.wait()  # Only then is it known which labels are set aside.
        for label in client.labels(author=author, since=start, damaged=True):
            if label.damage:
                failures.add(label.damage.message)
            if label.damage and label.text == GAP:
                continue
            if json:
                print_json({k: v for k, v in wire.fields(label).items() if k != "image"})
                continue
            time = local_time(label.time)
            remark = [f"set aside: {label.set_aside.message}"] if label.set_aside else []
            print_row(label.id, time, label.author or "", label.unit, label.text, *remark)
    failures.exit_if_any()


def undo(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="The id that `teach`, `correct` or `labels` printed."),
    ] = None,
    author: By = None,
    since: Since = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Take back one label, or many. An image's earlier label, if it had one, is in force again."""
    if (target is None) == (author is None and since is None):
        raise typer.BadParameter("give either a label's ID, or --author, --since or both")
    start = _seconds(since)
    with connect(state, hand) as client:
        if target is not None:
            client.wait((receipt := client.undo(target)).seq)
            if receipt.changed:
                note(f"The label {target} is undone. To reverse this: copista redo {target}")
            elif receipt.undone:
                note(f"No text changed, as {target} was not in force. Nor can it be revived now.")
            else:
                note(f"Nothing changed: {target} was taken back before, or repeated a label.")
            return
        if not has_labels(client):
            raise Refused("not_found", f"the hand {hand!r} has no labels; --hand names another")
        # One slip in a date can take back months of work.
        saved = client.checkpoint().name
        client.wait((receipt := client.retract(author=author, since=start)).seq)
    if not receipt.undone:
        raise Refused("not_found", "no label matches; `copista labels` shows authors and times")
    note(f"Undid {counted(receipt.undone, 'label')}. To reverse this, restore {saved!r}.")


def redo(
    target: Annotated[str, typer.Argument(metavar="ID", help="The id of a label that was undone.")],
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Bring back a label that was undone. A newer label of the same image stays in force."""
    with connect(state, hand) as client:
        client.wait((receipt := client.redo(target)).seq)
    if receipt.changed:
        note(f"The label {target} is in force again.")
    else:
        note(f"No text changed: {target}, or a newer label, is in force.")


def _print_label(client: Client, receipt: Receipt) -> None:
    for entry in client.wait(receipt.seq):
        note(f"The label stands, but is not learned so far: {entry.error.message}")
    print_row(receipt.id)


def _seconds(time: str | None) -> float | None:
    try:
        return None if time is None else max(0.0, datetime.fromisoformat(time).timestamp())
    except (ValueError, OverflowError):
        raise typer.BadParameter("write a time as 2027-03-01 or 2027-03-01T14:30") from None


def applied(client: Client, receipt: Receipt) -> Receipt:
    """Wait until the hand has applied a write that is no label, and raise if it could not."""
    for entry in client.wait(receipt.seq):
        raise Refused.of(entry.error)
    return receipt


def settle(client: Client, failures: Report) -> None:
    """Wait for any refit. One that keeps failing fails the command, whose work is still done."""
    try:
        client.settle()
    except Refused as refusal:
        if not (refusal.code == "unsupported" and client.status().hands[client.hand].refit_failed):
            raise
        failures.add(refusal)


def has_labels(client: Client) -> bool:
    hand = client.status().hands.get(client.hand)
    return hand is not None and hand.labels > 0
