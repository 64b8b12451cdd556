"""Training the starting hand, with CTC."""

from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from pathlib import Path

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from copista.learner.network.reader import FEATURES, LAYERS, Layer
from copista.learner.network.strip import FRAME
from pretraining.descent import descend
from pretraining.lines import ROW_WIDTH, Example, Lines
from pretraining.transcripts import ALPHABET, classes

STEPS = 6_400
BATCH = 6
"""Rows, of about a hundred characters each."""
FILTER = 1.4
"""The length that a run brings filters to. Normalisation hides it, but it sets a step's effect."""
EASY_STEPS = 200
"""The first steps take single words in fonts, since in a long line CTC cannot at first tell which
letter is where."""


class Block(nn.Module):
    def __init__(self, inputs: int, layer: Layer) -> None:
        super().__init__()
        *shape, self.residual = layer
        self.convolution = nn.Conv2d(inputs, *shape, bias=False)
        self.norm = nn.BatchNorm2d(layer.channels)
        nn.init.constant_(self.norm.weight, 0.5 if self.residual else 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(self.convolution(x)).relu_()
        return x + y if self.residual else y


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [1, *(layer.channels for layer in LAYERS)]
        self.blocks = nn.Sequential(*map(Block, inputs, LAYERS))
        self.dropout = nn.Dropout(0.05)
        self.head = nn.Conv2d(FEATURES, len(ALPHABET) + 1, 1)

    def forward(self, strips: Tensor) -> Tensor:
        """Strips (n, 1, HEIGHT, columns) to log probabilities (frames, n, classes)."""
        return self.head(self.dropout(self.blocks(strips)))[:, :, 0].permute(2, 0, 1).log_softmax(2)


def train(work: Path, steps: int, weights: Path, start: Path | None = None) -> None:
    """Train from nothing, or go on from the weights at `start`."""
    lines = Lines(work / "pages.db", work / "fonts")
    held_out = lines.held_out(120)
    torch.manual_seed(0)
    model = Reader().to(memory_format=torch.channels_last)
    if start:
        rows = lines.rows(np.random.default_rng(0), easy=False)
        _import(model, start, _batch(list(islice(rows, 4 * BATCH))))

    def losses(done: int) -> Iterator[Tensor]:
        rng = np.random.default_rng(done)
        rows = lines.rows(rng, easy=True)
        for _ in range(done, 0 if start else EASY_STEPS):
            yield _loss(model, list(islice(rows, BATCH // 2)))
        rows = lines.rows(rng, easy=False)
        while True:
            yield _loss(model, list(islice(rows, BATCH)))

    for step, loss, average in descend(model, losses, steps, work / "reader.pt"):
        print(f"step {step}: loss {loss:.3f}, held-out CER {_cer(average, held_out):.2%}")
        _export(average, weights)


def _batch(rows: list[list[Example]]) -> Tensor:
    strips = [np.hstack([pixels for pixels, _ in row]) for row in rows]
    padded = [np.pad(row, ((0, 0), (0, ROW_WIDTH - row.shape[1]))) for row in strips]
    return torch.from_numpy(np.stack(padded)[:, None])


def _loss(model: Reader, rows: list[list[Example]]) -> Tensor:
    """Each strip is scored on its own frames, and on the space that joins it to the next."""
    spans, texts = [], []
    for r, row in enumerate(rows):
        joins = np.cumsum([pixels.shape[1] for pixels, _ in row[:-1]], dtype=int) // FRAME + 1
        spans += pairwise(np.array([0, *joins, ROW_WIDTH // FRAME]) + r * ROW_WIDTH // FRAME)
        texts += [f"{text} " for _, text in row[:-1]] + [row[-1][1]]
    logs = model(_batch(rows)).transpose(0, 1).flatten(0, 1)
    frames = [last - first for first, last in spans]
    places = np.add.outer(np.arange(max(frames)), [first for first, _ in spans])
    logs = logs.index_select(0, torch.from_numpy(places.clip(max=len(logs) - 1).ravel()))
    targets, lengths = torch.tensor(classes("".join(texts))), list(map(len, texts))
    logs = logs.unflatten(0, places.shape)
    total = nn.functional.ctc_loss(logs, targets, frames, lengths, 0, "sum", zero_infinity=True)
    return total / sum(lengths)


@torch.no_grad()
def _cer(model: nn.Module, examples: list[Example]) -> float:
    errors = 0
    for pixels, text in examples:
        best = model(torch.from_numpy(pixels)[None, None]).argmax(2).ravel().tolist()
        errors += Levenshtein.distance([c for c, _ in groupby(best) if c], classes(text))
    return errors / sum(len(text) for _, text in examples)


@torch.no_grad()
def _import(model: Reader, path: Path, x: Tensor) -> None:
    """Undo `_export`, with each normalisation fitted to the batch `x`."""
    arrays = {name: array for name, array in np.load(path).items() if name != "alphabet"}
    saved = {name: torch.from_numpy(array).float() for name, array in arrays.items()}
    for k, block in enumerate(model.eval().blocks):
        lengths, norm = saved[f"weight{k}"].flatten(1).norm(dim=1) / FILTER + 1e-9, block.norm
        block.convolution.weight[:] = saved[f"weight{k}"] / lengths[:, None, None, None]
        norm.running_var[:], norm.running_mean[:] = torch.var_mean(block.convolution(x), (0, 2, 3))
        norm.weight[:] = lengths * (norm.running_var + norm.eps).sqrt()
        norm.bias[:] = lengths * norm.running_mean + saved[f"bias{k}"]
        x = block(x)
    model.head.weight[:], model.head.bias[:] = (
        saved[f"{n}{len(LAYERS)}"] for n in ("weight", "bias")
    )
    model.train()


def _export(model: Reader, path: Path) -> None:
    """Write half-precision weights, with each normalisation folded into its convolution."""
    folded = [fuse_conv_bn_eval(block.convolution, block.norm) for block in model.blocks]
    arrays = {"alphabet": np.array(["", *ALPHABET])}
    for k, convolution in enumerate([*folded, model.head]):
        arrays[f"weight{k}"] = convolution.weight.detach().half().contiguous().numpy()
        arrays[f"bias{k}"] = convolution.bias.detach().half().numpy()
    np.savez(path.with_suffix(".part.npz"), **arrays)
    path.with_suffix(".part.npz").replace(path)
