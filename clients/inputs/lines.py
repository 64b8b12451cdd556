"""Telling an image of one line or word from a page."""

from itertools import groupby
from pathlib import Path

import numpy as np

from copista.clients.formats.images import opened
from copista.learner.imaging.files import load_frame, upright_size

LETTERS_TO_HEIGHT = 12
"""The most letters of a line that fit in a stretch as long as its image is high."""
TALLEST_WORD = 600
"""In pixels. A taller image is a line only if it is `ELONGATED`."""
ELONGATED = 3


def shows_one_line(path: Path, text: str) -> bool:
    """Whether a text of one row could fill the image, which has one band of writing."""
    if len(text.strip().splitlines()) != 1:
        return False
    with opened(path, path) as image:
        width, height = upright_size(image)
        if len(text.strip()) > LETTERS_TO_HEIGHT * width / height:
            return False
        if height > TALLEST_WORD and width < ELONGATED * height:
            return False
        grey = np.asarray(load_frame(image, 0).convert("L"), np.float32)
    # Writing changes shade along a row, and paper or a ruled line does not.
    busy = np.abs(np.diff(grey, prepend=grey[:, :1])).mean(axis=1)
    busy = np.convolve(busy - busy.min(), np.ones(height // 20 + 1), "same")
    bands = [len(list(rows)) for written, rows in groupby(busy > busy.max() / 2) if written]
    return sum(2 * band > max(bands) for band in bands) <= 1
