"""Telling a page's scan from the images that were made of it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.inputs.folders import folded
from copista.clients.inputs.scans import Scan

DRAWING = ".layout.jpg"
"""How the name of Copista's own drawing of a page's layout ends."""
_SMALL = r"thumbs?|thumbnails?|previews?"
_DERIVED = re.compile(rf"^(?:{_SMALL})[._-]|[._-](?:{_SMALL})$|\.(?:bin|nrm)$")


def derivatives(scans: Iterable[Scan]) -> set[Scan]:
    """The scans that their names, or their folders', show to be made from another of them."""
    scans = list(scans)
    places: dict[str, list[Path]] = defaultdict(list)
    for scan in scans:
        places[folded(scan.stem)].append(scan.file.place.parent)

    def is_derived(scan: Scan) -> bool:
        stem, folder = folded(scan.stem), scan.file.place.parent
        original = _DERIVED.sub("", stem)
        if re.fullmatch(_SMALL, folded(folder.name)):
            return any(p != folder and p.is_relative_to(folder.parent) for p in places[original])
        return original != stem and folder in places[original]

    return {scan for scan in scans if scan.file.place.name.endswith(DRAWING) or is_derived(scan)}


def largest(scans: Iterable[Scan]) -> Scan:
    def pixels(scan: Scan) -> int:
        try:
            return math.prod(scan.size())
        except BadFile:
            return 0

    return max(scans, key=pixels)
