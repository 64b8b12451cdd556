"""What a workflow has to tell, kept for the page."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from copista.clients.workflows.report import Report

Item = TypeVar("Item")
Progress = dict[str, str]
"""How far each task has come, by the id that the page gave it."""


class PageReport(Report):
    """What the command line would print, without the name of the scratch folder `root`."""

    def __init__(self, root: Path, task: str, progress: Progress) -> None:
        self._root, self._task, self._progress = root, task, progress
        self.problems: list[str] = []
        self.remarks: list[str] = []

    def add(self, problem: object) -> None:
        self.problems.append(self.told(problem))

    def remark(self, message: object) -> None:
        self.remarks.append(self.told(message))

    def progress(self, items: Iterable[Item], doing: str) -> Iterator[Item]:
        pages = list(items)
        try:
            for number, page in enumerate(pages, 1):
                self._progress[self._task] = f"{doing} page {number:,} of {len(pages):,}…"
                yield page
        finally:
            self._progress.pop(self._task, None)

    def told(self, message: object) -> str:
        root = self._root.as_posix()
        text = str(message).replace(str(self._root), root)  # On Windows it has two spellings.
        return re.sub(rf"{re.escape(root)}[/\\]", "", text).replace(root, "The drop")
