"""Fetching the scans of IIIF manifests into a cache, from which a second run resumes."""

import io
import json
import os
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageOps

from copista.clients.formats.errors import BadFile
from copista.clients.formats.iiif import Canvas, Offer, Offers, offers, read_manifest
from copista.clients.formats.images import opened, suffix_for
from copista.clients.formats.model import Size
from copista.clients.formats.tree import number as number_in
from copista.clients.inputs.files import MAX_SCAN_BYTES, MAX_TEXT_BYTES, File, file_name
from copista.clients.workflows.download import Denied, Downloader, Failed, Unanswered, downloader
from copista.clients.workflows.outputs import digest
from copista.clients.workflows.report import Report, counted
from copista.learner.imaging.files import first_page
from copista.proto.files import whole_file

FAILURES_IN_A_ROW = 3
"""After so many pages, a server that does not answer, or that refuses, is left in peace."""
NEARLY = 0.98
"""An image with this share of another's width is as large."""
QUALITY = 95
"""Of a JPEG that is pieced together or cut out."""


class _Scan(NamedTuple):
    """A page's image in the cache."""

    path: Path
    suffix: str
    shortfall: str
    """Its size and the library's own, if it came smaller."""


def fetch_manifest(given: str, report: Report, chosen: Container[int] | None = None) -> Path:
    """The folder with a manifest's scans, or those `chosen`, named by their numbers and labels."""
    with downloader() as http:
        if "://" not in given:
            data, key = File(Path(given)).read(MAX_TEXT_BYTES), bytes(Path(given).resolve())
        else:
            data, key = http.get(given, MAX_TEXT_BYTES), os.fsencode(given)
        manifest = read_manifest(data, given)
        cache = _cache() / digest(key)
        folder = cache / (file_name(manifest.label) or "volume")
        folder.mkdir(parents=True, exist_ok=True)
        pages = [p for p in enumerate(manifest.canvases, 1) if chosen is None or p[0] in chosen]
        if not pages:
            raise BadFile(f"{given}: it has only {counted(len(manifest.canvases), 'page')}")
        scans = _fetch_pages(http, report.progress(pages, "Fetching"), cache, given, report)
    if not scans:
        raise BadFile(f"{given}: none of its pages could be fetched")
    # The manifest may have changed, so its folder is laid out anew.
    for stale in folder.iterdir():
        if stale.name not in scans or not stale.samefile(scans[stale.name].path):
            stale.unlink()
    for name, scan in scans.items():
        with suppress(FileExistsError):
            (folder / name).hardlink_to(scan.path)
    report.remark(f"{given}: {len(scans):,} of {counted(len(pages), 'scan')} are in {folder}")
    if short := [f"{name} has {scan.shortfall}" for name, scan in scans.items() if scan.shortfall]:
        report.remark(
            f"{given}: {counted(len(short), 'scan')} came smaller than the library's own, and may "
            f"read worse: {'; '.join(short[:3])}. To ask again, delete {cache}"
        )
    return folder


def _fetch_pages(
    http: Downloader, pages: Iterable[tuple[int, Canvas]], cache: Path, given: str, report: Report
) -> dict[str, _Scan]:
    """By each page's file name."""
    scans, failures = {}, 0
    for number, canvas in pages:
        path = cache / f".{digest(ascii((canvas.service, canvas.image)).encode())}"
        try:
            if not path.exists():
                if failures == FAILURES_IN_A_ROW:
                    continue
                _fetch_image(http, canvas, path)
                failures = 0
            scan = _scan(canvas, path)
            scans[file_name(f"{number:04} {canvas.label}") + scan.suffix] = scan
        except BadFile as problem:
            report.add(f"{given}, page {number}: {problem}")
            if not isinstance(problem, Unanswered | Failed | Denied):
                continue
            if (failures := failures + 1) == FAILURES_IN_A_ROW:
                login = "the library wants a login, or does not give these scans to programs"
                advice = login if isinstance(problem, Denied) else "run this again to resume"
                report.add(f"{given}: no more pages are asked for; {advice}")
    return scans


