"""What the desk's page can ask for."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from copista.clients.client import Client
from copista.clients.desk import pictures, sharing
from copista.clients.desk.downloads import Volumes, page_file
from copista.clients.desk.drops import Drops
from copista.clients.desk.events import Listener
from copista.clients.desk.report import Progress
from copista.clients.formats.errors import BadFile
from copista.clients.place import Remote, TurnedAway
from copista.clients.workflows.outputs import digest
from copista.clients.workflows.stored import read_unread
from copista.clients.workflows.trust import assess
from copista.proto import limits, messages
from copista.proto.errors import Refused, Unavailable

HERE = Path(__file__).parent
PATIENCE_SECONDS = 2.0
"""For a daemon that is away. The page then says so, and asks again."""
TRANSIENT = {"busy": 503, "storage": 507}
"""The statuses of refusals that pass. Any other is 409 or 422, and is not sent again."""

Relayed = (
    messages.Read
    | messages.Correct
    | messages.Undo
    | messages.Redo
    | messages.History
    | messages.Draw
    | messages.Redraw
    | messages.Move
    | messages.Regroup
    | messages.Retitle
    | messages.Turn
    | messages.Discard
    | messages.Checkpoint
    | messages.Checkpoints
    | messages.Settings
    | messages.Delete
    | messages.Restore
    | messages.Question
)


class _Relay(Client):
    def relay(self, body: bytes) -> dict[str, Any]:
        """Pass on a message that the page wrote in JSON, for this hand only."""
        fields = msgspec.json.decode(body, type=dict[str, Any])
        message = msgspec.convert(fields | self.head(fields.get("id")), Relayed)
        try:
            return self._ask(message, dict)
        except Refused as refusal:
            is_by_id = hasattr(message, "target") or isinstance(message, messages.Redraw)
            if refusal.code == "not_found" and is_by_id:  # The id would mean nothing to a person.
                raise Refused("not_found", "its line or page was removed or redrawn") from None
            raise


class Desk:
    def __init__(
        self, state: Path | Remote, hand: str, author: str | None, listener: Listener, scratch: Path
    ) -> None:
        self._state, self._hand, self._author, self._listener = state, hand, author, listener
        self._progress = Progress()
        self._drops = Drops(scratch, author, self._progress)
        self._volumes = Volumes(scratch, self._progress)

    def app(self) -> Starlette:
        state = self._state
        daemon = state.key.server.encode() if isinstance(state, Remote) else bytes(state.resolve())
        key = digest(daemon, self._hand.encode())  # It names what a browser keeps for this desk.
        about = {"hand": self._hand, "author": self._author, "key": key}
        routes = [
            Route("/", lambda _: FileResponse(HERE / "page.html")),
            Mount("/static", StaticFiles(directory=HERE / "static")),
            Route("/api/desk", lambda _: _json(about)),
            Route("/api/changes", self._changes),
            Route("/api/ask", self._ask, methods=["POST"]),
            Route("/api/drop", self._receive, methods=["PUT"]),
            Route("/api/hand", self._export_hand, methods=["POST"]),
            Route("/api/hand", self._import_hand, methods=["PUT"]),
            self._route("drop", self._drops.take, "drop", method="POST"),
            self._route("status", lambda client: client.status().hands.get(client.hand)),
            self._route("pages", _pages),
            self._route("layout", _layout, "document"),
            self._route("reading", read_unread, "document", method="POST"),
            self._route("scan", _as_jpeg(pictures.scan), "document"),
            self._route("thumbnail", _as_jpeg(pictures.thumbnail), "document"),
            self._route("snippet", _as_jpeg(pictures.snippet), "target"),
            self._route("stretch", _as_jpeg(pictures.stretch), "target", "left", "right"),
            self._route("download", page_file, "place", "format"),
            self._route("volume", self._volumes.make, "format", "task", method="POST"),
            Route("/api/volume", lambda asked: self._volumes.hand_over(_value(asked, "volume"))),
        ]
        failures = (Refused, Unavailable, BadFile, msgspec.MsgspecError)
        handlers: dict[Any, Any] = dict.fromkeys(failures, _failure)
        handlers[ClientDisconnect] = lambda *_: Response(status_code=400)  # A tab was closed.
        return Starlette(routes=routes, exception_handlers=handlers)

    def _route(self, name: str, job: Callable[..., Any], *keys: str, method: str = "GET") -> Route:
        """`job` takes a client, and the query's values for `keys`."""

        def answer(request: Request) -> Response:
            return self._run(job, *(_value(request, key) for key in keys))

        return Route(f"/api/{name}", answer, methods=[method])

    def _run(self, job: Callable[..., Any], *given: object) -> Response:
        # A client for each request, since a socket belongs to one thread.
        with _Relay(self._state, self._hand, timeout=PATIENCE_SECONDS) as client:
            result = job(client, *given)
        return result if isinstance(result, Response) else _json(result)

    async def _changes(self, _: Request) -> Response:
        self._listener.check()
        return _json({"changed": str(self._listener.changed), "progress": self._progress})

    async def _ask(self, request: Request) -> Response:
        if _size(request) > limits.FIELD_BYTES:
            raise Refused("too_large", f"a message may have {limits.FIELD_BYTES:,} bytes")
        return await run_in_threadpool(self._run, _Relay.relay, await request.body())

    def _export_hand(self, request: Request) -> Response:
        terms = (request.query_params.get(key) or None for key in ("licence", "credit"))
        return self._run(sharing.export_hand, *terms)

    async def _import_hand(self, request: Request) -> Response:
        if _size(request) > limits.MESSAGE_BYTES // 2:
            raise Refused("too_large", "it is too large to be an exported hand")
        return await run_in_threadpool(self._run, sharing.import_hand, await request.body())

    async def _receive(self, request: Request) -> Response:
        drop, name = _value(request, "drop"), _value(request, "name")
        await self._drops.receive(drop, name, _size(request), request.stream())
        return _json(None)


