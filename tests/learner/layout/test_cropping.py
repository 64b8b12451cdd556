import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, signal

from copista.learner.imaging.ink import find_ink
from copista.learner.imaging.measuring import size
from copista.learner.layout.cropping import STROKE_PITCH, crop_lines
from copista.learner.layout.finding import find_layout
from copista.learner.layout.page import Line
from copista.learner.layout.peaks import find_peaks
from copista.learner.layout.rules import straight
from copista.learner.layout.shades import shade, tallies
from copista.learner.layout.turning import framed, turned


def boxed(page, zoom=1):
    corners = (np.array(page.boxes) * zoom).astype(int).tolist()
    return [Line(((x0, y0), (x1, y1))) for x0, y0, x1, y1 in corners]


@pytest.mark.parametrize("zoom", [0.6, 1, 3])
def test_any_resolution_is_cropped_at_the_standard_scale(leaf, zoom):
    page = leaf().column(100)
    grey = np.asarray(Image.fromarray(page.grey).resize((int(1000 * zoom), int(900 * zoom))))
    pitches = [size(find_ink(crop.grey), 0.0).pitch for crop in crop_lines(grey, boxed(page, zoom))]
    assert np.median(pitches) == pytest.approx(STROKE_PITCH, rel=0.15)


@pytest.mark.parametrize("keep", ["polygon", "baseline"])
@pytest.mark.parametrize("zoom", [1, 3])
def test_a_sloping_line_is_levelled_and_maps_back_to_its_ink(leaf, keep, zoom):
    image = Image.fromarray(leaf().column(100).grey).resize((1000 * zoom, 900 * zoom))
    grey = np.asarray(image.rotate(9, Image.Resampling.BICUBIC, expand=True, fillcolor=232))
    lines = [Line(**{keep: getattr(line, keep)}) for line in find_layout(grey)[0].lines]
    crop = crop_lines(grey, lines)[4]
    y, x = np.nonzero(crop.grey < 100)
    assert abs(np.polyfit(x, y, 1)[0]) < 0.04
    across, down = np.transpose(crop.to_page(np.column_stack([x, y])))
    assert (grey[down, across] < 160).mean() > 0.9


def test_outside_the_polygon_is_the_paper_of_that_place():
    grey = np.tile(np.linspace(120, 240, 800).astype(np.uint8), (200, 1))
    grey[50:60, 300:500] = 0
    notched = (0, 50), (280, 50), (280, 70), (520, 70), (520, 50), (800, 50), (800, 99), (0, 99)
    (crop,) = crop_lines(grey, [Line(notched)])
    assert np.ptp(crop.grey[:, 50:750], axis=0).max() <= 6


def test_editing_one_line_leaves_the_others_as_they_were(leaf):
    page = leaf().column(100)
    lines = boxed(page)
    before = crop_lines(page.grey, lines)
    after = crop_lines(page.grey, [Line(((100, 70), (500, 130))), *lines[1:]])
    assert all(np.array_equal(a.grey, b.grey) for a, b in zip(before[1:], after[1:], strict=True))


@pytest.mark.parametrize(
    "line",
    [
        Line(),
        Line(((5, 5),), ((5, 5), (5, 5))),
        Line(((0, 0), (50, 50), (100, 100))),
        Line(((2000, 0), (3000, 0), (3000, 50), (2000, 50))),
        Line(baseline=((-50, -90), (300, -90))),
    ],
)
def test_a_line_with_no_place_on_the_page_has_no_crop(leaf, line):
    assert crop_lines(leaf().grey, [line]) == [None]


def test_a_box_with_crossed_corners_is_the_box(leaf):
    page = leaf().write("crossed", 100, 100)
    x0, y0, x1, y1 = page.boxes[0]
    crossed = Line(((x0, y0), (x1, y1), (x1, y0), (x0, y1)))
    first, second = crop_lines(page.grey, [crossed, *boxed(page)])
    assert np.array_equal(first.grey, second.grey)


def test_any_points_give_a_crop_on_the_page_or_none(leaf):
    grey, random = leaf(300, 200).write("ink", 50, 100).grey, np.random.default_rng(0)

    def points():
        reach = random.choice([5, 400, 10**9])
        return tuple(map(tuple, random.integers(-reach // 4, reach, (random.integers(8), 2))))

    crops = list(filter(None, crop_lines(grey, [Line(points(), points()) for _ in range(200)])))
    assert crops
    for crop in crops:
        assert all(0 <= x <= 300 and 0 <= y <= 200 for x, y in crop.to_page([crop.grey.shape]))


@pytest.mark.parametrize("thickness", [1, 2, 3])
def test_a_rule_under_the_writing_is_erased_and_the_writing_is_kept(leaf, thickness):
    page = leaf().write("written on ruled paper", 100, 100)
    (clean,) = crop_lines(page.grey, boxed(page))
    page.grey[110 : 110 + thickness] = np.minimum(page.grey[110 : 110 + thickness], 90)
    (ruled,) = crop_lines(page.grey, boxed(page))
    before, after = clean.grey < 140, ruled.grey < 140
    assert after.mean() == pytest.approx(before.mean(), rel=0.15)
    assert after.mean(axis=1).max() < 0.6


@pytest.mark.parametrize(("y", "inverted"), [(110, True), (150, False)])
def test_a_baseline_from_the_right_is_upside_down_only_if_its_line_hangs_under_it(
    leaf, y, inverted
):
    line = Line(((100, 100), (700, 100), (700, 160), (100, 160)), ((700, y), (100, y)))
    (crop,) = crop_lines(leaf().grey, [line])
    assert crop.to_page([(0, 0)]) == [(700, 160) if inverted else (100, 100)]


def test_a_turned_page_has_the_pixels_that_pillow_gives_it():
    page = np.random.default_rng(0).integers(256, size=(50, 70), dtype=np.uint8)
    placement = np.array([[0.81, -0.13, -3.3], [0.13, 0.81, -4.1]])
    affine = (90, 60), Image.Transform.AFFINE, placement.ravel().tolist(), Image.Resampling.BICUBIC
    inside = np.ones((60, 90), bool)
    assert (
        turned(framed(page), placement, inside) == Image.fromarray(page).transform(*affine)
    ).all()
    assert (inside == Image.new("L", (70, 50), 1).transform(*affine)).all()


@pytest.mark.parametrize("axis", [0, 1])
def test_straight_marks_are_those_that_an_opening_leaves(axis):
    marks = np.random.default_rng(0).random((30, 40)) < 0.8
    opened = ndimage.binary_opening(marks, np.expand_dims(np.ones(5), 1 - axis))
    assert (straight(marks, 5, axis) == opened).all()


def test_the_shade_of_paper_is_a_quantile_of_what_lies_inside():
    grey = np.random.default_rng(0).integers(256, size=(7, 30), dtype=np.uint8)
    counts = tallies(grey, grey > 40)
    for share in (0, 0.5, 0.65, 1):
        squares = np.split(grey, range(7, 30, 7), axis=1)
        assert shade(counts, share) == pytest.approx(
            [np.quantile(x[x > 40], share) for x in squares]
        )


@pytest.mark.parametrize("apart", [1, 6])
def test_peaks_are_those_that_scipy_finds(apart):
    for curve in np.random.default_rng(0).random((30, 40)).repeat([1, 3] * 20, axis=1):
        expected, _ = signal.find_peaks(curve, 0.6, None, apart, prominence=0.3)
        assert find_peaks(curve, 0.6, apart).tolist() == expected.tolist()
