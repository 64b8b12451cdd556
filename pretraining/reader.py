"""Training the starting hand, with CTC."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from copista.learner.network.ctc import BLANK
from copista.learner.network.reader import FEATURES, LAYERS, Network, starting_hand
from pretraining.block import Block
from pretraining.descent import DEVICE, Progress, Recipe, descend, low_precision, replacing
from pretraining.distortions import distorted, plain
from pretraining.fine_strips import errors
from pretraining.fonts import load_faces
from pretraining.items import Items
from pretraining.parallel import mapped
from pretraining.rows import Rows, plain_rows, training_rows
from pretraining.synthetic import font_line
from pretraining.tape import Tape
from pretraining.transcripts import ALPHABET
from pretraining.words import Words

RECIPE = Recipe(
    steps=29_600,
    batch=256,
    synthetic=200_000,
    muon_rate=0.008,
    adam_rate=0.002,
    warm_up=200,
    cool_down=0.85,
)
DROPOUT = 0.15
FILTER_LENGTH = 1.4
"""The length that a run brings filters to. Normalisation hides it, but it sets a step's effect."""
COPYING_STEPS, TEMPERATURE = 1_200, 1.5
"""For so many steps the network also copies the shipped reader's frames, softened by so much.
CTC alone is slow to start, since it cannot at first tell which letter is where."""
HELD_OUT_BATCHES = 4


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [1, *(layer.channels for layer in LAYERS)]
        self.blocks = nn.Sequential(*map(Block, inputs, LAYERS))
        self.dropout = nn.Dropout(DROPOUT)
        self.head = nn.Conv2d(FEATURES, len(ALPHABET) + 1, 1)
        for block in self.blocks:
            filters = block.convolution.weight.data.flatten(1)
            filters *= FILTER_LENGTH / filters.norm(dim=1, keepdim=True)

    def forward(self, strips: Tensor) -> Tensor:
        """Strips (n, 1, HEIGHT, columns) to log probabilities (n, frames, classes)."""
        with low_precision():
            logits = self.head(self.dropout(self.blocks(strips)))
        return logits.float()[:, :, 0].mT.log_softmax(2)


def train(work: Path, recipe: Recipe, workers: int) -> Iterator[Progress]:
    """Train on the cut pages, and write `reader.npz` in `work` at each save."""
    words = Words(work)
    written = mapped(partial(font_line, load_faces(work), words), range(recipe.synthetic), workers)
    tape = Tape(work / "pages.db", filter(None, written))
    items, pixels = Items(tape, words), torch.from_numpy(tape.pixels).to(DEVICE)
    wanted = min(HELD_OUT_BATCHES * recipe.batch, len(tape.held_out))
    held_out = plain_rows(Random(0).sample(tape.held_out, wanted))
    teacher = imported(starting_hand()).to(DEVICE, memory_format=torch.channels_last)
    torch.manual_seed(0)
    model = Reader()

    def batch_at(step: int) -> Rows:
        return training_rows(items, tape.pixels, recipe.batch, Random(step))

    def loss_of(rows: Rows, step: int) -> Tensor:
        strips = distorted(pixels, rows)
        logs = model(strips)
        loss = _ctc_loss(logs, rows)
        if step <= COPYING_STEPS:
            loss = loss + _copying_loss(logs, teacher(strips))
        return loss / max(rows.lengths.sum().item(), 1)

    for progress in descend(model, batch_at, loss_of, recipe, work / "reader.pt", workers):
        export(model, work / "reader.npz")
        yield progress._replace(cer=_cer(model, pixels, held_out))


def export(model: Reader, path: Path) -> None:
    """Write half-precision weights, with each normalisation folded into its convolution."""
    folded = [fuse_conv_bn_eval(block.convolution, block.norm) for block in model.eval().blocks]
    arrays = {"alphabet": np.array(["", *ALPHABET])}
    for k, convolution in enumerate([*folded, model.head]):
        arrays[f"weight{k}"] = convolution.weight.detach().half().cpu().contiguous().numpy()
        arrays[f"bias{k}"] = convolution.bias.detach().half().cpu().numpy()
    with replacing(path) as file:
        np.savez(file, **arrays)


def imported(network: Network) -> Reader:
    """One of the product's networks in PyTorch, to be run and not to be trained."""
    model = Reader().eval().requires_grad_(False)
    for block in model.blocks:
        block.norm = nn.Identity()
    convolutions = [*(block.convolution for block in model.blocks), model.head]
    for convolution, *arrays in zip(convolutions, network.weights, network.biases, strict=True):
        convolution.weight, convolution.bias = (
            nn.Parameter(torch.tensor(array).float(), requires_grad=False) for array in arrays
        )
    return model


def _ctc_loss(logs: Tensor, rows: Rows) -> Tensor:
    labels = rows.labels.to(logs.device, non_blocking=True)
    frames, lengths = [logs.shape[1]] * len(logs), rows.lengths.tolist()
    return functional.ctc_loss(
        logs.transpose(0, 1), labels, frames, lengths, BLANK, "sum", zero_infinity=True
    )


def _copying_loss(pupil: Tensor, teacher: Tensor) -> Tensor:
    """The Kullback-Leibler divergence of the pupil's frames from the teacher's."""
    pupil, teacher = ((logs / TEMPERATURE).log_softmax(2) for logs in (pupil, teacher))
    return TEMPERATURE * functional.kl_div(pupil, teacher, reduction="sum", log_target=True)


@torch.no_grad()
def _cer(model: Reader, tape: Tensor, rows: Rows) -> float | None:
    if not len(rows.lengths):
        return None
    best = model.eval()(plain(tape, rows)).argmax(2).tolist()
    labels = [label[:n].tolist() for label, n in zip(rows.labels, rows.lengths, strict=True)]
    return sum(map(errors, best, labels)) / rows.lengths.sum().item()