def _pages(client: Client) -> object:
    pages = list(client.documents()) if client.hand in client.status().hands else []
    return [
        msgspec.structs.asdict(page) | {"cer": trust.cer, "reasons": trust.reasons}
        for page, trust in zip(pages, assess(pages), strict=True)
    ]


def _layout(client: Client, document: str) -> object:
    layout = client.layout(document)
    turns = {"turn": pictures.upright_turn(layout), "stored_turn": layout.turn or 0}
    return msgspec.structs.asdict(layout) | turns | {"xml": None, "has_xml": bool(layout.xml)}


def _value(request: Request, key: str) -> str:
    if not (value := request.query_params.get(key)):
        raise Refused("invalid", f"the query lacks `{key}`")
    return value


def _size(request: Request) -> int:
    if "transfer-encoding" in request.headers:
        raise Refused("invalid", "send the body with a Content-Length, and not in chunks")
    return int(request.headers.get("content-length", 0))


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _as_jpeg(picture: Callable[..., bytes]) -> Callable[..., Response]:
    return lambda *given: Response(picture(*given), media_type="image/jpeg")


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, Unavailable):
        return PlainTextResponse("The daemon is not running.", 503)
    if isinstance(error, TurnedAway):  # What is typed waits for a new key.
        return PlainTextResponse(f"{error}.", 503)
    if isinstance(error, Refused) and error.code == "conflict":
        return _json(error.error, 409)
    if isinstance(error, msgspec.MsgspecError):
        return PlainTextResponse(_misfit(error), 422)
    status = TRANSIENT.get(error.code, 422) if isinstance(error, Refused) else 422
    return PlainTextResponse(str(error), status)


def _misfit(error: msgspec.MsgspecError) -> str:
    """Of all that a person can put in a message, only a text's length can be wrong."""
    if most := re.search(r"`str` of length <= (\d+)", str(error)):
        return f"That is too long. It may have {int(most[1]):,} characters."
    return "The desk does not understand that request. Reload the page."
