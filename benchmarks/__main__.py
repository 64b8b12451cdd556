"""Measure Copista on the corpora in COPISTA_CORPORA, and print the figures as a Markdown table."""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

GROUPS = (
    "words.accuracy",
    "words.curve",
    "words.confidence",
    "rolling",
    "speed.reading",
    "speed.scans",
    "speed.refit",
    "speed.restart",
    "characters.stream",
    "characters.added",
    "characters.scaled",
    "characters.other_corpora",
    "svm",
    "load.run",
    "load.backlog",
    "layout",
    "rows",
    "pages.given_lines",
    "teaching.curve",
    "teaching.scribes",
    "teaching.strangers",
    "teaching.initials",
    "teaching.mistakes",
    "giving",
    "lines.languages",
    "lines.confidence",
    "lines.misfits",
    "lines.cipher",
    "ppocr.accuracy",
    "ppocr.speed",
    "kernels",
    "pages.scans",
    "pages.editions",
    "pages.workers",
    "trust",
    "desk.keystrokes",
    "desk.queue",
    "desk.search",
    "names",
    "desk.search_time",
    "desk.suspects",
    "export",
    "growth",
    "waiting.labels",
    "waiting.next_lines",
    "waiting.first_page",
    "waiting.teaching",
    "volume.journal",
    "volume.sizes",
    "volume.search",
    "thesis.words",
    "thesis.online",
    "thesis.curve",
    "thesis.graph",
    "thesis_ablation",
    "thesis_pages",
    "som_elman",
)
"""Each is a module's `run(corpora, *options) -> Iterator[Figure]`, or another such function."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choices = f"{', '.join(GROUPS)}, or the part before a dot for all of its own"
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {choices}")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the curves (.svg, .png)")
    parser.add_argument(
        "--multiple",
        type=int,
        choices=range(3, 11),
        default=10,
        help="how many times the usual stream growth teaches (default: 10)",
    )
    arguments = parser.parse_args()
    options = {"growth": [arguments.multiple]}
    options |= dict.fromkeys(("words.curve", "teaching.curve"), (arguments.plot,))
    asked = set(arguments.names or GROUPS)
    groups = [(group, *group.partition(".")[::2]) for group in GROUPS]
    if unknown := asked - {name for group, module, _ in groups for name in (group, module)}:
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {choices}")
    corpora = os.environ.get("COPISTA_CORPORA")
    if not (corpora and Path(corpora).is_dir()):
        parser.error("set COPISTA_CORPORA to the folder that holds the corpora")

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| work | measured | target | |\n| --- | --- | --- | --- |", flush=True)
    missed = False
    for group, module, function in groups:
        if not asked & {group, module}:
            continue
        run = getattr(import_module(f"benchmarks.{module}"), function or "run")
        for figure in run(Path(corpora).resolve(), *options.get(group, [])):
            print(figure, flush=True)
            missed |= figure.met is not None and not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
