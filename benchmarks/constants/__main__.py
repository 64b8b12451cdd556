"""Fit the constants that depend on the shipped weights, and write them into the source.

It uses the training pages of the corpora in COPISTA_CORPORA, and takes about a quarter of an hour.
Raise `VERSION` in learner/version.py if any value changes.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.constants import confidence, layout, learning
from benchmarks.constants.source import rewrite

FITS = {
    "ranges": learning.ranges,
    "finder": layout.finder_thresholds,
    "upright": layout.upright,
    "passes": learning.passes,
    "nearness": learning.nearness,
    "misfits": learning.misfits,
    "confidence": confidence.run,
}
"""In order, since each may rest on those before."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.constants", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(FITS)}")
    names = parser.parse_args().names or FITS
    if unknown := set(names) - set(FITS):
        parser.error(f"there is no fit called {', '.join(sorted(unknown))}")
    if not (corpora := os.environ.get("COPISTA_CORPORA")):
        parser.error("set COPISTA_CORPORA to the folder that holds the corpora")
    threadpool_limits(1)
    for name in (name for name in FITS if name in names):
        for module, constant, value in FITS[name](Path(corpora)):
            print(f"{module.__name__}.{constant} = {value}", flush=True)
            rewrite(module, constant, value)
            subprocess.run([sys.executable, "-m", "ruff", "format", "-q", module.__file__])


if __name__ == "__main__":
    main()
