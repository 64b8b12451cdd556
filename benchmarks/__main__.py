"""Measure Copista on the corpora in COPISTA_CORPORA, and print the figures as a Markdown table."""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

GROUPS = (
    "words",
    "characters",
    "svm",
    "load",
    "layout",
    "pages.washington",
    "pages.editions",
    "pages.workers",
    "pages.zifar",
    "pages.dialogos",
)
"""Each is a module's `run(corpora: Path) -> Iterator[Figure]`, or such a function of a module."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choices = f"{', '.join(GROUPS)}, or pages for all of its own"
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {choices}")
    asked = set(parser.parse_args().names or GROUPS)
    groups = [(group, *group.partition(".")[::2]) for group in GROUPS]
    if unknown := asked - {name for group, module, _ in groups for name in (group, module)}:
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {choices}")
    corpora = os.environ.get("COPISTA_CORPORA")
    if not (corpora and Path(corpora).is_dir()):
        parser.error("set COPISTA_CORPORA to the folder that holds the corpora")

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| work | measured | target | |\n| --- | --- | --- | --- |")
    missed = False
    for group, module, function in groups:
        if not asked & {group, module}:
            continue
        run = getattr(import_module(f"benchmarks.{module}"), function or "run")
        for figure in run(Path(corpora).resolve()):
            print(figure, flush=True)
            missed |= figure.met is not None and not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
