"""Files that were dropped on the page, on their way to being the daemon's documents."""

import shutil
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from copista.clients.client import Client
from copista.clients.desk.report import PageReport, Progress
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.source import Source
from copista.clients.workflows.add import store
from copista.clients.workflows.outputs import digest
from copista.clients.workflows.teach import Plan, Teacher
from copista.clients.workflows.teach_editions import teach_editions
from copista.clients.workflows.written import Written
from copista.proto import limits
from copista.proto.errors import Refused

FILE_BYTES = limits.SCAN_BYTES
WAITING_BYTES = 8 << 30
WAITING_FILES = 10_000
"""For all files that have arrived and are not yet stored."""


@dataclass(frozen=True)
class _Dropped(Source):
    """Named as the user knows it, and not by the scratch folder."""

    root: Path = Path()

    @property
    def name(self) -> str:
        return str(self.scan).removeprefix(f"{self.root.as_posix()}/")


class Drops:
    """A drop's files arrive one by one, and are then taken together, so XML finds its scan."""

    def __init__(self, scratch: Path, author: str | None, progress: Progress) -> None:
        self._scratch, self._author, self._progress = scratch, author, progress
        self._sizes: dict[Path, int] = {}

    async def receive(self, drop: str, name: str, size: int, chunks: AsyncIterator[bytes]) -> None:
        """`size` is the request's Content-Length, to which the HTTP server holds it."""
        relative = Path(name)
        if relative.anchor or ".." in relative.parts or not relative.name or "\0" in name:
            raise BadFile(f"{name}: not a file's name inside a folder")
        if size > FILE_BYTES:
            raise Refused("too_large", f"{name}: larger than {FILE_BYTES >> 20} MiB; split it")
        if len(self._sizes) >= WAITING_FILES or sum(self._sizes.values()) + size > WAITING_BYTES:
            raise Refused("too_large", f"{name}: too much at once; drop fewer pages at a time")
        path = self._folder(drop) / relative
        self._sizes[path] = size
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                async for chunk in chunks:
                    file.write(chunk)
        except OSError as error:
            raise BadFile(f"{name}: {error.strerror}") from None

    def take(self, client: Client, drop: str) -> dict[str, Any]:
        """Store a drop's pages, and teach the text that came with them."""
        root = self._folder(drop)
        try:
            return _take(client, root, self._author, PageReport(root, drop, self._progress))
        finally:
            shutil.rmtree(root, ignore_errors=True)
            for path in [path for path in list(self._sizes) if path.is_relative_to(root)]:
                del self._sizes[path]

    def _folder(self, drop: str) -> Path:
        return self._scratch / digest(drop.encode())


def _take(client: Client, root: Path, author: str | None, report: PageReport) -> dict[str, Any]:
    plan, written = Plan(), Written(lambda: client)
    teacher, documents, taught = Teacher(client, author, report), [], 0
    # There is no folder if every file was refused as it came.
    pages = report.sift(find_pages(filter(Path.exists, [root]), remark=report.remark))
    for found in report.progress(pages, "Taking in"):
        source = written.recorded(_Dropped(**vars(found), root=root))
        try:
            documents.append(store(client, source, page := source.page()).document)
            if source.txt or (page and any(line.text for line in page.lines)):
                plan.add(source)
        except BadFile as problem:
            report.add(problem)
    for source_and_page in report.progress(plan.pages, "Teaching"):
        try:
            sent = teacher.teach(list(teacher.page_lessons(*source_and_page)))
            taught += sum(bool(receipt.changed) for _, receipt in sent)
        except BadFile as problem:
            report.add(problem)
    if plan.editions:
        client.wait()
        teach_editions(teacher, plan.editions)
    skipped = defaultdict(list)
    for place, reason in plan.skips:
        skipped[reason.partition(";")[0]].append(report.told(place))  # Its advice names options.
    return {
        "documents": documents,
        "taught": taught + len(teacher.learned),
        "problems": report.problems,
        "remarks": report.remarks,
        "skipped": skipped,
    }
