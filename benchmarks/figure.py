"""What a benchmark reports."""

from dataclasses import dataclass

GIGABYTE = 10**9


@dataclass(frozen=True)
class Figure:
    """One row of the results. `met` is None for a figure that has no target."""

    work: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return f"| {self.work} | {self.measured} | {self.target} | {verdict} |"


def error_rate(work: str, rate: float, at_most: float | None = None) -> Figure:
    if at_most is None:
        return Figure(work, f"{rate:.1%}")
    return Figure(work, f"{rate:.1%}", f"≤ {at_most:.1%}", rate <= at_most)


def memory(work: str, size: int) -> Figure:
    return Figure(work, f"{size / 1e6:.0f} MB", "< 1 GB", size < GIGABYTE)


def ratio(work: str, seconds: float, other: float, at_most: float) -> Figure:
    measured = f"{seconds / other:.2f} × ({seconds:.3g} s and {other:.3g} s)"
    return Figure(work, measured, f"≤ {at_most}", seconds <= at_most * other)
