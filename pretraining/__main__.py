"""Cut the listed pages, and then train a network. The same command resumes a stopped run."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import torch

from pretraining import finder, reader
from pretraining.descent import DEVICE
from pretraining.pages import cut_pages

NETWORKS = {"reader": reader, "finder": finder}
SIZES = {
    "steps": "the length of the run",
    "batch": "rows or crops in each step",
    "synthetic": "lines in fonts, or made-up forms",
}
"""The options that replace a part of a network's recipe."""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m pretraining", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for sources, saved runs and the weights")
    parser.add_argument("--network", choices=NETWORKS, default="reader")
    for name, meaning in SIZES.items():
        parser.add_argument(f"--{name}", type=_positive, metavar="N", help=meaning)
    cores = os.cpu_count() or 1
    parser.add_argument(
        "--workers", type=int, default=cores - 1, metavar="N", help="processes that prepare data"
    )
    options = parser.parse_args(arguments)
    network = NETWORKS[options.network]
    sizes = {name: getattr(options, name) for name in SIZES if getattr(options, name)}
    recipe = replace(network.RECIPE, **sizes)

    options.work.mkdir(parents=True, exist_ok=True)
    print("Cutting the pages.", flush=True)
    cut_pages(options.work / "clones", options.work / "pages.db", options.workers)
    print(f"Training the {options.network} on the device {DEVICE}.", flush=True)
    for step, loss, cer in network.train(options.work, recipe, options.workers):
        held_out = "" if cer is None else f", held-out CER {cer:.2%}"
        print(f"step {step} of {recipe.steps}: loss {loss:.3f}{held_out}", flush=True)
    print(f"The weights are in {options.work}.")


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # A CPU is many times slower on subnormal numbers.
    torch.backends.cudnn.benchmark = True  # Every batch has the same shape.
    main()
