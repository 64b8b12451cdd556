from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from copista import Hand
from copista.learner.imaging.decoding import pixels
from copista.learner.layout.cropping import crop_lines
from copista.learner.layout.finding import find_layout
from copista.learner.layout.seams import CLIMB, cheapest_seam


def shape(blocks):
    return [(block.kind, len(block.lines)) for block in blocks]


def mask(grey, lines):
    image = Image.new("1", grey.shape[::-1])
    for line in lines:
        ImageDraw.Draw(image).polygon(line.polygon, 1)
    return np.asarray(image)


def assert_found(blocks, boxes):
    """The body's baselines run through the boxes from end to end, in order."""
    lines = [line for block in blocks if block.kind == "body" for line in block.lines]
    assert len(lines) == len(boxes)
    for line, (x0, y0, x1, y1) in zip(lines, boxes, strict=True):
        x, y = np.transpose(line.baseline)
        assert x[0] == pytest.approx(x0, abs=40)
        assert x1 - 60 < x[-1] < x1 + 90  # On bare paper, the finder's mark fades out slowly.
        assert y0 < y.mean() < y1 + 4


@pytest.mark.parametrize("pitch", [46, 64, 150])
def test_touching_and_distant_lines_are_found_with_their_ink(leaf, pitch):
    page = leaf(height=1700).column(100, pitch=pitch)
    blocks = find_layout(page.grey)
    assert_found(blocks, page.boxes)
    assert mask(page.grey, blocks[0].lines)[page.grey < 128].mean() > 0.98


@pytest.mark.parametrize(
    ("degrees", "zoom", "ground"), [(4, 2 / 3, 255), (-17, 2, 0), (17, 1, 232)]
)
def test_a_turned_and_scaled_page_has_the_same_lines(leaf, degrees, zoom, ground):
    image = Image.fromarray(leaf().column(100).grey)
    image = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=ground)
    blocks = find_layout(np.asarray(image.resize([int(side * zoom) for side in image.size])))
    assert shape(blocks) == [("body", 10)]
    for line in blocks[0].lines:
        run, fall = np.subtract(line.baseline[-1], line.baseline[0])
        assert np.degrees(np.arctan2(-fall, run)) == pytest.approx(degrees, abs=1.5)


def test_lines_that_fan_out_are_followed(leaf):
    grey = leaf().column(100).grey
    y, x = np.indices(grey.shape)
    bent = grey[(y - (y - 400) * (x - 400) / 4000).astype(int).clip(0, len(grey) - 1), x]
    assert shape(find_layout(bent)) == [("body", 10)]


def test_a_heading_comes_before_its_two_columns(leaf):
    page = leaf(1700, 1000).write("a heading above both columns", 450, 80)
    page.column(80, 200).column(900, 220)
    assert_found(find_layout(page.grey), page.boxes)


def test_a_spread_is_read_page_by_page_without_its_gutter_or_border(leaf):
    page = leaf(2000).column(100).column(1150)
    page.grey[:, 970:1030] = page.grey[:30] = page.grey[-12:] = page.grey[:, :8] = 15
    blocks = find_layout(page.grey)
    assert shape(blocks) == [("body", 10)] * 2
    assert_found(blocks, page.boxes)


def test_rules_are_not_lines(leaf):
    page = leaf().column(100)
    page.grey[45:860:64, 20:980] = page.grey[46:860:64, 20:980] = page.grey[:, 85:88] = 70
    assert_found(find_layout(page.grey), page.boxes)


def test_a_picture_is_not_read(leaf):
    page = leaf(height=1300).column(100, 600)
    blots = np.random.default_rng(0).random((60, 90)) < 0.4
    page.grey[100:460, 150:690] = np.where(blots, 50, 232).repeat(6, axis=0).repeat(6, axis=1)
    assert_found(find_layout(page.grey), page.boxes)


def test_a_wide_gap_does_not_part_a_line(leaf):
    page = leaf().column(100).write("yours", 100, 740).write("John", 600, 740)
    (x0, y0, _, _), (_, _, x1, y1) = page.boxes[-2:]
    assert_found(find_layout(page.grey), [*page.boxes[:-2], (x0, y0, x1, y1)])


def test_notes_and_folio_numbers_stay_out_of_the_body(leaf):
    page = leaf(1300, 1100).column(320, 300)
    body = list(page.boxes)
    page.write("note", 60, 428).write("well", 60, 492).write("12", 600, 60)
    blocks = find_layout(page.grey)
    assert_found(blocks, body)
    assert shape(blocks) == [("body", 10), ("margin", 2), ("margin", 1)]


@pytest.mark.parametrize("text", ["word", "a single line of writing"])
def test_one_line_alone_is_the_body(leaf, text):
    page = leaf().write(text, 100, 300)
    assert_found(find_layout(page.grey), page.boxes)


@pytest.mark.parametrize("size", [(1, 1), (3, 5000), (5000, 3), (900, 700)])
@pytest.mark.parametrize("shade", [0, 220])
def test_a_blank_page_has_no_blocks(size, shade):
    grey = np.random.default_rng(0).normal(shade, 3, size).clip(0, 255).astype(np.uint8)
    assert find_layout(grey) == []


