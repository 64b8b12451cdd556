"""`python -m pretraining.styles WORK`: fit the measure by which scribes are told apart.

A linear discriminant projects an image's traits to a few numbers. Their variances, and the odds
that they give, are then measured on scribes whom the projection has not seen.
"""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import linalg, ndimage, optimize, special

from copista.learner.arrays import Bytes, Doubles
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import thickness
from copista.learner.layout import page as layout
from copista.learner.layout.cropping import crop_lines
from copista.learner.network import strip
from copista.learner.network.penmanship import BUILD_TRAITS, Traits, traits_of
from copista.learner.network.reader import starting_hand
from copista.learner.style import MEASURE, Measure, Style, log_ratios
from pretraining.pages import UNREADABLE, Listed, listed_pages
from pretraining.tape import HELD_OUT

SOURCES = (
    "Arch-W/iForal-Dataset",
    "FoNDUE-HTR/FONDUE-FR-MSS-18",
    "HTR-United/CREMMA-AN-TestamentsDePoilus",
    "HTR-United/CREMMA-MSS-17",
    "HTR-United/CREMMA-MSS-19",
    "HTR-United/CREMMA-MSS-20",
    "HTRogene/spanish",
    "HTRomance-Project/medieval-french",
    "HTRomance-Project/medieval-latin",
    "HTRomance-Project/modern-roman-languages",
    "PSL-Chartes-HTR-Students/HN2021-Memorials_Jane_Lathrop_Stanford",
    "banq-dcn/Copiste-d-un-jour",
)
"""Sources with many scribes. Most are cursive, as most of what Copista is given is."""
MOST_GROUPS, MOST_PAGES, MOST_LINES = 50, 4, 10
"""Of a source, of a group, and of a page."""
CUT_LINES = 4
"""Lines of a page that are also cut into word images."""
SHORTEST_LINE = 12
"""Characters. Shorter lines are often page numbers and stamps, which someone else added."""
SPACE = 1
"""The reader's class for it."""
FEWEST_LINES = 4
"""A page with fewer is left out."""
PEN, FADING, PATCHINESS, GRAIN = (-0.7, 0.5), (0, 0.5), (0, 0.3), (0, 0.04)
"""The ranges from which another ink is drawn: the share of a stroke's edge that is added or taken
away, the share of its darkness that is lost, and the deviations of its patches and of the paper."""

NUMBERS = 48
"""Of a style."""
FOLDS = 4
NOISE_FRAMES = 100
"""The projection is made for samples of this much writing, which is about one line."""
WORD_SHIFT, INK_SHIFT = 0.3, 1.0
"""How much the projection avoids what differs between a page's lines and its words, and between
them and their copies in another ink."""
INK_CHANGES = 0.2
"""The share of a scribe's pages that are taken to be in another ink."""
RIDGE, RIDGE_FLOOR, BUILD_RIDGE = 0.4, 0.3, 0.008
"""A stroke trait's variance grows by RIDGE × (itself + RIDGE_FLOOR × the mean variance), so that
the projection does not fit chance. The few traits of the build need only BUILD_RIDGE × theirs."""
TRIALS = 3
"""Words, and lines, of each page on which the odds are calibrated."""


class Page(NamedTuple):
    lines: list[Traits]
    words: list[Traits]
    copies: list[Traits]
    """Its lines in another ink."""


Scribe = list[Page]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m pretraining.styles", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the sources and the result")
    work = parser.parse_args(arguments).work
    scribes = [scribe_of(map(inks_of, group)) for group in groups_of(work / "clones")]
    save(fitted([scribe for scribe in scribes if scribe]), work / MEASURE.name)
    print(f"The measure is in {work / MEASURE.name}.")


def save(measure: Measure, file: Path) -> None:
    np.savez(file, **{name: array.astype(np.float32) for name, array in measure._asdict().items()})


