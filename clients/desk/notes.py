"""What a workflow has to tell, kept for the page."""

from pathlib import Path

from copista.clients.workflows.report import Report


class Notes(Report):
    """What the command line would print, without the name of the scratch folder `root`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.problems: list[str] = []
        self.remarks: list[str] = []

    def add(self, problem: object) -> None:
        self.problems.append(self.told(problem))

    def remark(self, message: object) -> None:
        self.remarks.append(self.told(message))

    def told(self, message: object) -> str:
        return str(message).replace(f"{self._root}/", "").replace(str(self._root), "The drop")
