"""Choosing the reader of an XML file."""

from copista.clients.formats import tree
from copista.clients.formats.alto_reader import AltoDocument
from copista.clients.formats.document import Document
from copista.clients.formats.page_reader import PageDocument


def reader_of(root: tree.Element) -> type[Document]:
    return PageDocument if tree.kind(root) == "page" else AltoDocument
