"""The commands that show what the daemon is doing."""

import time
from collections import deque

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from copista.clients.cli.options import Json, OneHand, State
from copista.clients.cli.terminal import note, out, percent, print_json, print_row, printable
from copista.clients.client import Client, Event, Subscriber, new_id
from copista.clients.launch import connect
from copista.proto import wire
from copista.proto.errors import Refused
from copista.proto.messages import VERSION
from copista.proto.replies import DaemonStatus

RECENT_EVENTS = 12
REFRESH_SECONDS = 0.25


def status(json: Json = False, state: State = None, hand: OneHand = None) -> None:
    """Show each hand's labels, size and rolling accuracy."""
    with connect(state) as client:
        reply = client.status()
    if json:
        print_json({"v": VERSION, "id": new_id(), "ok": True, **wire.fields(reply)})
    elif hand and hand not in reply.hands:
        raise Refused("not_found", f"there is no hand {hand!r}; `copista status` lists them")
    elif reply.hands:
        out.print(_hands_table(reply, hand))
        for warning in _warnings(reply, hand):
            note(warning)
    else:
        print_row(f"No hands in {client.place} yet; start one with `copista teach`.")


def watch(json: Json = False, state: State = None, hand: OneHand = None) -> None:
    """Follow transcriptions, labels and accuracy as they happen, until Ctrl-C."""
    with connect(state) as client, Subscriber(state) as subscriber:
        note(f"Watching {client.place}; Ctrl-C stops.")
        events = (event for event in subscriber if hand in (None, event["hand"]))
        if json:
            for event in events:
                print_json(event)
        elif out.is_terminal:
            _show_live(client, subscriber, hand)
        else:
            for event in events:
                print_row(*_describe(event))


def _show_live(client: Client, subscriber: Subscriber, hand: str | None) -> None:
    recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
    with Live(console=out, auto_refresh=False) as live:
        while True:
            reply = client.status()
            warnings = (Text(printable(each)) for each in _warnings(reply, hand))
            view = Group(_hands_table(reply, hand), *warnings, "", _events_table(recent))
            live.update(view, refresh=True)
            redraw = time.monotonic() + REFRESH_SECONDS
            while (left := redraw - time.monotonic()) > 0 and (event := subscriber.receive(left)):
                if event["type"] != "metrics" and hand in (None, event["hand"]):
                    recent.append(event)


def _warnings(reply: DaemonStatus, only: str | None) -> list[str]:
    hands = sorted((name, hand) for name, hand in reply.hands.items() if only in (None, name))
    return [f"{name}: {warning}" for name, hand in hands for warning in hand.warnings]


def _hands_table(reply: DaemonStatus, only: str | None) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("hand", overflow="fold")
    counts = ("labels", "pending", "classes", "support\nvectors")
    for heading in (*counts, "words\nright", "words\nchecked", "CER", "characters\nright"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, hand in sorted(reply.hands.items()):
        if only in (None, name):
            sizes = (hand.labels, hand.pending, hand.classes, hand.support_vectors)
            table.add_row(
                printable(name),
                *(f"{size:,}" for size in sizes),
                percent(hand.rolling.word_accuracy),
                f"{hand.rolling.checked}/{hand.rolling.words}",
                percent(hand.rolling.character_error_rate),
                percent(hand.rolling.character_accuracy),
            )
    return table


def _events_table(events: deque[Event]) -> Table:
    table = Table("hand", "event", "id", "", box=None, pad_edge=False)
    for event in events:
        table.add_row(*map(printable, _describe(event)))
    return table


def _describe(event: Event) -> tuple[str, str, str, str]:
    """An event's hand, type, id and gist."""
    match event["type"]:
        case "transcription":
            gist = f"{event['text']} ({event['confidence']:.0%}) {event.get('source') or ''}"
        case "revised":
            gist = f"{event['previous']} → {event['text']} ({event['confidence']:.0%})"
        case "learned":
            gist = f"{event['action']} {event.get('text') or ''}"
        case "rejected":
            gist = event["error"]["message"]
        case "metrics":
            gist = f"{percent(event['rolling']['word_accuracy'])} of recent words right"
            gist += "; the refit keeps failing" if event.get("refit_failed") else ""
        case "drift":
            gist = f"accuracy fell from {percent(event['before'])} to {percent(event['after'])}"
        case _:
            gist = ""
    return event["hand"], event["type"], event.get("id") or "", gist.strip()
