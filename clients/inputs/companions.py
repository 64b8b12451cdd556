"""Looking for the files that belong with another, in folders and archives alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from copista.clients.formats.errors import BadFile
from copista.clients.inputs.files import File, entries, folded
from copista.clients.inputs.scans import Scan, is_scan, scans_of

ByStem = dict[str, list[File]]


class Companions:
    def __init__(self) -> None:
        self._folders: dict[Path, ByStem] = {}
        self._offered: dict[str, list[Scan]] = defaultdict(list)
        self._texts: dict[Scan, list[File]] = defaultdict(list)

    def put(self, files: Iterable[File]) -> None:
        for file in files:
            folder = self._folders.setdefault(file.place.parent.resolve(), {})
            folder.setdefault(folded(file.place.stem), []).append(file)

    def offer(self, scans: Iterable[Scan]) -> None:
        """Add the scans that the user named, for XML that lies far from its image."""
        for scan in scans:
            self._offered[folded(scan.stem)].append(scan)

    def offer_texts(self, files: Iterable[File]) -> None:
        """Add the text files that the user named, for those that lie far from their scans."""
        for file in files:
            if file.place.suffix.lower() == ".txt":
                for scan in self._nearest(file, file.place.stem):
                    self._texts[scan].append(file)

    def edition_for(self, scan: Scan) -> File | None:
        """Of several, one in another folder counts, since the user named that folder too."""
        beside = [
            f
            for f in self._files(scan.file.place.parent, scan.stem)
            if f.place.suffix.lower() == ".txt"
        ]
        apart = [
            file
            for file in self._texts[scan]
            if file.place.parent.resolve() != scan.file.place.parent.resolve()
        ]
        if len(apart) > 1:
            raise BadFile(
                f"{apart[0]} and {apart[1]} are both the text of {scan}; name one of them"
            )
        return next(iter(apart + beside), None)

    def _nearest(self, file: File, stem: str) -> list[Scan]:
        """The one offered scan with a stem whose folders are most like a file's, if any."""

        def likeness(scan: Scan) -> int:
            pairs = zip(_upward(file), _upward(scan.file), strict=False)
            return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

        scans = self._offered.get(folded(stem), [])
        best = max(map(likeness, scans), default=0)
        nearest = [scan for scan in scans if likeness(scan) == best]
        return nearest if len(nearest) == 1 else []

    def scans_for(self, xml: File, names: list[str]) -> list[Scan]:
        """The pages of the image that `xml` calls by one of `names`, or that shares its stem."""
        links = [*_links(names), PurePosixPath(xml.place.name)]
        if scans := next(filter(None, (self._scans_at(xml, link) for link in links)), None):
            return scans
        for link in (links[-1], *links):
            if offered := self._nearest(xml, link.stem):
                return offered
        for link in links:
            stems = (f"{folded(link.stem)}_{number:04}" for number in count(1))
            if run := list(
                takewhile(lambda each: len(each) == 1, map(self._offered.__getitem__, stems))
            ):
                return [scan for (scan,) in run]
        wanted = repr(links[0].name) if names else "(it names none, so one with its own stem)"
        raise BadFile(
            f"{xml}: its image {wanted} is missing; put it beside the XML or one folder up, "
            "or export again with images"
        )

    def named(self, beside: File, names: list[str]) -> list[Scan]:
        """The images that another file lists by `names`, as far as they are there."""
        scans: list[Scan] = []
        for link in _links(names):
            with suppress(BadFile):  # A damaged one is named where it is met as a page.
                scans += self._scans_at(beside, link)
        return list(dict.fromkeys(scans))

    def _scans_at(self, xml: File, link: PurePosixPath) -> list[Scan]:
        for folder in _folders(xml, link):
            if images := list(filter(is_scan, self._files(folder, link.stem))):
                return scans_of(max(images, key=lambda file: _likeness(file.place.name, link.name)))
        return []

    def _files(self, folder: Path, stem: str) -> list[File]:
        key = folder.resolve()
        if key not in self._folders:
            self._folders[key] = {}
            with suppress(BadFile):
                self.put(File(path) for path in entries(folder) if path.is_file())
        return self._folders[key].get(folded(stem), [])


def _upward(file: File) -> list[str]:
    """The names of a file's folders, from its own upward. An archive counts as a folder."""
    return [folded(name).removesuffix(".zip") for name in file.place.absolute().parts[-2::-1]]


def _links(names: list[str]) -> list[PurePosixPath]:
    return [
        PurePosixPath(spelling.replace("\\", "/"))
        for name in names
        for spelling in dict.fromkeys((name, unquote(name)))
    ]


def _likeness(name: str, wanted: str) -> tuple[bool, bool]:
    return name == wanted, folded(name) == folded(wanted)


def _folders(xml: File, link: PurePosixPath) -> Iterator[Path]:
    beside = xml.place.parent
    above = beside.parent if beside.name not in ("", "..") else beside / ".."
    for folder in (beside, above):
        # A file that came from elsewhere must not choose what is read from this disk.
        if not Path(link).anchor and ".." not in link.parts and "\0" not in str(link):
            yield folder / link.parent
        yield folder
    yield from (beside / "images", above / "images")
