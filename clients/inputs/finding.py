"""Finding the pages at a path, and pairing each image with its XML or its edition."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from copista.clients.formats import tree
from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import IMAGE_SUFFIX
from copista.clients.inputs.companions import Companions
from copista.clients.inputs.files import (
    File,
    Remark,
    folded,
    is_label_file,
    passed_over,
    unheard,
    unzip,
    walk,
)
from copista.clients.inputs.naming import with_names
from copista.clients.inputs.scans import Scan, derivatives, is_pdf, is_scan, largest, scans_of
from copista.clients.inputs.source import AltoPage, Source

_ScanKey = tuple[Path, int]
"""A scan's file, and its number there."""
HREF = "{http://www.w3.org/1999/xlink}href"
TEXTS = (
    "boolean(//*[local-name()='TextLine']"
    "//*[local-name()='Unicode' and normalize-space() or normalize-space(@CONTENT)])"
)


@dataclass(frozen=True)
class _Layout:
    """A PAGE or ALTO file."""

    file: File
    kind: tree.Kind
    image: str
    """As the file names it."""
    has_text: bool
    named: bool
    """Whether the user named this very file."""
    pages: int
    alternatives: list[str]
    """The images that were made from its own, as it names them."""
    number: float | None
    """Its place in the volume that Copista exported it from."""


def find_pages(
    paths: Iterable[Path], *, outside: Path | None = None, remark: Remark = unheard
) -> Iterator[Source | BadFile]:
    """Each page at `paths` once, with a name of its own, after what went wrong.

    The folder `outside` is entered only if it is one of `paths`. `remark` hears of each file that
    is passed over.
    """
    paths = list(paths)
    search = _Search(outside, remark, with_texts=len(paths) > 1)
    for path in paths:
        search.add(path)
    sources = search.sources()
    yield from search.problems
    yield from with_names(sources, paths)


class _Search:
    def __init__(self, outside: Path | None, remark: Remark, *, with_texts: bool) -> None:
        """`with_texts`, a path may hold nothing but the texts of scans that lie at another."""
        self._with_texts = with_texts
        self._remark = remark
        self._outside = outside
        self.problems: list[BadFile] = []
        self._companions = Companions()
        self._seen: dict[Path, bool] = {}
        self._found: list[_Layout | Scan] = []
        self._mets: list[tuple[File, list[str], list[str]]] = []
        self._named: set[File] = set()
        self._others: list[File] = []

    def add(self, path: Path) -> None:
        self._named.add(File(path))
        if not self._visit_below(path):
            self.problems.append(BadFile(f"{path}: holds no images, PDFs, or PAGE or ALTO files"))

    def _visit_below(self, path: Path) -> bool:
        """Returns whether it met a page or a problem, as the other visits do."""
        met = False
        for each in walk(path, self._outside):
            if isinstance(each, BadFile):
                self.problems.append(each)
            met |= isinstance(each, BadFile) or self._visit(File(each))
        return met

    def _visit(self, file: File) -> bool:
        if (key := _key(file)) not in self._seen:
            self._seen[key] = False  # A METS file leads back to its own folder.
            try:
                self._seen[key] = self._take(file, named=file in self._named)
            except BadFile as problem:
                self.problems.append(problem)
                self._seen[key] = True
        return self._seen[key]

    def _take(self, file: File, named: bool) -> bool:
        suffix = file.place.suffix.lower()
        if named and not file.path.exists():
            raise BadFile(f"{file}: no such file or folder")
        if suffix == ".zip":
            if file.inner:
                raise BadFile(f"{file}: an archive inside an archive; unzip the outer one")
            self._companions.put(files := unzip(file.path))
            return sum(map(self._visit, files)) > 0
        if suffix == ".xml":
            return self._take_xml(file, named)
        if is_scan(file) or is_pdf(file):
            self._found += scans_of(file)
            return True
        is_text = self._with_texts and suffix == ".txt"
        if named and not is_text:
            raise BadFile(f"{file}: not an image, a PDF, a zip archive, or PAGE or ALTO")
        self._others.append(file)
        return is_text

    def _take_xml(self, file: File, named: bool) -> bool:
        root = file.xml()
        kind = tree.kind(root)
        if kind == "mets":
            self._mets += [(file, xmls, images) for xmls, images in _listed(root)]
            return named and self._visit_below(file.path.parent)
        if kind:
            image = tree.attribute(root, "{*}Page", "imageFilename") or root.findtext(
                tree.ALTO_IMAGE, ""
            )
            pages = max(len(root.findall("{*}Layout/{*}Page")), 1)
            made = [each.get("filename", "") for each in root.iter("{*}AlternativeImage")]
            has_text, number = root.xpath(TEXTS), tree.stored_number(root)
            self._found.append(
                _Layout(file, kind, image.strip(), has_text, named, pages, made, number)
            )
        elif named:
            raise BadFile(f"{file}: its root is <{tree.name(root)}>; export it as PAGE or ALTO")
        else:
            self._others.append(file)
        return kind is not None

    def sources(self) -> list[Source]:
        scans = [each for each in self._found if isinstance(each, Scan)]
        self._companions.offer(scans)
        self._companions.offer_texts(self._others)
        copies = {_place(scan) for scan in derivatives(scans) if scan.file not in self._named}
        image_of: dict[Path, Scan] = {}
        order: list[_ScanKey] = []
        for mets, xmls, names in self._mets:
            if images := [each for each in self._companions.named(mets, names) if each.alone]:
                order.append(_place(best := largest(images)))
                copies.update(_place(image) for image in images if image != best)
                image_of.update((_key(mets).parent / xml, best) for xml in xmls)

        pages: dict[_ScanKey, tuple[Scan, list[_Layout]]] = {}
        for each in self._found:
            if isinstance(each, Scan):
                pages.setdefault(_place(each), (each, []))
                continue
            try:
                for scan, layout in self._pages_of(each, image_of.get(_key(each.file)), copies):
                    pages.setdefault(_place(scan), (scan, []))[1].append(layout)
                copies.update(map(_place, self._companions.named(each.file, each.alternatives)))
            except BadFile as problem:
                self.problems.append(problem)
        sources = []
        for place in _reordered(list(pages), order + _as_exported(pages)):
            scan, layouts = pages[place]
            if place in copies and not layouts:
                self._remark(passed_over(str(scan), "it is a copy of another image"))
            else:
                sources += self._sources_of(scan, layouts)
        editions = {_key(source.txt) for source in sources if source.txt}
        for file in self._others:
            if _key(file) not in editions and not is_label_file(file.place):
                self._remark(passed_over(file, "it is no image, PDF, PAGE, ALTO or page's text"))
        return sources

    def _pages_of(
        self, layout: _Layout, listed: Scan | None, copies: Container[_ScanKey]
    ) -> list[tuple[Scan, _Layout]]:
        """Each page of a file with its image. `listed` is the one that METS gives the file."""
        names = [layout.image] if layout.image else []
        if listed and layout.pages == 1:
            own = self._companions.named(layout.file, names)
            return [(own[0] if len(own) == 1 and _place(own[0]) not in copies else listed, layout)]
        scans = self._companions.scans_for(layout.file, names)
        if len(scans) != layout.pages:
            raise BadFile(
                f"{layout.file}: the pages that it describes ({layout.pages}) are not those of "
                f"{scans[0].file} ({len(scans)}); save each page on its own"
            )
        if layout.pages == 1:
            return [(scans[0], layout)]
        path, inner = layout.file.path, layout.file.inner
        return [
            (
                scan,
                replace(
                    layout, file=AltoPage(path, inner, number=n, image=scan.file_name(scan.stem))
                ),
            )
            for n, scan in enumerate(scans, 1)
        ]

    def _sources_of(self, scan: Scan, layouts: list[_Layout]) -> list[Source]:
        try:
            txt = self._companions.edition_for(scan)
        except BadFile as problem:
            self.problems.append(problem)
            return []
        if not layouts:
            return [Source(scan.stem, scan, None, txt)]
        scan = scan.unstretched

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
        return [
            Source(scan.stem if each.pages > 1 else each.file.place.stem, scan, each.file, txt)
            for each in best
        ]


