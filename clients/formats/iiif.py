"""IIIF: the pages of a manifest (Presentation 2 and 3), and their addresses (Image API 1 to 3)."""

import json
import math
from dataclasses import dataclass
from typing import Any

from copista.clients.formats.errors import BadFile
from copista.clients.formats.tree import number

PIXELS = 50_000_000
"""The most that is asked for, where a server has smaller sizes."""

Node = dict[str, Any]


@dataclass(frozen=True)
class Canvas:
    """One page. It has its image's own address, an Image API service, both or neither."""

    label: str
    image: str
    service: str


@dataclass(frozen=True)
class Manifest:
    label: str
    canvases: list[Canvas]


def read_manifest(data: bytes, name: str) -> Manifest:
    root = _parse(data, name)
    if "Collection" in _field(root, "type"):
        raise BadFile(f"{name}: a IIIF collection; name the manifest of each volume that you want")
    canvases = _nodes(root.get("items") or _first(root.get("sequences")).get("canvases"))
    if "Manifest" not in _field(root, "type") or not canvases:
        raise BadFile(f"{name}: not a IIIF manifest with pages, in Presentation 2 or 3")
    return Manifest(_label(root.get("label")), list(map(_canvas, canvases)))


def image_addresses(service: str, data: bytes) -> list[str]:
    """Where to ask for the whole of an image, best first. `data` is the service's info.json."""
    info = _parse(data, service)
    context = str(info.get("@context"))
    is_third = "image/3" in context or _field(info, "type") == "ImageService3"
    is_first = "image/1" in context or "image-api/1" in context
    limits = info if is_third else _first(info.get("profile"))
    width, height = _measure(info, "width"), _measure(info, "height")
    widest = _measure(limits, "maxWidth", math.inf)
    scale = min(
        widest / width,
        _measure(limits, "maxHeight", widest) / height,
        math.sqrt(min(_measure(limits, "maxArea", PIXELS), PIXELS) / (width * height)),
    )
    listed = ((_measure(s, "width"), _measure(s, "height")) for s in _nodes(info.get("sizes")))
    largest = sorted(size for size in listed if math.prod(size) <= PIXELS)[-1:]
    scaled = [(width * scale, height * scale)] if scale < 1 else []
    fitted, offered = (
        [f"{int(w)},{int(h) if is_third else ''}" for w, h in sizes] for sizes in (scaled, largest)
    )
    sizes = dict.fromkeys([*fitted, "max" if is_third else "full", *offered])
    return [f"{service}/full/{size}/0/{'native' if is_first else 'default'}.jpg" for size in sizes]


def _canvas(canvas: Node) -> Canvas:
    annotation = _first(canvas.get("images") or _first(canvas.get("items")).get("items"))
    image = _first(annotation.get("body") or annotation.get("resource"))
    # A choice of images begins with its default, and a part of one names the whole.
    for key in ("default", "item", "items", "source", "full"):
        image = _first(image.get(key)) or image
    services = (
        _field(each, "id").removesuffix("/info.json").rstrip("/")
        for each in _nodes(image.get("service"))
        if "image" in f"{_field(each, 'type')} {each.get('@context')} {each.get('profile')}".lower()
        or _field(each, "profile").startswith("level")
    )
    return Canvas(_label(canvas.get("label")), _field(image, "id"), next(services, ""))


def _parse(data: bytes, name: str) -> Node:
    try:
        return _first(json.loads(data))
    except (ValueError, RecursionError) as error:
        raise BadFile(
            f"{name}: not JSON ({error}); give the IIIF manifest itself, not a viewer's page"
        ) from None


def _nodes(value: object) -> list[Node]:
    """JSON-LD lets one object stand for a list of one."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, dict)]


def _first(value: object) -> Node:
    return next(iter(_nodes(value)), {})


def _field(node: Node, key: str) -> str:
    return str(node.get(key) or node.get(f"@{key}") or "")


def _measure(node: Node, key: str, default: float = 1) -> float:
    return max(number(str(node.get(key))) or default, 1)


def _label(value: object) -> str:
    """The first text of a string, a list, or a map of languages."""
    while value and isinstance(value, list | dict):
        value = value[0] if isinstance(value, list) else value.get("@value", [*value.values()])
    return str(value or "")
