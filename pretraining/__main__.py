"""`python -m pretraining WORK`: cut the pages, then train a network. It resumes if run again."""

import argparse
from pathlib import Path

import torch

from pretraining import finder, pages, reader
from pretraining.graph import write_graph

WEIGHTS = Path(__file__).parent.parent / "learner" / "network"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pretraining", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for clones, cut lines and saved runs")
    parser.add_argument("--network", choices=("reader", "finder"), default="reader")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--start", type=Path, help="a reader.npz from which to go on")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="where the weights are written")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.set_flush_denormal(True)
    pages.cut_pages(options.work / "clones", options.work / "pages.db")
    if options.network == "finder":
        finder.train(options.work, options.steps or finder.STEPS, options.out / "finder.onnx")
    else:
        write_graph(options.out / "reader.onnx")
        steps = options.steps or reader.STEPS
        reader.train(options.work, steps, options.out / "reader.npz", options.start)


if __name__ == "__main__":
    main()
