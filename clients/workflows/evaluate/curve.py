"""Error rates against the number of labels learned."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


class Point(NamedTuple):
    labels: int
    wer: float
    cer: float


def plot_curve(curve: Sequence[Point], file: Path, title: str = "Learning curve") -> None:
    """Draw it in the format of the file's suffix. It needs the extra `plots`."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(6.4, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    labels, wers, cers = zip(*curve, strict=True)
    for rates, name, marker in ((wers, "words (WER)", "o"), (cers, "characters (CER)", "s")):
        axes.plot(labels, rates, marker=marker, label=name, clip_on=False)
    axes.set(title=title, xlabel="labels learned (log scale)", ylabel="error rate", xscale="log")
    axes.set_xticks(labels, [f"{count:,}" for count in labels])
    axes.minorticks_off()
    axes.set_ylim(0, 1.1 * max(*wers, *cers, 0.01))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(file)