def _key(file: File) -> Path:
    # Only folders are resolved, because two links to one image are two pages.
    return file.place.parent.resolve() / file.place.name


def _place(scan: Scan) -> _ScanKey:
    return _key(scan.file), scan.number


def _as_exported(pages: dict[_ScanKey, tuple[Scan, list[_Layout]]]) -> list[_ScanKey]:
    """The pages that Copista exported, folder by folder, in the order that they had."""
    folders: dict[Path, list[tuple[float, _ScanKey]]] = defaultdict(list)
    for place, (_, layouts) in pages.items():
        folders[place[0].parent] += [(each.number, place) for each in layouts if each.number]
    return [place for numbered in folders.values() for _, place in sorted(numbered)]


def _reordered(places: list[_ScanKey], order: list[_ScanKey]) -> list[_ScanKey]:
    """The places, of which those in `order` are in that order."""
    listed = set(places).intersection(order)
    ordered = (place for place in dict.fromkeys(order) if place in listed)
    return [next(ordered) if place in listed else place for place in places]


def _listed(mets: tree.Element) -> Iterator[tuple[list[str], list[str]]]:
    """The XML files and the images that a METS file puts on each page."""
    files = {file.get("ID"): file for file in mets.iter("{*}file")}
    for page in mets.iter("{*}div"):
        keys = page.xpath("*[local-name()='fptr']/descendant-or-self::*/@FILEID")
        listed = [files[key] for key in keys if key in files]
        names = [PurePosixPath(unquote(tree.attribute(f, "{*}FLocat", HREF))) for f in listed]
        images = [str(name) for name in names if IMAGE_SUFFIX.fullmatch(name.suffix)]
        # A division that has two files of one group is more than a page.
        if len({file.getparent() for file in listed}) == len(listed) or len(images) == 1:
            yield [str(name) for name in names if name.suffix.lower() == ".xml"], images
