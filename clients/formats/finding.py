"""Finding the pages at a path, and pairing each image with its XML or its edition."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from copista.clients.files.images import entries, folded, is_subfolder
from copista.clients.files.text import BadFile
from copista.clients.formats import tree
from copista.clients.formats.member import Member, unzip
from copista.clients.formats.scans import Scan, is_pdf, is_scan, scans_of
from copista.clients.formats.shelf import Shelf, natural
from copista.clients.formats.source import Source

TEXTS = (
    "boolean(//*[local-name()='TextLine']"
    "//*[local-name()='Unicode' and normalize-space() or normalize-space(@CONTENT)])"
)


@dataclass(frozen=True)
class _Layout:
    """A PAGE or ALTO file."""

    file: Member
    kind: tree.Kind
    image: str
    """As the file names it."""
    has_text: bool
    named: bool
    """Whether the user named this very file."""


def find_pages(paths: Iterable[Path], *, outside: Path | None = None) -> Iterator[Source | BadFile]:
    """Each page at `paths` once, with a stem of its own, after what went wrong.

    The folder `outside` is entered only if it is one of `paths`.
    """
    search = _Search(outside)
    for path in paths:
        search.add(path)
    sources = search.sources()
    yield from search.problems
    yield from _with_own_stems(sources)


def holds_pages(path: Path) -> bool:
    """Whether `path` is or holds a PAGE, ALTO or METS file, a zip archive or a PDF."""
    try:
        if path.is_dir():
            return any(holds_pages(p) for p in entries(path) if p.is_file() or is_subfolder(p))
        if path.suffix.lower() == ".xml":
            return tree.kind(tree.parse(Member(path))) is not None
    except BadFile:
        return not path.is_dir()  # So that find_pages names the cause.
    return path.suffix.lower() in (".zip", ".pdf")


class _Search:
    def __init__(self, outside: Path | None) -> None:
        self._outside = outside and outside.resolve()
        self.problems: list[BadFile] = []
        self._shelf = Shelf()
        self._seen: set[Path] = set()
        self._found: list[_Layout | Scan] = []
        self._mets: dict[Path, str] = {}

    def add(self, path: Path) -> None:
        before = len(self._seen), len(self._found) + len(self.problems)
        self._visit(Member(path), named=True)
        if len(self._seen) > before[0] and len(self._found) + len(self.problems) == before[1]:
            self.problems.append(BadFile(f"{path}: holds no images, PDFs, or PAGE or ALTO files"))

    def _visit(self, file: Member, *, named: bool = False) -> None:
        if (key := _key(file)) in self._seen:
            return
        self._seen.add(key)
        suffix, on_disk = file.place.suffix.lower(), not file.inner
        try:
            if on_disk and file.path.is_dir():
                for path in entries(file.path):
                    if not path.is_dir() or (
                        is_subfolder(path) and path.resolve() != self._outside
                    ):
                        self._visit(Member(path))
            elif named and not file.path.exists():
                raise BadFile(f"{file}: no such file or folder")
            elif on_disk and suffix == ".zip":
                members = sorted(unzip(file.path), key=natural)
                self._shelf.put(members)
                for member in members:
                    self._visit(member)
            elif suffix == ".xml":
                self._visit_xml(file, named)
            elif is_scan(file) or is_pdf(file):
                self._found += scans_of(file)
            elif suffix == ".zip":
                raise BadFile(f"{file}: an archive inside an archive; unzip the outer one")
            elif named:
                raise BadFile(f"{file}: not an image, a PDF, a zip archive, or PAGE or ALTO")
        except BadFile as problem:
            self.problems.append(problem)

    def _visit_xml(self, file: Member, named: bool) -> None:
        root = tree.parse(file)
        kind = tree.kind(root)
        if kind == "mets":
            for xml, image in _pairs(root):
                self._mets[_key(file).parent / xml] = image
            if named:
                self._visit(Member(file.path.parent))
        elif kind:
            image = tree.attribute(root, "{*}Page", "imageFilename") or root.findtext(
                "{*}Description/{*}sourceImageInformation/{*}fileName", ""
            )
            self._found.append(_Layout(file, kind, image.strip(), root.xpath(TEXTS), named))
        elif named:
            raise BadFile(f"{file}: its root is <{tree.name(root)}>; export it as PAGE or ALTO")

    def sources(self) -> list[Source]:
        self._shelf.offer(each for each in self._found if isinstance(each, Scan))
        pages: dict[tuple[Path, int], tuple[Scan, list[_Layout]]] = {}
        for each in self._found:
            try:
                scan = each if isinstance(each, Scan) else self._scan_of(each)
            except BadFile as problem:
                self.problems.append(problem)
                continue
            _, layouts = pages.setdefault((_key(scan.file), scan.number), (scan, []))
            if isinstance(each, _Layout):
                layouts.append(each)
        return [source for page in pages.values() for source in self._sources_of(*page)]

    def _scan_of(self, layout: _Layout) -> Scan:
        names = (layout.image, self._mets.get(_key(layout.file), ""))
        return self._shelf.scan_for(layout.file, [name for name in names if name])

    def _sources_of(self, scan: Scan, layouts: list[_Layout]) -> list[Source]:
        txt = self._shelf.edition_for(scan)
        if not layouts:
            return [Source(scan.stem, scan, None, txt)]

        def merit(layout: _Layout) -> tuple[bool, ...]:
            # Of twins, PAGE says more: it has the status and the editorial tags.
            alike = folded(layout.file.place.stem) == folded(scan.stem)
            return layout.named, layout.has_text, layout.kind == "page", alike and not layout.named

        top = max(map(merit, layouts))
        best = [layout for layout in layouts if merit(layout) == top]
        if len(best) > 1 and not best[0].named:
            self.problems.append(
                BadFile(f"{best[0].file} and {best[1].file} both describe {scan}; name one of them")
            )
            return []
        return [Source(layout.file.place.stem, scan, layout.file, txt) for layout in best]


def _key(file: Member) -> Path:
    # Only folders are resolved, because two links to one image are two pages.
    return file.place.parent.resolve() / file.place.name


def _pairs(mets: tree.Element) -> Iterator[tuple[str, str]]:
    """The XML files that a METS file puts on a page, each with that page's image."""
    links = {
        file.get("ID"): unquote(
            tree.attribute(file, "{*}FLocat", "{http://www.w3.org/1999/xlink}href")
        )
        for file in mets.iter("{*}file")
    }
    for page in mets.iter("{*}div"):
        keys = page.xpath("*[local-name()='fptr']/descendant-or-self::*/@FILEID")
        names = [links.get(key, "") for key in keys]
        images = [name for name in names if is_scan(Member(Path(name)))]
        for name in names:
            if images and PurePosixPath(name).suffix.lower() == ".xml":
                yield name, images[0]


def _with_own_stems(sources: list[Source]) -> Iterator[Source]:
    """Pages that share a stem get the names of the folders that tell them apart before it."""
    groups: dict[str, list[Path]] = defaultdict(list)
    for source in sources:
        groups[folded(source.stem)].append(_key(source.scan.file).parent)
    shared = {
        stem: set.intersection(*(set(enumerate(folder.parts)) for folder in folders))
        for stem, folders in groups.items()
        if len(folders) > 1
    }
    taken = set(groups) - set(shared)
    counts: Counter[str] = Counter()
    for source in sources:
        if (common := shared.get(folded(source.stem))) is not None:
            parts = enumerate(_key(source.scan.file).parent.parts)
            own = [re.sub(r"(?i)\.zip$", "", part[1]) for part in parts if part not in common]
            base = stem = "_".join([*own, source.stem])
            while folded(stem) in taken:
                counts[base] += 1
                stem = f"{base}_{counts[base] + 1}"
            taken.add(folded(stem))
            source = replace(source, stem=stem)
        yield source
