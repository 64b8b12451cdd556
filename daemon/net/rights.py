"""What a key must be allowed, to send each message."""

from typing import get_args

from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.keys import Right

RIGHTS: tuple[Right, ...] = get_args(Right)
NEEDED: dict[str, Right] = {
    **dict.fromkeys(("status", "read", "get", "wait", "download"), "read"),
    **dict.fromkeys(("labels", "transcriptions", "settings", "written", "shown"), "read"),
    **dict.fromkeys(("documents", "layout", "scan", "model", "checkpoints"), "read"),
    **dict.fromkeys(("search", "queue", "suspects", "alphabet", "history"), "read"),
    **dict.fromkeys(("document", "stage", "draw", "redo", "wrote"), "teach"),
    **dict.fromkeys(("redraw", "move", "retitle", "turn"), "teach"),
    "discard": "administer",
    **dict.fromkeys(("teach", "correct", "undo", "lexicon", "text", "checkpoint"), "teach"),
}
"""By message type. Any other type needs the highest right."""


def check(request: messages.Message, held: Right) -> None:
    action, needed = f"`{request.type}`", NEEDED.get(request.type, RIGHTS[-1])
    if isinstance(request, messages.Read) and request.keep:
        # It is stored for good, and can change a page.
        action, needed = "`read` with `keep`", "teach"
    if RIGHTS.index(held) < RIGHTS.index(needed):
        raise Refused("forbidden", f"{action} needs a key that may {needed}; this one may {held}")
