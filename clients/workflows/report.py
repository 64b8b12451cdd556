"""How a workflow tells its user of its work."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TypeVar

from copista.clients.formats.errors import BadFile
from copista.learner.language.codes import NONE, SHIPPED

Item = TypeVar("Item")


class Report(ABC):
    """A file that fails is named, and the rest go on."""

    @abstractmethod
    def add(self, problem: object) -> None:
        """Tell of a failure."""

    @abstractmethod
    def remark(self, message: object) -> None:
        """Tell of something that fails no file."""

    def progress(self, items: Iterable[Item], doing: str) -> Iterable[Item]:
        """The items, which are about to be worked through."""
        return items

    def sift(self, items: Iterable[Item | BadFile]) -> list[Item]:
        """The items that are not failures."""
        good = []
        for item in items:
            if isinstance(item, BadFile):
                self.add(item)
            else:
                good.append(item)
        return good


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def language_name(code: str | None) -> str:
    """What to call the language in which a page was read."""
    return {**SHIPPED, NONE: "no language"}.get(code or NONE) or f"the language {code}"
