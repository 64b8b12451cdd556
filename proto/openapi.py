"""The HTTP interface as an OpenAPI document, made from the messages and replies themselves."""

from importlib.metadata import version
from inspect import cleandoc
from typing import Any

import msgspec

from copista.proto import messages, replies
from copista.proto.errors import Error
from copista.proto.json_wire import KINDS, NO_TOKEN, STATUS

Schema = dict[str, Any]

REPLIES: list[tuple[Any, type[msgspec.Struct]]] = [
    (messages.Read, replies.Transcription),
    (messages.Get, replies.Record),
    (messages.History, replies.History),
    (messages.Labels, replies.LabelPage),
    (messages.Transcriptions, replies.TranscriptionPage),
    (messages.Search | messages.Queue, replies.Hits),
    (messages.Suspects, replies.Suspects),
    (messages.Alphabet, replies.Alphabet),
    (messages.Document | messages.Layout, replies.Layout),
    (messages.Documents, replies.DocumentPage),
    (messages.Settings, replies.HandSettings),
    (messages.Checkpoints, replies.Checkpoints),
    (messages.Shown | messages.Wrote, replies.Added),
    (messages.Written, replies.WrittenPage),
    (messages.Wait, replies.Applied),
    (messages.Status, replies.DaemonStatus),
    (messages.Stage | messages.Upload, replies.Received),
    (messages.Write | messages.Departure, replies.Receipt),
    (messages.Transfer | messages.Scan, replies.Chunk),
]
"""A message gets the reply of the first row that it is in."""


def document() -> Schema:
    models = [Error, *KINDS.values(), *(reply for _, reply in REPLIES)]
    references, schemas = msgspec.json.schema_components(
        models, ref_template="#/components/schemas/{name}"
    )
    refer = dict(zip(models, references, strict=True))
    paths = {"/v1/events": {"get": _EVENTS}}
    for name, kind in KINDS.items():
        request = schemas[refer[kind]["$ref"].rpartition("/")[2]]
        request["required"] = [key for key in request["required"] if key not in ("v", "type", "id")]
        reply = refer[next(reply for kinds, reply in REPLIES if issubclass(kind, kinds))]
        if kind is messages.Upload:  # Only its last chunk makes an entry.
            reply = {"anyOf": [reply, refer[replies.Receipt]]}
        paths[f"/v1/{name}"] = {"post": _operation(name, refer[kind], reply)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Copista", "version": version("copista")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": _with_portable_patterns(schemas),
            "responses": {"Refusal": _refusal(refer[Error])},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


_REFUSAL = {"$ref": "#/components/responses/Refusal"}
_EVENTS: Schema = {
    "operationId": "events",
    "parameters": [
        {"name": name, "in": "query", "schema": {"type": "array", "items": {"type": "string"}}}
        for name in ("hand", "type")
    ],
    "responses": {
        "200": {
            "description": "Server-sent events, each named by its type, with JSON as its data.",
            "content": {"text/event-stream": {"schema": {"type": "string"}}},
        },
        "default": _REFUSAL,
    },
}


def _operation(name: str, request: Schema, reply: Schema) -> Schema:
    done = {"description": "It is done.", "content": _json({"allOf": [_head(ok=True), reply]})}
    return {
        "operationId": name,
        "description": cleandoc(KINDS[name].__doc__ or f"The message `{name}`."),
        "requestBody": {"content": _json(request)},
        "responses": {"200": done, "default": _REFUSAL},
    }


def _refusal(error: Schema) -> Schema:
    statuses = ", ".join(f"{status} for `{code}`" for code, status in STATUS.items())
    return {
        "description": f"The status is {NO_TOKEN} for no valid token, {statuses}.",
        "content": _json(_head(ok=False, error=error)),
    }


def _head(*, ok: bool, **more: Schema) -> Schema:
    fields = {
        "v": {"const": messages.VERSION},
        "id": {"type": ["string", "null"]},
        "ok": {"const": ok},
        **more,
    }
    return {"type": "object", "properties": fields, "required": list(fields)}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _with_portable_patterns(schema: Any) -> Any:
    r"""JSON Schema has JavaScript's regular expressions, which lack `\A` and `\Z`."""
    if isinstance(schema, list):
        return list(map(_with_portable_patterns, schema))
    if not isinstance(schema, dict):
        return schema
    portable = {key: _with_portable_patterns(value) for key, value in schema.items()}
    if isinstance(pattern := schema.get("pattern"), str):
        portable["pattern"] = pattern.replace(r"\A", "^").replace(r"\Z", "$")
    return portable