def groups_of(clones: Path) -> Iterator[list[Listed]]:
    """The first pages of each source's longest groups. Later ones may be another scribe's."""
    sources: dict[str, dict[str, list[Listed]]] = defaultdict(lambda: defaultdict(list))
    for page in listed_pages(clones, SOURCES):
        if zlib.crc32(page.row["group"].encode()) % HELD_OUT:
            sources[page.row["repository"]][page.row["group"]].append(page)
    for groups in sources.values():
        for pages in sorted(groups.values(), key=len, reverse=True)[:MOST_GROUPS]:
            yield pages[:MOST_PAGES]


def inks_of(page: Listed) -> tuple[list[Ink], list[Ink]]:
    """Some lines from the middle of a page, and the words of a few of them."""
    try:
        scan, lines_on = page.opened()
        lines = [line for line in lines_on(scan) if len(line.text) >= SHORTEST_LINE]
    except UNREADABLE as error:
        print(f"{page.name} is left out: {error}")
        return [], []
    first = max(0, len(lines) - MOST_LINES) // 2
    places = [layout.Line(line.polygon, line.baseline) for line in lines[first:][:MOST_LINES]]
    greys = [crop.grey for crop in crop_lines(np.asarray(scan), places) if crop]
    inked = [(grey, ink) for grey in greys if (ink := strip.ink_of(grey))]
    words = [strip.ink_of(word) for grey, ink in inked[:CUT_LINES] for word in _words(grey, ink)]
    return [ink for _, ink in inked], [word for word in words if word]


def scribe_of(inks: Iterable[tuple[list[Ink], list[Ink]]]) -> Scribe:
    return [
        Page(*(list(map(traits_of, images)) for images in (lines, words, reinked(lines))))
        for lines, words in inks
        if len(lines) >= FEWEST_LINES and words
    ]


def reinked(lines: list[Ink]) -> list[Ink]:
    """A page's lines as another pen and a fainter ink would have left them."""
    rng = np.random.default_rng(zlib.crc32(lines[0].pixels.tobytes()))
    pen, fading, patchiness, grain = rng.uniform(*np.transpose([PEN, FADING, PATCHINESS, GRAIN]))
    width = np.median([thickness(ink.pixels) for ink in lines])
    change = ndimage.maximum_filter if pen > 0 else ndimage.minimum_filter
    copies = []
    for ink in lines:
        levels = ink.pixels / 255
        levels += abs(pen) * (change(levels, 2 * max(round(width / 4), 1) + 1) - levels)
        patches = ndimage.gaussian_filter(rng.normal(size=levels.shape), width / 2)
        levels *= np.exp(patchiness * patches / patches.std())
        levels *= (1 - fading) / np.quantile(levels[ink.pixels >= ink.pixels.max() / 2], 0.8)
        levels += rng.normal(0, grain, levels.shape)
        copies.append(replace(ink, pixels=(255 * levels.clip(0, 1)).astype(np.uint8)))
    return copies


def fitted(scribes: list[Scribe]) -> Measure:
    """The k-th number of a style varies alike in every fold, so the folds' variances are pooled."""
    folds = []
    for fold in range(FOLDS):
        seen = [scribe for k, scribe in enumerate(scribes) if k % FOLDS != fold]
        centre, projection = _discriminant(seen)
        folds.append([_projected(scribe, centre, projection) for scribe in scribes[fold::FOLDS]])
    variances = _variances([scribe for fold in folds for scribe in fold])
    return Measure(*_discriminant(scribes), variances, _calibration(folds, variances))


def _words(grey: Bytes, ink: Ink) -> Iterator[Bytes]:
    """A line's image, cut along its slant wherever the reader sees a space."""
    line = strip.strip_of(ink, strip.measures_of(ink).build)
    spaces = np.flatnonzero(starting_hand().run(line.pixels).logs.argmax(axis=1) == SPACE)
    for first, last in pairwise([0, *(spaces + 0.5), line.frames]):
        if last - first > 2:
            mask = Image.new("1", grey.shape[::-1])
            ImageDraw.Draw(mask).polygon(line.outline(first, last), fill=1)
            if box := mask.getbbox():
                word = np.where(mask, grey, np.uint8(np.median(grey)))
                yield word[:, box[0] : box[2]]


