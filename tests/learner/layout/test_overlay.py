import numpy as np

from copista.learner.layout.overlay import BASELINE, BLOCKS, CHARACTER, WORD, draw_overlay
from copista.learner.layout.page import Block, Line


def square(low, high):
    return (low, low), (high, low), (high, high), (low, high)


def test_each_part_is_drawn_in_its_place_and_colour():
    lines = Line(square(20, 180), ((60, 130), (140, 130))), Line()
    blocks = [Block("margin", square(10, 190), lines), Block("body", (), ())]
    image = draw_overlay(
        np.full((200, 200), 200, np.uint8), blocks, [square(30, 170)], [square(40, 160)]
    )
    drawn = [image.getpixel((100, y)) for y in (5, 10, 30, 40, 130)]
    assert drawn == [(200, 200, 200), BLOCKS["margin"], WORD, CHARACTER, BASELINE]
