"""Looking for the files that belong with another, in folders and archives alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from copista.clients.files.images import entries, folded
from copista.clients.files.text import BadFile
from copista.clients.formats.member import Member
from copista.clients.formats.scans import Scan, is_scan, scans_of

ByStem = dict[str, list[Member]]


def natural(file: Member) -> list[str]:
    """A sort key that puts `2.png` before `10.png`."""
    parts = re.split(r"([0-9]+)", folded(file.inner))
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)]


class Shelf:
    def __init__(self) -> None:
        self._folders: dict[Path, ByStem] = {}
        self._offered: dict[str, list[Scan]] = defaultdict(list)

    def put(self, files: Iterable[Member]) -> None:
        for file in files:
            folder = self._folders.setdefault(file.place.parent.resolve(), {})
            folder.setdefault(folded(file.place.stem), []).append(file)

    def offer(self, scans: Iterable[Scan]) -> None:
        """Add the scans that the user named, for XML that lies far from its image."""
        for scan in scans:
            self._offered[folded(scan.stem)].append(scan)

    def edition_for(self, scan: Scan) -> Member | None:
        beside = self._files(scan.file.place.parent, scan.stem)
        return next((file for file in beside if file.place.suffix.lower() == ".txt"), None)

    def scan_for(self, xml: Member, names: list[str]) -> Scan:
        """The image that `xml` calls by one of `names`, or else the one that shares its stem."""
        links = [
            PurePosixPath(spelling.replace("\\", "/"))
            for name in names
            for spelling in dict.fromkeys((name, unquote(name)))
        ]
        links.append(PurePosixPath(xml.place.name))
        for link in links:
            for folder in _folders(xml, link):
                if images := list(filter(is_scan, self._files(folder, link.stem))):
                    image = max(images, key=lambda file: _likeness(file.place.name, link.name))
                    scan, *others = scans_of(image)
                    if others:
                        raise BadFile(f"{xml}: {image} has several pages; save its page on its own")
                    return scan
        for link in (links[-1], *links):
            if len(offered := self._offered.get(folded(link.stem), [])) == 1:
                return offered[0]
        wanted = repr(links[0].name) if names else "(it names none, so one with its own stem)"
        raise BadFile(
            f"{xml}: its image {wanted} is missing; put it beside the XML or one folder up, "
            "or export again with images"
        )

    def _files(self, folder: Path, stem: str) -> list[Member]:
        key = folder.resolve()
        if key not in self._folders:
            self._folders[key] = {}
            with suppress(BadFile):
                self.put(Member(path) for path in entries(folder) if path.is_file())
        return self._folders[key].get(folded(stem), [])


def _likeness(name: str, wanted: str) -> tuple[bool, bool]:
    return name == wanted, folded(name) == folded(wanted)


def _folders(xml: Member, link: PurePosixPath) -> Iterator[Path]:
    beside = xml.place.parent
    above = beside.parent if beside.name not in ("", "..") else beside / ".."
    for folder in (beside, above):
        # A file that came from elsewhere must not choose what is read from this disk.
        if not link.is_absolute() and ".." not in link.parts and "\0" not in str(link):
            yield folder / link.parent
        yield folder
    yield from (beside / "images", above / "images")
