import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from copista.learner.layout.coverage import uncovered_share

TEXT = "the men are sent to the north road"
LINES = [[(150, y), (720, y), (720, y + 46), (150, y + 46)] for y in range(100, 700, 50)]


def page(*, cluttered=False):
    scan, font = Image.new("L", (900, 900), 230), ImageFont.load_default(34)
    pen = ImageDraw.Draw(scan)
    for (x, y), *_ in LINES:
        pen.text((x + 5, y + 2), TEXT, 30, font)
        if cluttered:
            pen.text((-10, y), "facing", 30, font)
            pen.line((130, y + 48, 850, y + 48), 60, 2)
    if cluttered:
        pen.rectangle((0, 0, 899, 899), outline=0, width=12)
        pen.line((135, 20, 135, 880), 60, 2)
        pen.ellipse((600, 730, 720, 850), outline=40, width=3)
    return np.asarray(scan)


@pytest.mark.parametrize("grey", [page(), 255 - page(), page(cluttered=True)])
def test_only_writing_in_no_line_counts(grey):
    assert uncovered_share(grey, LINES) < 0.03
    assert uncovered_share(grey, LINES[::2]) == pytest.approx(0.5, abs=0.06)
    assert uncovered_share(grey, LINES[:3]) == pytest.approx(0.75, abs=0.06)


def test_there_is_no_answer_without_ink_in_a_line():
    assert uncovered_share(page(), []) is None
    assert uncovered_share(np.full((900, 900), 230, np.uint8), LINES) is None
