"""Choosing the reader of an XML file."""

from collections.abc import Container

from copista.clients.formats import tree
from copista.clients.formats.alto_reader import AltoDocument
from copista.clients.formats.document import Document
from copista.clients.formats.model import Size
from copista.clients.formats.page_reader import PageDocument


def reader_of(root: tree.Element) -> type[Document]:
    return PageDocument if tree.kind(root) == "page" else AltoDocument


def read_xml(
    xml: bytes, size: Size, written: Container[str] = (), orientation: int = 1
) -> Document:
    """The XML that is stored with a page whose scan has that size and EXIF orientation."""
    root = tree.parse(xml, name := "the page's XML")
    return reader_of(root)(root, name, size, written, orientation=orientation)
