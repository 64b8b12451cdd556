"""What the line finder learns from: squares of pages, with the clutter that real scans have.

Lengths are in pixels at the finder's scale. The constants are the shares of crops that get each
change. How strong one is, is drawn for each crop from the range in its function.
"""

import math
from collections import Counter
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from copista.learner.arrays import Bytes, Doubles
from copista.learner.network.finder import STRIDE
from pretraining.items import favour
from pretraining.pages import Page, stored_pages
from pretraining.repositories import table
from pretraining.words import drawn

CROP = 320
"""The side of a crop."""
BASELINE_WIDTH, END_RADIUS = 3, 2.5
"""Of the marks that the finder is to make, in its own coarser pixels."""
FAVOURED = {"cursive": 2.0, "tables": 3.0, "typewriter": 0.5, "glosses": 0.3}
"""What multiplies a source's share, by a word of its script."""
EVENING = 0.4
"""A page's chance falls with the number of pages in its source, to this power."""

FORMS = 0.15
AT_AN_END = 0.65
"""These lie near the end of a line. Most of a page is blank or alike, and ends are hard."""
TURNS = {"level": 0.84, "sideways": 0.1, "steep": 0.06}
SHOW_THROUGH, ONLY_THE_BACK = 0.13, 0.27
"""The second is the share of the first whose own side is blank."""
RULINGS = {"none": 0.73, "underlines": 0.07, "baselines": 0.05, "ruled": 0.06, "squared": 0.09}
ONLY_RULES, MARGIN_RULE = 0.08, 0.3
"""Of the crops with a ruling."""
CARDS = 0.06
"""A ruler or a chart of greys lies on these."""
DEPTHS = {"grey": 0.94, "dithered": 0.03, "thresholded": 0.03}

_MIDDLE = np.full(2, CROP / 2)


class View(NamedTuple):
    """A square of a page."""

    image: Image.Image
    baselines: list[Doubles]
    along: Doubles
    """The unit vector in which the page's rows run."""
    down: Doubles


class Crops:
    def __init__(self, store: Path, forms: list[Page]) -> None:
        self._forms = [form for form in forms if form.baselines]
        repositories, self._pages = zip(*stored_pages(store), strict=True)
        sizes = Counter(repositories)
        favours = {row["repository"]: favour(row, FAVOURED) for row in table("sources.tsv")}
        self._reached = list(accumulate(favours[r] * sizes[r] ** -EVENING for r in repositories))

    def draw(self, rng: Random) -> tuple[Bytes, Bytes]:
        """A grey crop, and its marks (2, CROP / STRIDE, CROP / STRIDE) of baselines and ends."""
        angle = _angle(rng)
        view = _view(self._page(rng), angle, rng)
        if rng.random() < SHOW_THROUGH:
            front = _blank(view, rng) if rng.random() < ONLY_THE_BACK else view
            view = _showing_through(front, _view(self._page(rng), -angle, rng).image, rng)
        ruling = drawn(RULINGS, rng)
        if ruling != "none":
            view = _ruled(_blank(view, rng) if rng.random() < ONLY_RULES else view, ruling, rng)
        marks = _marks(view.baselines)
        if rng.random() < CARDS:
            card = _card(rng)
            x, y = rng.randrange(-60, CROP - 40), rng.randrange(-60, CROP - 40)
            view.image.paste(card, (x, y))
            hidden = np.array([x, y, x + card.width, y + card.height]).clip(0) // STRIDE
            marks[:, hidden[1] : hidden[3], hidden[0] : hidden[2]] = 0
        return np.asarray(_in_depth(view.image, drawn(DEPTHS, rng), rng)), marks

    def _page(self, rng: Random) -> Page:
        if self._forms and rng.random() < FORMS:
            return rng.choice(self._forms)
        return rng.choices(self._pages, cum_weights=self._reached)[0]


def _angle(rng: Random) -> float:
    turns = {"sideways": rng.choice([-1, 1]) * math.pi / 2, "steep": rng.uniform(-0.8, 0.8)}
    return rng.gauss(0, 0.06) + turns.get(drawn(TURNS, rng), 0)


def _view(page: Page, angle: float, rng: Random) -> View:
    """A turned, scaled and slightly stretched square."""
    cos, sin = math.cos(angle), math.sin(angle)
    to_page = np.array([[cos, -sin], [sin, cos]]) * np.exp(rng.gauss(0, 0.26) + _jitter(0.07, rng))
    if rng.random() < AT_AN_END:
        centre = rng.choice(page.baselines)[rng.choice([0, -1])] + _jitter(70, rng)
    else:
        centre = np.array([rng.uniform(0, side) for side in page.image.size])
    corner = centre - to_page @ _MIDDLE
    placement = np.column_stack([to_page, corner]).ravel().tolist()
    image = page.image.transform(
        (CROP, CROP), Image.AFFINE, placement, Image.BILINEAR, fillcolor=rng.randrange(256)
    )
    to_crop = np.linalg.inv(to_page).T
    along, down = to_crop / np.linalg.norm(to_crop, axis=1, keepdims=True)
    return View(image, [(baseline - corner) @ to_crop for baseline in page.baselines], along, down)


def _jitter(deviation: float, rng: Random) -> Doubles:
    return np.array([rng.gauss(0, deviation), rng.gauss(0, deviation)])