def _mean(images: Sequence[Traits]) -> Traits:
    frames = np.array([image.frames for image in images])
    return Traits(frames @ [image.values for image in images] / frames.sum(), frames.sum())


def _deviations(scribes: list[Scribe]) -> list[Doubles]:
    """Four sets of rows. Their mean squares are the variances of a frame's noise, of a page's mean,
    of the shift from a page's lines to its words, and of the shift to their copies."""
    noises, pages, to_words, to_copies = [], [], [], []
    for scribe in scribes:
        means = np.array([_mean(page.lines).values for page in scribe])
        for (lines, words, copies), mean in zip(scribe, means, strict=True):
            noises += [(image.values - mean) * np.sqrt(image.frames) for image in lines + words]
            to_words.append(_mean(words).values - mean)
            to_copies.append(_mean(copies).values - mean)
        if len(scribe) > 1:
            pages += list((means - means.mean(axis=0)) * np.sqrt(len(scribe) / (len(scribe) - 1)))
    return [np.array(rows) for rows in (noises, pages, to_words, to_copies)]


def _discriminant(scribes: list[Scribe]) -> tuple[Doubles, Doubles]:
    """The centre, and the directions in which scribes differ most for how much each one varies."""
    noise, page, word, ink = (rows.T @ rows / len(rows) for rows in _deviations(scribes))
    within = page + WORD_SHIFT * word + noise / NOISE_FRAMES
    build, strokes = np.split(np.diag(within), [BUILD_TRAITS])
    ridge = np.append(BUILD_RIDGE * build, RIDGE * (strokes + RIDGE_FLOOR * strokes.mean()))
    means = np.array([_mean([_mean(page.lines) for page in scribe]).values for scribe in scribes])
    _, directions = linalg.eigh(np.cov(means.T), within + INK_SHIFT * ink + np.diag(ridge))
    return means.mean(axis=0), directions[:, ::-1][:, :NUMBERS]


def _projected(scribe: Scribe, centre: Doubles, projection: Doubles) -> Scribe:
    def project(images: list[Traits]) -> list[Traits]:
        return [Traits((values - centre) @ projection, frames) for values, frames in images]

    return [Page(*map(project, page)) for page in scribe]


def _variances(scribes: list[Scribe]) -> Doubles:
    """`Measure.variances`. Each level is what is left once the levels below it are taken out."""
    noise, page, _, ink = (np.square(rows).mean(axis=0) for rows in _deviations(scribes))
    firsts = [_mean(scribe[0].lines) for scribe in scribes]
    total = np.mean([first.values**2 for first in firsts], axis=0)
    sampling = noise * np.mean([1 / first.frames for first in firsts])
    return np.maximum([total - page, page - sampling + INK_CHANGES * ink, noise], 0)


def _calibration(folds: list[list[Scribe]], variances: Doubles) -> Doubles:
    """Logistic regression of words, lines and pages against each scribe's first line and page."""
    same, different = [], []
    for fold in folds:
        firsts = [[_style(scribe[0].lines[:1]), _style(scribe[0].lines)] for scribe in fold]
        taught = [style for pair in firsts for style in pair]
        for k, scribe in enumerate(fold):
            for lines, words, _ in scribe[1:]:
                for images in (lines, *([image] for image in lines[:TRIALS] + words[:TRIALS])):
                    ratios = log_ratios(_style(images), taught, variances).reshape(len(fold), -1)
                    same.append(ratios[k])
                    different.append(np.delete(ratios, k, axis=0))
    same, different = np.concatenate(same), np.concatenate(different)

    def loss(calibration: Doubles) -> float:
        right, wrong = np.polyval(calibration, same), np.polyval(calibration, different)
        return -special.log_expit(right).mean() - special.log_expit(-wrong).mean()

    return optimize.minimize(loss, [1.0, 0.0]).x


def _style(images: list[Traits]) -> Style:
    values, frames = _mean(images)
    return Style(tuple(values), frames)


if __name__ == "__main__":
    main()
