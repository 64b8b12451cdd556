"""`python -m pretraining WORK`: cut the pages, then train each network. It resumes if run again."""

import argparse
from pathlib import Path

import torch

from pretraining import pages, reader

WEIGHTS = Path(__file__).parent.parent / "learner" / "network"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pretraining", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for clones, cut lines and saved runs")
    parser.add_argument("--steps", type=int, default=reader.STEPS)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="where the weights are written")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.set_flush_denormal(True)
    pages.cut_pages(options.work / "clones", options.work / "pages.db")
    reader.train(options.work, options.steps, options.out / "reader.npz")


if __name__ == "__main__":
    main()
