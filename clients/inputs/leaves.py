"""An ALTO file of several pages, as a file for each."""

import copy
from dataclasses import dataclass
from functools import lru_cache

from copista.clients.formats import tree
from copista.clients.inputs.member import Member


@dataclass(frozen=True, kw_only=True)
class Leaf(Member):
    """Reads as a file that has only one of the pages, and that names that page's own image."""

    number: int
    """From 1."""
    image: str = ""

    def __str__(self) -> str:
        return f"{super().__str__()}#{self.number}"

    def read(self, limit: int) -> bytes:
        root = tree.parse(_split(super().read(limit))[self.number - 1], str(self))
        tree.name_image(root, self.image)
        return tree.serialise(root)


@lru_cache(1)
def _split(data: bytes) -> list[bytes]:
    root = tree.parse(data, "")
    pages = root.findall("{*}Layout/{*}Page")
    layout = pages[0].getparent()
    for page in pages:
        layout.remove(page)
    files = []
    for page in pages:
        single = copy.deepcopy(root)
        single.find("{*}Layout").append(page)
        files.append(tree.serialise(single))
    return files