def _blank(view: View, rng: Random) -> View:
    return view._replace(image=Image.new("L", (CROP, CROP), rng.randrange(150, 250)), baselines=[])


def _showing_through(front: View, back: Image.Image, rng: Random) -> View:
    blur = ImageFilter.GaussianBlur(rng.uniform(0.6, 1.8))
    behind = np.asarray(back.transpose(Image.FLIP_LEFT_RIGHT).filter(blur))
    ink = 1 - np.minimum(behind / max(np.median(behind[::4, ::4]), 1), 1)
    grey = np.asarray(front.image) * (1 - rng.uniform(0.15, 0.6) * ink)
    return front._replace(image=Image.fromarray(grey.astype(np.uint8)))


def _ruled(view: View, ruling: str, rng: Random) -> View:
    """Rules are drawn at twice the size, which smooths their edges."""
    shade, width = rng.randrange(60, 215), rng.randint(1, 4)
    if ruling == "underlines":
        shade, width, share = rng.randrange(30, 150), width + 1, rng.uniform(0.2, 1.3)
        rules = [
            baseline + view.down * rng.uniform(1, 8) + [_jitter(0.7, rng) for _ in baseline]
            for baseline in view.baselines
            if rng.random() < share
        ]
    elif ruling == "baselines":
        offset = rng.uniform(-2, 4)
        rules = [_rule(view.along, view.down * (depth + offset)) for depth in _row_depths(view)]
    else:
        pitch = math.exp(rng.uniform(2.1, 3.9))
        directions = [(view.along, view.down), (view.down, view.along)]
        rules = [
            _rule(direction, across * distance)
            for direction, across in directions[: 2 if ruling == "squared" else 1]
            for distance in np.arange(rng.uniform(0, pitch) - CROP, CROP, pitch)
        ]
    if rng.random() < MARGIN_RULE:
        rules.append(_rule(view.down, view.along * rng.uniform(-CROP / 2, CROP / 2)))
    paper = Image.new("L", (2 * CROP, 2 * CROP), 255)
    pen = ImageDraw.Draw(paper)
    for points in rules:
        pen.line((2 * points).ravel().tolist(), shade, width)
    return view._replace(image=ImageChops.multiply(view.image, paper.reduce(2)))


def _rule(direction: Doubles, offset: Doubles) -> Doubles:
    """The ends of a line right across a crop, at an offset from its middle."""
    return _MIDDLE + offset + np.outer([-CROP, CROP], direction)


def _row_depths(view: View) -> list[float]:
    """How far below the crop's middle each row of writing lies. Lines side by side are one row."""
    long = [line for line in view.baselines if abs((line[-1] - line[0]) @ view.along) > 60]
    rows: list[float] = []
    for depth in sorted((line.mean(axis=0) - _MIDDLE) @ view.down for line in long):
        if not rows or depth - rows[-1] > 10:
            rows.append(depth)
    return rows


def _card(rng: Random) -> Image.Image:
    """A chart of greys or a ruler, such as photographers lay beside a page."""
    width, height = rng.randrange(200, 500), rng.randrange(25, 90)
    ground, ink = rng.choice([(20, 230), (200, 20), (240, 20)])
    card = Image.new("L", (width, height), ground)
    pen = ImageDraw.Draw(card)
    if rng.random() < 0.5:
        side = rng.randrange(18, 60)
        for x in range(3, width, side):
            pen.rectangle([x, 3, x + side - rng.randint(1, 4), height - 3], rng.randrange(10, 250))
    else:
        font, is_numbered = ImageFont.load_default(height // 4 + 4), rng.random() < 0.5
        for tick, x in enumerate(np.arange(2, width, rng.uniform(3, 9))):
            length = 0.5 if tick % 10 == 0 else 0.35 if tick % 5 == 0 else 0.22
            pen.line([x, 0, x, length * height], ink)
            if is_numbered and tick % 10 == 0:
                pen.text((x - 3, 0.55 * height), str(tick // 10), ink, font)
    return card.rotate(rng.choice([0, 0, 0, 90, 180, 270]), expand=True)


def _in_depth(image: Image.Image, depth: str, rng: Random) -> Image.Image:
    """A one-bit scan is finer than the finder's scale, so it is made larger and then shrunk."""
    if depth == "grey":
        return image
    side = int(CROP * rng.uniform(1, 2.5))
    scan = image.resize((side, side), Image.BILINEAR)
    if depth == "dithered":
        gain = rng.uniform(1, 1.3)
        scan = scan.point(lambda grey: min(255, int(gain * grey))).convert("1").convert("L")
    else:
        ink, paper = np.percentile(np.asarray(image)[::3, ::3], [1, 60])
        threshold = min(ink + (paper - ink) * rng.uniform(0.55, 0.8), paper - 12)
        scan = scan.point(lambda grey: 255 if grey > threshold else 0)
    return scan.resize((CROP, CROP), Image.BOX)


def _marks(baselines: list[Doubles]) -> Bytes:
    images = [Image.new("L", (CROP // STRIDE, CROP // STRIDE)) for _ in range(2)]
    lines, ends = map(ImageDraw.Draw, images)
    for baseline in baselines:
        points = baseline / STRIDE
        lines.line(points.ravel().tolist(), 1, BASELINE_WIDTH)
        for point in points[[0, -1]].tolist():
            ends.circle(point, END_RADIUS, 1)
    return np.stack(images)
