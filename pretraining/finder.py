"""Training the line finder: a U-Net that marks baselines and their ends."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from copista.learner.network.finder import PAPER_WINDOW, STRIDE
from copista.learner.network.reader import Layer
from pretraining.block import Block
from pretraining.crops import CROP, Crops
from pretraining.descent import DEVICE, Progress, Recipe, descend, low_precision, replacing
from pretraining.dice import Dice
from pretraining.fonts import load_faces
from pretraining.forms import form
from pretraining.parallel import mapped
from pretraining.words import Words

RECIPE = Recipe(
    steps=31_400,
    batch=64,
    synthetic=10_000,
    muon_rate=0.01,
    adam_rate=0.003,
    warm_up=100,
    cool_down=0.8,
)
WIDTHS = (16, 32, 48, 80)
"""Channels at strides 2, 4, 8 and 16."""
DILATIONS = (2, 4, 1)
"""Of the layers at the coarsest stride."""
CROSS_ENTROPY = 4
"""Its weight in the loss, beside Dice's."""
SHADOWED, BLURRED, GRAINY = 0.2, 0.2, 0.6
"""Shares of crops."""


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, *_, coarse = WIDTHS
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList([Block(2, Layer(fine, (4, 4), (2, 2), (1, 1)))])
        self.down += [nn.Sequential(_halving(a, b), _residual(b)) for a, b in steps]
        self.bottom = nn.Sequential(*(_residual(coarse, dilation) for dilation in DILATIONS))
        self.narrow = nn.ModuleList(Block(b, Layer(a, (1, 1))) for a, b in steps[:0:-1])
        self.up = nn.ModuleList(_residual(a) for a, _ in steps[:0:-1])
        self.head = nn.Conv2d(WIDTHS[1], 2 * STRIDE**2, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        """Pages (n, 2, h, w) to the logits (n, 2, h / 2, w / 2) of a baseline and of an end."""
        levels = []
        for down in self.down:
            x = down(x)
            levels.append(x)
        x = self.bottom(levels.pop())
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = up(levels.pop() + functional.interpolate(narrow(x), scale_factor=2.0))
        return functional.pixel_shuffle(self.head(x), STRIDE)


def train(work: Path, recipe: Recipe, workers: int) -> Iterator[Progress]:
    """Train on the cut pages, and write `finder.onnx` in `work` at each save."""
    forms = mapped(partial(form, load_faces(work), Words(work)), range(recipe.synthetic), workers)
    crops = Crops(work / "pages.db", list(forms))
    torch.manual_seed(0)
    model = Finder()

    def batch_at(step: int) -> list[Tensor]:
        rng = Random(step)
        pairs = [crops.draw(rng) for _ in range(recipe.batch)]
        return [torch.from_numpy(np.stack(arrays)) for arrays in zip(*pairs, strict=True)]

    def loss_of(batch: list[Tensor], _step: int) -> Tensor:
        grey, marks = (tensor.to(DEVICE, non_blocking=True) for tensor in batch)
        pages = channels(relit(grey[:, None])).contiguous(memory_format=torch.channels_last)
        with low_precision():
            logits = model(pages)
        return _loss(logits.float(), marks.float())

    for progress in descend(model, batch_at, loss_of, recipe, work / "finder.pt", workers):
        export(model, work / "finder.onnx")
        yield progress


def relit(grey: Tensor) -> Tensor:
    """Crops (n, 1, CROP, CROP), from 0 to 255, as they would be in another light."""
    dice = Dice(len(grey), (CROP, CROP), grey.device)
    light = (grey / 255) ** dice.normal(0.3).exp()
    contrast, brightness = dice.uniform(0.45, 1.15).clamp(max=1), dice.uniform(0.65, 1.05)
    light = brightness * (1 - contrast * (1 - light))
    shadow = torch.sigmoid(dice.uniform(2, 30) * dice.field(3, CROP // 2))
    light = light * (1 - dice.chosen(SHADOWED) * dice.uniform(0, 0.5) * shadow)
    blurred = functional.avg_pool2d(light, 3, 1, 1, count_include_pad=False)
    light = light.lerp(blurred, dice.chosen(BLURRED) * dice.uniform())
    grain = dice.chosen(GRAINY) * 0.025 * dice.uniform() ** 2 * torch.randn_like(light)
    return (255 * (light + grain).clamp(0, 1)).round()


def channels(grey: Tensor) -> Tensor:
    """The product's `finder.channels`, for a whole batch (n, 1, h, w) on the device."""

    def dilated(x: Tensor) -> Tensor:
        tall = functional.max_pool2d(x, (PAPER_WINDOW, 1), 1)
        return functional.max_pool2d(tall, (1, PAPER_WINDOW), 1)

    paper = -dilated(-dilated(functional.pad(grey, [PAPER_WINDOW - 1] * 4)))
    darkness = (255 * (paper - grey) / paper.clamp(min=64)).floor()
    return torch.cat([2 * (darkness / 255).sqrt(), grey / 255], 1)


def export(model: Finder, path: Path) -> None:
    """Write a graph that takes a page of any size, and gives chances."""
    copy = deepcopy(model).to("cpu", memory_format=torch.contiguous_format)
    with replacing(path) as file:
        torch.onnx.export(
            nn.Sequential(copy, nn.Sigmoid()).eval(),
            (torch.zeros(1, 2, CROP, CROP),),
            file,
            input_names=["pixels"],
            dynamic_axes={"pixels": {2: "height", 3: "width"}},
            dynamo=False,
        )


def _halving(inputs: int, outputs: int) -> Block:
    return Block(inputs, Layer(outputs, (3, 3), (2, 2), (1, 1)))


def _residual(width: int, dilation: int = 1) -> Block:
    reach = dilation, dilation
    return Block(width, Layer(width, (3, 3), padding=reach, dilation=reach, residual=True))


def _loss(logits: Tensor, marks: Tensor) -> Tensor:
    """Cross-entropy, and Dice's loss so that the few marked pixels count."""
    chances, axes = logits.sigmoid(), (0, 2, 3)
    overlap = (2 * (chances * marks).sum(axes) + 1) / ((chances + marks).sum(axes) + 1)
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, marks)
    return CROSS_ENTROPY * cross_entropy + 1 - overlap.mean()
