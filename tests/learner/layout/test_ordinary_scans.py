"""Paper and scanners as people have them, from the folder `cases` beside the corpora."""

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from copista import Hand
from copista.clients.inputs.scans import load_pages
from copista.learner.imaging.decoding import decode
from copista.learner.layout.cropping import crop_lines
from copista.learner.layout.finding import find_layout


@pytest.mark.parametrize(
    ("case", "cer"),
    [
        ("blank-verso", 0),
        ("dithered-scan", 0.06),
        ("half-upside-down", 0.06),
        ("non-square-pixels", 0.15),
        ("ruled-paper", 0.08),
        ("ruler-and-colour-chart", 0.06),
        ("squared-paper", 0.08),
        ("steep-skew", 0.06),
        ("underlined-lines", 0.06),
    ],
)
def test_a_scan_gives_its_lines_as_running_text(corpora, case, cer):
    if not (expected := corpora.with_name("cases") / case / "expect.txt").exists():
        pytest.skip("there is no such case beside the corpora")
    true = expected.read_text().partition("True text:")[2].replace("(none)", "").strip()
    (image,) = load_pages(next(expected.parent.glob("page.*"))).values()
    blocks = find_layout(grey := decode(image))
    crops = crop_lines(grey, [line for block in blocks for line in block.lines])
    read = [Hand().read(crop.grey, "line").text for crop in crops]
    assert len(read) == len(true.splitlines())
    assert not any(block.cell for block in blocks)
    assert Levenshtein.distance("\n".join(read), true) <= cer * len(true)


def test_a_slip_beside_a_leaf_stays_and_a_charts_card_goes(leaf):
    page = leaf(900, 1100).column(100, lines=5).write("a second slip", 100, 560)
    page.write("control patches", 100, 760)
    page.grey[440:480] = page.grey[640:680] = 20
    page.grey[800:950, 100:820] = np.repeat([30, 200, 90, 160, 60, 120], 120)
    assert sum(len(block.lines) for block in find_layout(page.grey)) == 6