@pytest.mark.parametrize("size", [(2, 2), (4, 3000), (3000, 4), (40, 40), (300, 300)])
def test_whatever_is_found_in_noise_lies_on_the_page(size):
    grey = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    points = [point for block in find_layout(grey) for point in block.polygon]
    assert all(0 <= x < size[1] and 0 <= y < size[0] for x, y in points)


@pytest.fixture(scope="module")
def upright(leaf):
    page = leaf(800, 600).column(100, lines=7).grey
    return page, read(page, find_layout(page))


def read(grey, blocks):
    crops = crop_lines(grey, [line for block in blocks for line in block.lines])
    return [Hand().read(crop.grey, "line").text for crop in crops]


@pytest.mark.parametrize(("turns", "negative"), [(1, False), (2, False), (3, True), (0, True)])
def test_a_turned_page_or_a_negative_reads_as_the_upright_positive(upright, turns, negative):
    page, expected = upright
    grey = np.ascontiguousarray(np.rot90(255 - page if negative else page, turns))
    blocks = find_layout(grey)
    assert Levenshtein.normalized_distance(" ".join(read(grey, blocks)), " ".join(expected)) < 0.08
    assert mask(grey, blocks[0].lines)[np.rot90(page, turns) < 128].mean() > 0.97


@pytest.mark.parametrize("turns", [1, 3])
def test_a_note_written_sideways_is_a_line_of_its_own(leaf, turns):
    page, note = leaf(1100).column(250), leaf(700, 130).write("see the other letter", 40, 65)
    page.grey[50:750, 60:190] = np.rot90(note.grey, turns)
    blocks = find_layout(page.grey)
    assert shape(blocks) == [("body", 10), ("margin", 1)]
    assert Levenshtein.distance(read(page.grey, blocks[1:])[0], "see the other letter") < 7


def test_the_strip_of_a_facing_page_is_left_out(leaf):
    page = leaf(1700).column(100).column(850, 120)
    page.grey[:, 825:829] = 120
    assert_found(find_layout(page.grey[:, :1000]), page.boxes[:10])


def test_notes_that_only_come_near_the_frame_stay(leaf):
    page = leaf(1100).column(260).write("note", 0, 228).write("well", 0, 292)
    assert shape(find_layout(page.grey)) == [("body", 10), ("margin", 2)]


ENTRIES = [
    ("12", "sold a lazy brown dog", "40"),
    ("13", "bought many old letters", "125"),
    ("17", "paid the quick scribes", "36"),
    ("21", "copy of the same", "18"),
    ("24", "over the river and back", "250"),
]


def register(ruled, pages=1):
    """The second entry runs on to another line."""
    page = Image.new("L", (1200 * pages, 1250), 230)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(44)
    pen.text((60, 100), "an account of all moneys paid", 30, font, "ls")
    for x in range(0, 1200 * pages, 1200):
        for row, y in enumerate([260, 330, 460, 530, 600]):
            for text, left in zip(ENTRIES[row], (90, 260, 1000), strict=True):
                pen.text((x + left, y + 12), text, 30, font, "ls")
            if ruled:
                pen.line([x + 60, y - 42, x + 1140, y - 42], 70, 2)
        pen.text((x + 260, 402), "from the brown fox", 30, font, "ls")
        for rule in (60, 230, 970, 1140) if ruled else ():
            pen.line([x + rule, 218, x + rule, 650], 70, 2)
    return np.array(page)


@pytest.mark.parametrize(("ruled", "pages"), [(True, 1), (False, 1), (True, 2)])
def test_a_table_is_read_cell_by_cell_after_its_title(ruled, pages):
    blocks = find_layout(register(ruled, pages))
    cells = [((row, k), 1 + ((row, k) == (1, 1))) for row in range(5) for k in range(3)]
    assert [(block.cell, len(block.lines)) for block in blocks] == [(None, 1), *cells * pages]


def test_a_ditto_mark_is_the_line_of_its_cell_and_a_blot_or_an_11_is_none():
    page = Image.fromarray(register(ruled=True))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(44)
    for y in (330, 460, 530, 600):
        pen.rectangle([985, y - 35, 1130, y + 22], 230)
    pen.text((1020, 342), "11", 30, font, "ls")
    for x, y in product((1030, 1042), (460, 530, 600)):
        pen.line([x + 3, y - 10, x, y + 8], 30, 4)
    pen.rectangle([70, 495, 220, 552], 230)
    pen.ellipse([110, 522, 126, 538], 30)
    dittos = [block for block in find_layout(np.array(page)) if block.ditto]
    assert [block.cell for block in dittos] == [(2, 2), (3, 2), (4, 2)]
    assert mask(np.array(page), dittos[0].lines)[450:468, 1030:1045].all()


def test_a_seam_goes_round_a_stroke():
    price = np.full((9, 7), CLIMB, np.float32)
    price[:, 1] = -5 * CLIMB
    price[4, :5] = 1
    seam = cheapest_seam(price)
    assert seam[3] == 5
    assert seam[0] == seam[-1] == 1


@pytest.mark.parametrize(
    ("name", "counts"),
    [("zifar/train/2v.jpg", [38, 39]), ("washington/pages/train/273.jpg", [32])],
)
def test_real_pages_have_their_columns_and_lines(corpora, name, counts):
    blocks = find_layout(pixels(corpora / name))
    assert [len(block.lines) for block in blocks if block.kind == "body"] == counts
