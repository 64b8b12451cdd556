"""Training the line finder: a U-Net that marks baselines and their ends."""

import io
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor, nn

from copista.learner.arrays import Floats
from copista.learner.network.finder import STRIDE, channels
from copista.learner.network.reader import Layer
from pretraining.descent import descend
from pretraining.forms import form
from pretraining.pages import table
from pretraining.reader import Block
from pretraining.synthetic import Scribes

STEPS = 3_000
CROP, BATCH = 320, 5
WIDTHS = (16, 32, 48, 80)
"""Channels at strides 2, 4, 8 and 16."""
FAVOURED = {"cursive": 2.0, "tables": 3.0}
"""What multiplies a source's share, by a word of its script."""
FORMS = 0.25
"""The share of crops that come from made-up pages."""
SIDEWAYS = 0.1
"""The share of crops that are turned on their side, as marginal notes are."""


def _block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> Block:
    same = inputs == outputs and stride == 1
    return Block(
        inputs, Layer(outputs, (3, 3), *[(n, n) for n in (stride, dilation, dilation)], same)
    )


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, *_, coarse = WIDTHS
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList([Block(2, Layer(fine, (4, 4), (2, 2), (1, 1)))])
        self.down += [nn.Sequential(_block(a, b, 2), _block(b, b)) for a, b in steps]
        self.bottom = nn.Sequential(*(_block(coarse, coarse, dilation=d) for d in (2, 4, 1)))
        self.narrow = nn.ModuleList(Block(b, Layer(a, (1, 1))) for a, b in steps[:0:-1])
        self.up = nn.ModuleList(_block(a, a) for a, _ in steps[:0:-1])
        self.head = nn.Conv2d(WIDTHS[1], 2 * 4, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        """Pages (n, 2, h, w) to the logits (n, 2, h / 2, w / 2) of a baseline and of an end."""
        levels = [x := down(x) for down in self.down]
        x = self.bottom(x)
        for narrow, up, level in zip(self.narrow, self.up, levels[-2::-1], strict=False):
            x = up(level + nn.functional.interpolate(narrow(x), scale_factor=2.0))
        return nn.functional.pixel_shuffle(self.head(x), 2)


def train(work: Path, steps: int, weights: Path) -> None:
    torch.manual_seed(0)
    model = Finder().to(memory_format=torch.channels_last)

    def losses(done: int) -> Iterator[Tensor]:
        db, scribes = sqlite3.connect(work / "pages.db"), Scribes(work / "fonts")
        crops = _crops(db, scribes, np.random.default_rng(done))
        while True:
            pages, marks = map(np.stack, zip(*(next(crops) for _ in range(BATCH)), strict=True))
            x = torch.from_numpy(pages).contiguous(memory_format=torch.channels_last)
            yield _loss(model(x), torch.from_numpy(marks))

    for step, loss, average in descend(model, losses, steps, work / "finder.pt"):
        print(f"step {step}: loss {loss:.3f}")
        sizes = {2: "height", 3: "width"}
        torch.onnx.export(
            nn.Sequential(average, nn.Sigmoid()).eval(),
            (torch.zeros(1, 2, CROP, CROP),),
            weights,
            input_names=["pixels"],
            dynamic_axes={"pixels": sizes},
            dynamo=False,
        )


def _loss(logits: Tensor, marks: Tensor) -> Tensor:
    """Cross-entropy, and Dice's loss so that the few marked pixels count."""
    chances, axes = logits.sigmoid(), (0, 2, 3)
    dice = (2 * (chances * marks).sum(axes) + 1) / ((chances + marks).sum(axes) + 1)
    return 4 * nn.functional.binary_cross_entropy_with_logits(logits, marks) + 1 - dice.mean()


def _crops(
    db: sqlite3.Connection, scribes: Scribes, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    rows = db.execute("SELECT rowid, repository FROM pages WHERE baselines != '[]'").fetchall()
    sizes = Counter(repository for _, repository in rows)
    favour = {
        source["repository"]: np.prod([f for w, f in FAVOURED.items() if w in source["script"]])
        for source in table("sources.tsv")
    }
    reached = np.cumsum([favour[repository] * sizes[repository] ** -0.4 for _, repository in rows])
    while True:
        if rng.random() < FORMS and (made := form(scribes, rng))[1]:
            yield _crop(*made, rng)
            continue
        key, _ = rows[np.searchsorted(reached, rng.random() * reached[-1])]
        query = "SELECT image, baselines FROM pages WHERE rowid = ?"
        image, baselines = db.execute(query, (key,)).fetchone()
        yield _crop(Image.open(io.BytesIO(image)), list(map(np.array, json.loads(baselines))), rng)


def _crop(
    page: Image.Image, baselines: list[np.ndarray], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A turned, scaled and faded square of a page, and the marks that it should get."""
    angle = rng.normal(0, 0.06) + (rng.random() < SIDEWAYS) * rng.choice([-1, 1]) * np.pi / 2
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = turn * np.exp(rng.normal(0.05, 0.22) + rng.normal(0, 0.06, 2))
    centre = rng.uniform(0, page.size)
    if rng.random() < 0.65:  # Most of a page is blank or alike, and lines' ends are the hard part.
        centre = baselines[rng.integers(len(baselines))][-rng.integers(2)] + rng.normal(0, 70, 2)
    corner = centre - matrix.sum(axis=1) * CROP / 2
    placement = np.column_stack([matrix, corner]).ravel().tolist()
    beyond = int(rng.integers(256))
    grey = page.transform((CROP, CROP), Image.AFFINE, placement, Image.BILINEAR, fillcolor=beyond)
    levels = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.35))
    levels = 255 * (1 - (1 - levels) * rng.uniform(0.45, 1)) * rng.uniform(0.65, 1)
    marks = [Image.new("F", (CROP // STRIDE,) * 2) for _ in range(2)]
    lines, ends = map(ImageDraw.Draw, marks)
    for baseline in baselines:
        points = (baseline - corner) @ np.linalg.inv(matrix).T / STRIDE
        lines.line(points.ravel().tolist(), 1, 3)
        for point in points[[0, -1]].tolist():
            ends.circle(point, 2.5, 1)
    return channels(levels.astype(np.uint8)[np.asarray(grey)]), np.stack(marks)
