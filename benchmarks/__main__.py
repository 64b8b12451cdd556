"""Measure Copista on the corpora in COPISTA_CORPORA, and print the figures as a Markdown table."""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

GROUPS = ("words", "characters", "svm", "load")
"""Each is a module with `run(corpora: Path) -> Iterator[Figure]`."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(GROUPS)}")
    names = parser.parse_args().names or GROUPS
    if unknown := set(names) - set(GROUPS):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(GROUPS)}")
    corpora = os.environ.get("COPISTA_CORPORA")
    if not (corpora and Path(corpora).is_dir()):
        parser.error("set COPISTA_CORPORA to the folder that holds the corpora")

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| work | measured | target | |\n| --- | --- | --- | --- |")
    missed = False
    for name in names:
        for figure in import_module(f"benchmarks.{name}").run(Path(corpora).resolve()):
            print(figure, flush=True)
            missed |= figure.met is not None and not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
