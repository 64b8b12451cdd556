from random import Random

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from copista.learner.network.reader import starting_hand
from pretraining import items
from pretraining.distortions import distorted, plain
from pretraining.fine_strips import errors
from pretraining.fonts import load_faces
from pretraining.rows import ROW_WIDTH, Rows, training_rows
from pretraining.synthetic import font_line
from pretraining.tape import Tape
from pretraining.words import Words


@pytest.fixture
def rows_of(work, monkeypatch):
    """Gives the tape, and rows with the given shares of each kind of item."""
    monkeypatch.setattr(items, "LEAST_PIECES", 100)
    faces, words = load_faces(work), Words(work)
    tape = Tape(work / "pages.db", [font_line(faces, words, seed) for seed in range(8)])

    def rows(kinds, count):
        monkeypatch.setattr(items, "KINDS", kinds)
        made = training_rows(items.Items(tape, words), tape.pixels, count, Random(0))
        return torch.from_numpy(tape.pixels), made

    return rows


def shipped_cer(strips, rows):
    total = 0
    for strip, label, length in zip(strips, rows.labels, rows.lengths, strict=True):
        logs = starting_hand().run(np.rint(255 * strip[0].numpy()).astype(np.uint8)).logs
        total += errors(logs.argmax(axis=1).tolist(), label[:length].tolist())
    return total / rows.lengths.sum()


@pytest.mark.parametrize("kind", items.KINDS)
def test_a_row_of_each_kind_of_item_says_what_its_label_says(rows_of, kind):
    tape, rows = rows_of({kind: 1}, 3)
    assert rows.lengths.min() > 50
    assert shipped_cer(plain(tape, rows), rows) < 0.1


def test_distorted_rows_differ_and_can_still_be_read(rows_of):
    tape, rows = rows_of(items.KINDS, 8)
    torch.manual_seed(0)
    strips = distorted(tape, rows)
    assert 0 <= strips.min() < strips.max() <= 1
    assert (strips - plain(tape, rows)).abs().mean((1, 2, 3)).min() > 0.02
    assert shipped_cer(strips, rows) < 0.15


def test_rows_are_distorted_on_the_device_that_holds_the_tape():
    """PyTorch's `meta` device stands in for a GPU, as it too refuses a tensor from the CPU."""
    strips = distorted(torch.zeros(1, 48, dtype=torch.uint8, device="meta"), Rows.blank(2))
    assert strips.is_meta
    assert strips.shape == (2, 1, 32, ROW_WIDTH)


def test_a_font_writes_only_the_characters_that_it_has(work):
    (face,) = load_faces(work)
    assert face.can_write("No. 12,")
    assert not face.can_write("łódź")
