"""Fetching the scans of IIIF manifests into a cache, from which a second run resumes."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

import httpx

from copista.clients.formats.errors import BadFile
from copista.clients.formats.iiif import Canvas, image_addresses, read_manifest
from copista.clients.formats.images import opened, suffix_for
from copista.clients.inputs.files import MAX_SCAN_BYTES, MAX_TEXT_BYTES, File, file_name
from copista.clients.workflows.outputs import digest
from copista.clients.workflows.report import Report, counted

PAUSES = (1.0, 4.0, 15.0)
"""Seconds before each further try, unless the server names its own."""
LONGEST_PAUSE = 300.0
TIMEOUT_SECONDS = 60.0
PASSING = (408, 429, 500, 502, 503, 504)
"""The statuses after which a later try may succeed."""
FAILURES_IN_A_ROW = 3
"""After so many pages, a server that does not answer is left in peace."""


class _Unanswered(BadFile):
    """The server is away or busy."""


def fetch_manifest(given: str, report: Report) -> Path:
    """The folder with a manifest's scans, named by their numbers and labels."""
    headers = {"User-Agent": f"Copista/{version('copista')}"}
    with httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True) as http:
        if "://" not in given:
            data, key = File(Path(given)).read(MAX_TEXT_BYTES), bytes(Path(given).resolve())
        else:
            data, key = _get(http, given, MAX_TEXT_BYTES), os.fsencode(given)
        manifest = read_manifest(data, given)
        cache = _cache() / digest(key)
        folder = cache / (file_name(manifest.label) or "volume")
        folder.mkdir(parents=True, exist_ok=True)
        pages = list(enumerate(manifest.canvases, 1))
        links = _fetch_pages(http, report.progress(pages, "Fetching"), cache, given, report)
    if not links:
        raise BadFile(f"{given}: none of its pages could be fetched")
    # The manifest may have changed, so its folder is laid out anew.
    for stale in folder.iterdir():
        if stale.name not in links or not stale.samefile(links[stale.name]):
            stale.unlink()
    for name, scan in links.items():
        with suppress(FileExistsError):
            (folder / name).hardlink_to(scan)
    report.remark(f"{given}: {len(links):,} of {counted(len(pages), 'scan')} are in {folder}")
    return folder


def _fetch_pages(
    http: httpx.Client, pages: Iterable[tuple[int, Canvas]], cache: Path, given: str, report: Report
) -> dict[str, Path]:
    """By each page's file name, its scan in the cache."""
    links, unanswered = {}, 0
    for number, canvas in pages:
        scan = cache / f".{digest(ascii((canvas.service, canvas.image)).encode())}"
        try:
            if not scan.exists():
                if unanswered == FAILURES_IN_A_ROW:
                    continue
                _fetch_scan(http, canvas, scan)
                unanswered = 0
            with opened(scan, scan) as image:
                links[file_name(f"{number:04} {canvas.label}") + suffix_for(image)] = scan
        except BadFile as problem:
            report.add(f"{given}, page {number}: {problem}")
            if (unanswered := unanswered + isinstance(problem, _Unanswered)) == FAILURES_IN_A_ROW:
                report.add(f"{given}: no more pages are asked for; run this again to resume")
    return links


def _fetch_scan(http: httpx.Client, canvas: Canvas, scan: Path) -> None:
    """A smaller size is taken only if the server refuses a larger, and not if it is busy."""
    addresses, problems = [canvas.image] if canvas.image else [], []

    def keep(problem: BadFile) -> None:
        if isinstance(problem, _Unanswered):
            raise problem
        problems.append(problem)

    try:
        if canvas.service:
            info = _get(http, f"{canvas.service}/info.json", MAX_TEXT_BYTES)
            addresses[:0] = image_addresses(canvas.service, info)
    except BadFile as problem:
        keep(problem)
    for address in dict.fromkeys(addresses):
        try:
            return _save(_get(http, address, MAX_SCAN_BYTES), address, scan)
        except BadFile as problem:
            keep(problem)
    raise problems[0] if problems else BadFile("the manifest gives it no image")


def _save(data: bytes, address: str, scan: Path) -> None:
    """Only a whole image enters the cache, since nothing there is asked for again."""
    with TemporaryDirectory(dir=scan.parent, prefix=".") as scratch:
        with (draft := Path(scratch, "draft")).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with opened(draft, address) as image:
            image.draft(None, (1, 1))
            image.load()
        draft.replace(scan)


def _get(http: httpx.Client, address: str, limit: int) -> bytes:
    """httpx speaks only HTTP, so no address or redirect can name a file on this machine."""
    for pause in (*PAUSES, None):
        try:
            with http.stream("GET", address) as response:
                if response.is_success:
                    return _body(response, limit)
                cause = f"the server answers {response.status_code} {response.reason_phrase}"
                if response.status_code not in PASSING:
                    raise BadFile(f"{address}: {cause}")
                asked = _seconds(response.headers.get("Retry-After", ""))
        except (httpx.UnsupportedProtocol, httpx.InvalidURL, UnicodeError):
            raise BadFile(f"{address}: not an http or https address") from None
        except httpx.RequestError as error:
            cause, asked = f"no whole answer came ({error or type(error).__name__})", 0.0
        if pause is None or asked > LONGEST_PAUSE:
            break
        sleep(max(pause, asked))
    raise _Unanswered(f"{address}: {cause}; run this again later")


def _body(response: httpx.Response, limit: int) -> bytes:
    body, declared = bytearray(), int(response.headers.get("Content-Length", 0))
    for chunk in response.iter_bytes():
        body += chunk
        if max(len(body), declared) > limit:
            raise BadFile(f"{response.url}: larger than the limit of {limit:,} bytes")
    return bytes(body)


def _seconds(retry_after: str) -> float:
    """The header has a number of seconds, or a date."""
    if re.fullmatch(r"[0-9]+", retry_after):
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return 0.0


def _cache() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "copista")
    cache.mkdir(0o700, parents=True, exist_ok=True)
    return cache / "iiif"
