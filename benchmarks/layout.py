"""How many of a page's lines are found on its bare scan, and how well the found ones read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from rapidfuzz.distance import Levenshtein
from scipy.spatial import KDTree
from skimage.filters import threshold_otsu

from benchmarks.figure import Figure
from benchmarks.pages import CORPORA
from copista import Hand
from copista.clients.inputs.finding import find_pages
from copista.learner.arrays import Array, Bytes
from copista.learner.imaging.decoding import decode
from copista.learner.imaging.ink import darkness
from copista.learner.layout.cropping import crop_lines
from copista.learner.layout.finding import find_layout
from copista.learner.layout.page import Line
from copista.learner.text import normalise

BY_BASELINES = {"Photographs": (133, 170), "Registers": (410, 580), "Name index": (185, 215)}
"""The true lines that must be found, and the most in all. Other corpora match by their ink."""
SHARED = 0.6
"""Two lines match when more than this share of the ink that either holds lies in both."""
ALONG = 0.75
"""Or when this share of each baseline lies within half a pitch of the other."""


def run(corpora: Path) -> Iterator[Figure]:
    for name, folder in (CORPORA | {"Registers": "registers", "Name index": "name-index"}).items():
        counts = Counter[str]()
        for source in find_pages([corpora / folder / "test"]):
            blocks = [b for b in source.page().blocks if b.kind == "body" or name in BY_BASELINES]
            truth = {Line(x.polygon, x.baseline): x.text for block in blocks for x in block.lines}
            counts.update(measure(decode(source.image()), truth, name in BY_BASELINES))
        yield from _figures(name, counts)


def measure(grey: Bytes, truth: dict[Line, str], by_baselines: bool) -> dict[str, int]:
    found, true = [line for block in find_layout(grey) for line in block.lines], list(truth)
    shares = _shares_along(true, found) if by_baselines else _shares_of_ink(grey, true, found)
    if bare := [k for k, line in enumerate(true) if not (line.polygon or by_baselines)]:
        shares[0, bare] = _shares_along(true, found).min(axis=0)[bare] > ALONG
    pairs = _paired(shares.min(axis=0) > (ALONG if by_baselines else SHARED))
    counts = {"true": len(true), "found": len(found), "matched": len(pairs)}
    counts["joining"] = int(((shares[0] > ALONG).sum(axis=0) > 1).sum())
    written = [pair for pair in pairs if truth[true[pair[0]]].strip()]
    texts, hand = [normalise(truth[true[k]]) for k, _ in written], Hand()
    for side, (key, lines) in enumerate({"given errors": true, "found errors": found}.items()):
        crops = crop_lines(grey, lines)
        page = hand.survey(crop.grey for crop in crops if crop)
        chosen = (crops[pair[side]] for pair in written)
        read = (hand.read(crop.grey, "line", page=page).text if crop else "" for crop in chosen)
        counts[key] = sum(map(Levenshtein.distance, texts, read))
    return counts | {"characters": sum(map(len, texts))}


def matched_by_baselines(true: Sequence[Line], found: Sequence[Line]) -> int:
    return len(_paired(_shares_along(true, found).min(axis=0) > ALONG))


def _figures(name: str, counts: Counter[str]) -> Iterator[Figure]:
    matched, true, found = counts["matched"], counts["true"], counts["found"]
    least, most = BY_BASELINES.get(name, (round(0.99 * true), round(1.1 * true)))
    work, met = f"{name}: true lines found; all lines found", matched >= least and found <= most
    yield Figure(work, f"{matched} of {true}; {found}", f"≥ {least}; ≤ {most}", met)
    if name in BY_BASELINES:
        share = counts["joining"] / found
        yield Figure(
            f"{name}: lines that join two true ones", f"{share:.1%}", "≤ 3%", share <= 0.03
        )
    given, own = (counts[f"{key} errors"] / counts["characters"] for key in ("given", "found"))
    work = f"{name}: untaught CER of those lines as given; as found"
    yield Figure(work, f"{given:.1%}; {own:.1%}", "≤ 1 point more", own <= given + 0.01)


def _paired(matching: Array) -> list[tuple[int, int]]:
    """Each true line and each found one is in one pair at most."""
    pairs: dict[int, int] = {}
    for true, found in np.argwhere(matching).tolist():
        if true not in pairs and found not in pairs.values():
            pairs[true] = found
    return list(pairs.items())


def _shares_along(true: Sequence[Line], found: Sequence[Line]) -> Array:
    """(2, true, found): how much of a true baseline lies along a found one, and the reverse."""
    paths = [[points_along(line) for line in lines] for lines in (true, found)]
    reach, shares = pitch_of(paths[0]) / 2, np.zeros((2, len(true), len(found)))
    for side, table in enumerate((shares[0], shares[1].T)):
        for k, other in enumerate(paths[1 - side] if paths[side] else []):
            distances, _ = KDTree(other).query(np.vstack(paths[side]), distance_upper_bound=reach)
            table[:, k] = np.isfinite(distances).reshape(len(table), -1).mean(axis=1)
    return shares


def points_along(line: Line) -> Array:
    """Sixty points at even steps along a baseline."""
    points = np.array(line.baseline, float)
    reached = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    return np.array([np.interp(np.linspace(0, reached[-1], 60), reached, v) for v in points.T]).T


def pitch_of(paths: Sequence[Array]) -> float:
    """The median distance from the middle of one of the longer baselines to the nearest other."""
    longer = sorted(paths, key=lambda path: -np.ptp(path[:, 0]))[: len(paths) // 2 + 1]
    middles = np.array([path[len(path) // 2] for path in longer])
    distances = np.array([KDTree(path).query(middles)[0] for path in longer])
    return float(np.median(np.sort(distances, axis=0)[1]))


def _shares_of_ink(grey: Bytes, true: Sequence[Line], found: Sequence[Line]) -> Array:
    """(1, true, found): the share of the ink that either line holds which both do."""
    dark = darkness(np.array(grey), max(grey.shape) // 100)
    ink = dark > threshold_otsu(dark)
    ours, theirs = ([_held(ink, line) for line in lines] for lines in (true, found))
    both = np.array([[len(one & other) for other in theirs] for one in ours])
    return (both / (np.add.outer(*(list(map(len, x)) for x in (ours, theirs))) - both + 1e-9))[None]


def _held(ink: Array, line: Line) -> set[int]:
    """The ink pixels in a line's polygon."""
    if not line.polygon:
        return set()
    (x0, y0), (x1, y1) = np.min(line.polygon, axis=0).clip(0), np.max(line.polygon, axis=0)
    area = ink[y0 : y1 + 1, x0 : x1 + 1]
    mask = Image.new("1", area.shape[::-1])
    ImageDraw.Draw(mask).polygon([(x - x0, y - y0) for x, y in line.polygon], 1)
    y, x = np.nonzero(np.asarray(mask) & area)
    return set(((y + y0) * ink.shape[1] + x + x0).tolist())
