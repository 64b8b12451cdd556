"""XML trees, whatever their namespace's version."""

import math
import re
from typing import Any, Literal
from urllib.parse import quote, unquote

from lxml import etree

from copista.clients.formats.errors import BadFile

Element = Any
Kind = Literal["page", "alto", "mets"]
KINDS: dict[str, Kind] = {"PcGts": "page", "alto": "alto", "mets": "mets"}
ALTO_IMAGE = "{*}Description/{*}sourceImageInformation/{*}fileName"
STORED = "/processing-instruction('copista')"
PAST_A_LIMIT = re.compile("XML_PARSE_HUGE|limit exceeded|too (?:long|big)|huge|amplification", re.I)
"""What libxml2 says of a file that is well-formed but immense."""
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse(data: bytes, file: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if PAST_A_LIMIT.search(error.msg):
            raise BadFile(
                f"{file}: it is nested too deeply or holds too long a text, as no page does"
            ) from None
        raise BadFile(f"{file}: not well-formed XML ({error.msg}); export it again") from None
    doctype = root.getroottree().docinfo.internalDTD
    if kind(root) and doctype is not None and (doctype.entities() or doctype.system_url):
        raise BadFile(f"{file}: its DOCTYPE brings in entities, which are not read; remove it")
    return root


def kind(root: Element) -> Kind | None:
    return KINDS.get(name(root))


def name(element: Element) -> str:
    """The tag without its namespace; empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def children(element: Element, *names: str) -> list[Element]:
    return list(element.iterchildren(*["{*}" + each for each in names]))


def attribute(element: Element, path: str, key: str) -> str:
    """An attribute of the first element at `path`; empty if either is missing."""
    found = element.find(path)
    return "" if found is None else str(found.get(key, ""))


def number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def add(parent: Element, tag: str, before: tuple[str, ...] = (), /, **attributes: str) -> Element:
    """A new child in its parent's namespace, ahead of any child with a name in `before`."""
    child = etree.SubElement(parent, parent.tag[: parent.tag.find("}") + 1] + tag, attributes)
    if before and (later := children(parent, *before)):
        later[0].addprevious(child)
    return child


def legal(text: str) -> str:
    """`text` without the code points that XML cannot hold."""
    return NOT_XML.sub("", text)


def name_image(root: Element, image: str) -> None:
    for page in root.iterfind("{*}Page"):
        page.set("imageFilename", legal(image))
    for element in root.iterfind(ALTO_IMAGE):
        element.text = legal(image)


def stored_as(root: Element) -> str | None:
    """The name of the stored page that a file was exported from."""
    return next((unquote(each.get("page", "")) for each in root.xpath(STORED)), None)


def mark_stored(root: Element, page: str) -> None:
    """No schema has a place for it, so it is a processing instruction."""
    if not root.xpath(STORED):
        root.addprevious(etree.PI("copista"))
    root.xpath(STORED)[0].text = f'page="{quote(page)}"'


def stored_number(root: Element) -> float | None:
    """That page's place in its volume."""
    return next((number(each.get("number")) for each in root.xpath(STORED)), None)


def number_stored(root: Element, place: int) -> None:
    root.xpath(STORED)[0].text += f' number="{place}"'


def serialise(root: Element) -> bytes:
    return bytes(etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True)) + b"\n"


class Ids:
    """Hands out valid XML ids, each once."""

    def __init__(self, root: Element | None = None) -> None:
        self._taken = set() if root is None else set(root.xpath("//@id | //@ID"))
        self._last: dict[str, int] = {}

    def new(self, wanted: str) -> str:
        base = candidate = re.sub(r"[^\w.-]|^(?![^\W\d])", "_", wanted)
        while candidate in self._taken:
            self._last[base] = self._last.get(base, 1) + 1
            candidate = f"{base}_{self._last[base]}"
        self._taken.add(candidate)
        return candidate
