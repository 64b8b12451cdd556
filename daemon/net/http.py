"""The same messages as JSON, and the events as server-sent events, for the bearers of tokens."""

import asyncio
from collections.abc import Awaitable
from contextlib import ExitStack, suppress
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from copista.daemon.net.access import Access, NotAdmitted
from copista.daemon.net.control import REQUEST_BYTES, Control
from copista.daemon.net.events import Events
from copista.proto import json_wire, limits, openapi, wire
from copista.proto.errors import Refused, refusing
from copista.proto.keys import token_digest

STALL_SECONDS = 60.0
"""A peer that sends or takes nothing for this long is dropped, with all that is held for it."""
PIECE_BYTES = 64 << 10

Result = TypeVar("Result")


class Exchange:
    """One request's body and its reply, which weigh on `control` until the reply has left."""

    def __init__(self, request: Request, send: Send, control: Control, held: ExitStack) -> None:
        self.request = request
        self.id: str | None = None
        self._send, self._control, self._held = send, control, held
        self._weigh(REQUEST_BYTES)

    async def body(self) -> bytes:
        limit = json_wire.BODY_BYTES
        declared = int(self.request.headers.get("content-length", 0))
        wire.check_limit("the body", declared, limit, "bytes")
        body, pieces = bytearray(), self.request.stream()
        while piece := await _patiently(anext(pieces)):
            body += piece
            self._weigh(len(piece))
            wire.check_limit("the body", len(body), limit, "bytes or more")
            if len(body) > limits.FIELD_BYTES:
                self._control.check_room()
        return bytes(body)

    async def reply(self, status: int, body: bytes, **headers: str) -> None:
        self._weigh(len(body))
        await self.begin(status, "application/json", content_length=str(len(body)), **headers)
        for start in range(0, len(body), PIECE_BYTES):
            await self.write(body[start : start + PIECE_BYTES])
        await self.write(b"")

    async def begin(self, status: int, content_type: str, **headers: str) -> None:
        headers |= {"content_type": content_type, "cache_control": "no-store"}
        listed = [(key.replace("_", "-").encode(), text.encode()) for key, text in headers.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": listed})

    async def write(self, piece: bytes) -> None:
        """An empty piece ends the reply."""
        message = {"type": "http.response.body", "body": piece, "more_body": bool(piece)}
        await _patiently(self._send(message))

    async def refuse(self, refusal: Refused) -> None:
        body = wire.reply(self.id, refusal, json_wire.encode)
        if isinstance(refusal, NotAdmitted):
            await self.reply(json_wire.NO_TOKEN, body, www_authenticate="Bearer")
        else:
            await self.reply(json_wire.STATUS[refusal.code], body)

    def _weigh(self, size: int) -> None:
        self._held.enter_context(self._control.weighing(size))


class Gateway:
    """An ASGI application."""

    def __init__(self, control: Control, events: Events, tokens: Access) -> None:
        self._control, self._events, self._tokens = control, events, tokens
        self._openapi = json_wire.encode(openapi.document())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A request that is cut off has not been answered, so its sender will repeat it.
        with suppress(ClientDisconnect, asyncio.CancelledError), ExitStack() as held:
            exchange = Exchange(Request(scope, receive), send, self._control, held)
            try:
                await self._route(exchange, self._bearer(exchange.request))
            except Refused as refusal:
                await exchange.refuse(refusal)

    def _bearer(self, request: Request) -> str:
        """The digest of the request's token."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NotAdmitted(
                "forbidden", "send `Authorization: Bearer TOKEN`; `copista keys token` makes one"
            )
        digest = token_digest(token.strip())
        self._tokens.holder(digest)
        return digest

    async def _route(self, exchange: Exchange, token: str) -> None:
        match exchange.request.method, exchange.request.scope["path"].split("/")[1:]:
            case "POST", ["v1", kind] if kind in json_wire.KINDS:
                await self._answer(exchange, kind, token)
            case "GET", ["v1", "events"]:
                await self._follow(exchange, token)
            case "GET", ["openapi.json"]:
                await exchange.reply(200, self._openapi)
            case _:
                raise Refused(
                    "not_found",
                    "there are only POST /v1/TYPE, GET /v1/events, "
                    "and GET /openapi.json, which lists the types",
                )

    async def _answer(self, exchange: Exchange, kind: str, token: str) -> None:
        if exchange.request.query_params:  # A `hand` there would otherwise teach the wrong one.
            raise Refused("invalid", "send every field in the JSON body, and none in the address")
        body = await exchange.body()
        with refusing():
            frame = json_wire.to_frame(kind, body)
            exchange.id, _ = wire.sender(frame)
            request = wire.parse(frame)
            outcome = await self._control.answer(request, self._tokens, token, exchange)
            reply = wire.reply(request.id, outcome, json_wire.encode)
            if len(reply) > PIECE_BYTES:
                self._control.check_room()
        await exchange.reply(200, reply)

    async def _follow(self, exchange: Exchange, token: str) -> None:
        query = exchange.request.query_params
        if query.keys() - {"hand", "type"}:
            raise Refused("invalid", "choose events by `hand` and `type` alone")
        hands, kinds = query.getlist("hand"), query.getlist("type")
        with self._events.following() as queue:
            # Without this header, nginx would hold the events back.
            await exchange.begin(200, "text/event-stream", x_accel_buffering="no")
            while event := await queue.get():
                if token not in self._tokens.holders() or await exchange.request.is_disconnected():
                    break
                is_heartbeat = event["type"] == "heartbeat"
                is_of_hand = is_heartbeat or not hands or event["hand"] in hands
                if is_of_hand and (not kinds or event["type"] in kinds):
                    name, data = event["type"].encode(), json_wire.encode(event)
                    await exchange.write(b"event: %s\ndata: %s\n\n" % (name, data))
                elif is_heartbeat:
                    await exchange.write(b":\n\n")  # A comment keeps a proxy from hanging up.
                await asyncio.sleep(0)  # Nothing above yields while events are waiting.
        await exchange.write(b"")


async def _patiently(step: Awaitable[Result]) -> Result:
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await step
    except TimeoutError:
        raise ClientDisconnect from None