def _fetch_image(http: Downloader, canvas: Canvas, path: Path) -> None:
    """Store the largest image that the server gives, with a note of the size that it has there."""
    offered = offers(canvas)
    try:
        if canvas.service:
            offered = offers(canvas, http.get(f"{canvas.service}/info.json", MAX_TEXT_BYTES))
    except Unanswered:
        raise
    except BadFile:
        pass  # The usual addresses may serve all the same.
    data = _largest(http, offered)
    if canvas.service:
        _save(json.dumps([offered.whole, offered.wanted]).encode(), _note(path))
    _save(data, path)


def _largest(http: Downloader, offered: Offers) -> bytes:
    """A smaller size is taken only if the server refuses a larger, and not if it is busy."""
    best, width = b"", 0
    problems: list[BadFile] = []
    away: dict[str, Unanswered] = {}
    for way in offered.ways:
        host = "/".join(way.tiles[0, 0].split("/")[:3])
        if width >= NEARLY * way.size[0] or host in away:
            continue
        try:
            data, size = _take(http, way)
            if size[0] > width:
                best, width = data, size[0]
        except Unanswered as problem:
            away[host] = problem
        except BadFile as problem:
            problems.append(problem)
    if away and width < NEARLY * offered.wanted[0]:
        raise next(iter(away.values()))
    if not best:
        problems.sort(key=lambda problem: not isinstance(problem, Denied | Failed))
        raise problems[0] if problems else BadFile("the manifest gives it no image")
    return best


def _take(http: Downloader, way: Offer) -> tuple[bytes, Size]:
    """Only a whole image enters the cache, since nothing there is asked for again."""
    if len(way.tiles) == 1:
        data = http.image(address := way.tiles[0, 0], MAX_SCAN_BYTES)
        with opened(io.BytesIO(data), address) as image:
            size = image.size
            image.draft(None, (1, 1))
            image.load()
        return data, size
    whole, area = Image.new("RGB", way.size, "white"), 0
    for corner, address in way.tiles.items():
        data = http.image(address, MAX_SCAN_BYTES)
        with opened(io.BytesIO(data), address) as tile:
            whole.paste(first_page(tile), corner)
            area += tile.width * tile.height
    if not NEARLY < area / (whole.width * whole.height) < 1 / NEARLY:
        raise BadFile(f"{address}: the server's tiles have other sizes than were asked for")
    return _jpeg(whole), way.size


def _scan(canvas: Canvas, path: Path) -> _Scan:
    """The page that a canvas shows of a stored image."""
    with opened(path, path) as image:
        (width, height), suffix = image.size, suffix_for(image)
    whole, wanted = (width, height), (width, height)
    if _note(path).exists():
        whole, wanted = json.loads(_note(path).read_bytes())
    shortfall = f"{width:,} × {height:,} of {whole[0]:,} × {whole[1]:,} pixels"
    if canvas.region or canvas.rotation:
        part = path.with_name(f"{path.name}-{digest(ascii(canvas).encode())}")
        if not part.exists():
            _save(_selected(canvas, path, whole if whole[0] > 1 else (width, height)), part)
        path, suffix = part, ".jpg"
    return _Scan(path, suffix, shortfall if width < NEARLY * wanted[0] else "")


def _selected(canvas: Canvas, path: Path, whole: Size) -> bytes:
    """Selectors are followed here, since not every server can cut and turn its images."""
    left, top, right, bottom = canvas.box(whole)
    with opened(path, path) as image:
        width, height = (page := first_page(image)).size
        page = page.crop((left * width, top * height, right * width, bottom * height))
        if canvas.rotation.startswith("!"):
            page = ImageOps.mirror(page)
        degrees = number_in(canvas.rotation.lstrip("!")) or 0
        return _jpeg(page.rotate(-degrees, Image.Resampling.BICUBIC, True, fillcolor="white"))


def _jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=QUALITY)
    return file.getvalue()


def _note(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def _save(data: bytes, path: Path) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(data)


def _cache() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "copista")
    cache.mkdir(0o700, parents=True, exist_ok=True)
    return cache / "iiif"
