"""IIIF: the pages of a manifest (Presentation 2 and 3), and their addresses (Image API 1 to 3)."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Point, Size
from copista.clients.formats.tree import number

PIXELS = 50_000_000
"""The most that is asked for, where a server has smaller sizes."""
MOST_TILES = 1_000
"""An image is not pieced together from more."""
LISTED = 3
"""How many of a service's listed sizes are tried."""

Node = dict[str, Any]


@dataclass(frozen=True)
class Canvas:
    """One page. It has its image's own address, an Image API service, both or neither."""

    label: str
    image: str
    service: str
    size: Size = (1, 1)
    """Of the whole image, as far as the manifest tells."""
    region: str = ""
    """The part of the image that is the page, if a selector gives one."""
    rotation: str = ""
    """Degrees clockwise, after a `!` if the image is mirrored first."""

    def box(self, whole: Size) -> tuple[float, ...]:
        """The region's left, top, right and bottom, as shares of the image's width and height."""
        figures = [float(each) for each in re.findall(r"[0-9]+(?:\.[0-9]+)?", self.region)]
        if len(figures) != 4:
            return 0, 0, 1, 1
        width, height = (100, 100) if re.search("pct:|percent:", self.region) else whole
        x, y, across, down = figures
        if not (x < width and y < height and across and down):
            raise BadFile(f"its selector {self.region!r:.80} leaves nothing of its image")
        return x / width, y / height, min((x + across) / width, 1), min((y + down) / height, 1)


class Offer(NamedTuple):
    """One way to get a whole image."""

    size: Size
    """What to expect."""
    tiles: dict[Point, str]
    """The address of each piece, by its top left corner."""


class Offers(NamedTuple):
    whole: Size
    """The size at which the library holds the image."""
    wanted: Size
    """The same, within `PIXELS`."""
    ways: list[Offer]
    """Best first."""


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


def offers(canvas: Canvas, info_json: bytes = b"{}") -> Offers:
    """How to get a page's image, given its service's info.json if that could be had."""
    info = _parse(info_json, canvas.service)
    whole = _size(info) if "width" in info else canvas.size
    wanted = _scaled(whole, min(1, math.sqrt(PIXELS / math.prod(whole))))
    # The `id` is where the images are, but a server behind a proxy may give one that is private.
    bases = dict.fromkeys(_base(each) for each in (_field(info, "id"), canvas.service) if each)
    ways = [way for base in bases for way in _Service(base, info, whole).offers()]
    ways.sort(key=lambda way: -way.size[0])
    own = {(0, 0): canvas.image}
    if canvas.image and all(way.tiles != own for way in ways):
        ways.append(Offer(wanted, own))
    return Offers(whole, wanted, ways)


class _Service:
    """The addresses of one image in the Image API."""

    def __init__(self, base: str, info: Node, whole: Size) -> None:
        self._base, self._info, self._whole = base, info, whole
        context = str(info.get("@context"))
        self._is_third = "image/3" in context or _field(info, "type") == "ImageService3"
        self._quality = "native" if "image/1" in context or "image-api/1" in context else "default"

    def offers(self) -> Iterator[Offer]:
        width, height = self._whole
        limits = self._info if self._is_third else _first(self._info.get("profile"))
        widest = _measure(limits, "maxWidth", math.inf)
        scale = min(
            1,
            widest / width,
            _measure(limits, "maxHeight", widest) / height,
            math.sqrt(min(_measure(limits, "maxArea", PIXELS), PIXELS) / (width * height)),
        )
        allowed = _scaled(self._whole, scale)
        if scale < 1:
            yield self._sized(allowed)
        for name in ["max"] if self._is_third else ["full", "max"]:
            yield Offer(allowed, {(0, 0): self._address("full", name)})
        yield from self._tiled()
        listed = map(_size, _nodes(self._info.get("sizes")))
        sizes = sorted(size for size in listed if math.prod(size) <= PIXELS)[-LISTED:]
        if self._info:  # Most servers scale an image to any size, whatever they list.
            sizes += [_scaled(allowed, 1 / 2), _scaled(allowed, 1 / 4)]
        yield from map(self._sized, dict.fromkeys(sizes))

    def _tiled(self) -> Iterator[Offer]:
        """Exactly the tiles that a viewer asks for, since a server may have no others."""
        width, height = self._whole
        first = {"width": self._info.get("tile_width"), "height": self._info.get("tile_height")}
        tiles = _first(self._info.get("tiles")) or first
        factors = str(tiles.get("scaleFactors") or self._info.get("scale_factors"))
        for factor in map(int, re.findall(r"[1-9][0-9]{0,3}", factors)[:10]):
            across = factor * int(_measure(tiles, "width"))
            down = factor * int(_measure(tiles, "height", across / factor))
            size = -(-width // factor), -(-height // factor)
            xs, ys = range(0, width, across), range(0, height, down)
            if math.prod(size) > PIXELS or not 1 < len(xs) * len(ys) <= MOST_TILES:
                continue
            addresses = {}
            for y, x in product(ys, xs):
                w, h = min(across, width - x), min(down, height - y)
                shrunk = self._size_name((-(-w // factor), -(-h // factor)))
                addresses[x // factor, y // factor] = self._address(f"{x},{y},{w},{h}", shrunk)
            yield Offer(size, addresses)

    def _sized(self, size: Size) -> Offer:
        return Offer(size, {(0, 0): self._address("full", self._size_name(size))})

    def _size_name(self, size: Size) -> str:
        return f"{size[0]},{size[1] if self._is_third else ''}"

    def _address(self, region: str, size: str) -> str:
        return f"{self._base}/{region}/{size}/0/{self._quality}.jpg"


def _canvas(canvas: Node) -> Canvas:
    annotation = _first(canvas.get("images") or _first(canvas.get("items")).get("items"))
    image = _first(annotation.get("body") or annotation.get("resource"))
    selector: Node = {}
    # A choice of images begins with its default, and a part of one names the whole.
    for key in ("default", "item", "items", "source", "full"):
        selector = _first(image.get("selector")) or selector
        inner = image.get(key)
        image = image | {"id": inner} if isinstance(inner, str) else _first(inner) or image
    services = (
        _base(_field(each, "id"))
        for each in _nodes(image.get("service"))
        if "image" in f"{_field(each, 'type')} {each.get('@context')} {each.get('profile')}".lower()
        or _field(each, "profile").startswith("level")
    )
    address, _, fragment = _field(image, "id").partition("#xywh=")
    region = _field(selector, "region") or _field(selector, "value").partition("xywh=")[2]
    region, rotation = region or fragment, _field(selector, "rotation")
    size = _size(image if "width" in image or region or rotation else canvas)
    return Canvas(_label(canvas.get("label")), address, next(services, ""), size, region, rotation)


def _base(service: str) -> str:
    return service.removesuffix("/info.json").rstrip("/")


def _size(node: Node) -> Size:
    return int(_measure(node, "width")), int(_measure(node, "height"))


def _scaled(size: Size, scale: float) -> Size:
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)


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
    given = number(str(node.get(key)))
    return min(max(given, 1), PIXELS) if given else default


def _label(value: object) -> str:
    """The first text of a string, a list, or a map of languages."""
    while value and isinstance(value, list | dict):
        value = value[0] if isinstance(value, list) else value.get("@value", [*value.values()])
    return str(value or "")
