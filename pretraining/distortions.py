"""Rows drawn from the tape, and distorted as other scribes, pens, papers and scanners would.

All of it works on whole batches (n, 1, HEIGHT, ROW_WIDTH) on the device, with 0 for paper and 1 for
ink. The constants are the shares of rows that get each distortion. How strong one is, is drawn
for each row from the range in its function.
"""

import torch
from torch import Tensor
from torch.nn import functional

from copista.learner.network.strip import HEIGHT
from copista.learner.network.strip import ROWS as STRIP_EDGES
from pretraining.dice import Dice
from pretraining.fine_strips import FINER, ROW_GROWTH, ROW_SCALE, middles
from pretraining.rows import FINE_WIDTH, ROW_WIDTH, Rows

BROAD_PEN, FINE_PEN = 0.2, 0.2
UNSOILED = 0.1
"""These rows are only bent, and written with another pen. The shares below are of the others."""
NEIGHBOUR = 0.2
"""The tails of the line above reach in. So, as often, do the heads of the line below."""
SHOW_THROUGH = 0.08
UNDERLINED, RULED, FLOURISHED = 0.08, 0.07, 0.15
SQUARED = 0.55
"""Of the ruled rows."""
FADED, BLURRED, SHARPENED, ONE_BIT = 0.5, 0.25, 0.2, 0.08
GRAINY, HAIRLINES_LOST, SPECKLED = 0.15, 0.12, 0.05

BODY = 5
"""Ascenders and descenders begin this far from the centre line."""


def plain(tape: Tensor, rows: Rows) -> Tensor:
    """Rows with no distortion but their items' poses."""
    x, slant, zoom, drop = _places(rows, tape.device)
    return _sampled(_fine(tape, rows), x, _depths(tape.device), slant, zoom, drop)


def distorted(tape: Tensor, rows: Rows) -> Tensor:
    dice = Dice(len(rows.columns), (HEIGHT, ROW_WIDTH), tape.device)
    bent = _bent(_with_another_pen(_fine(tape, rows), dice), _places(rows, tape.device), dice)
    clutter = [*_other_lines(bent, dice), _underlines(dice), _rules(dice), _flourishes(dice)]
    soiled = _holed(_scanned(torch.stack([bent, *clutter]).amax(0), dice), dice)
    return torch.where(dice.chosen(UNSOILED), bent, soiled)


def _fine(tape: Tensor, rows: Rows) -> Tensor:
    """The fine strips (n, 1, FINE_HEIGHT, FINE_WIDTH) of each row's items."""
    columns = rows.columns.to(tape.device, non_blocking=True).long()
    return tape[columns].mT[:, None].contiguous() / 255


def _places(rows: Rows, device: torch.device) -> tuple[Tensor, ...]:
    return rows.places.to(device, non_blocking=True)[:, :, None, None].unbind(1)


def _depths(device: torch.device) -> Tensor:
    """How far below the centre line each row (HEIGHT, 1) of the reader's strip lies."""
    return torch.tensor(middles(STRIP_EDGES), dtype=torch.float32, device=device)[:, None]


def _sampled(
    fine: Tensor, x: Tensor, y: Tensor, slant: Tensor, zoom: Tensor, drop: Tensor
) -> Tensor:
    """The ink of fine strips at columns `x` and depths `y`, in a pose."""
    across = (x - FINER * slant * y) * (2 / FINE_WIDTH) - 1
    down = torch.asinh((y * zoom.exp() + drop) / ROW_SCALE) / ROW_GROWTH
    grid = torch.stack([across[:, 0], down[:, 0]], -1)
    return functional.grid_sample(fine, grid, "bicubic", align_corners=False).clamp(0, 1)


def _with_another_pen(fine: Tensor, dice: Dice) -> Tensor:
    pen = dice.uniform()
    is_broad, is_fine = pen < BROAD_PEN, pen > 1 - FINE_PEN
    thick, thin = functional.max_pool2d(fine, 3, 1, 1), -functional.max_pool2d(-fine, 3, 1, 1)
    fine = fine + dice.uniform(0, 0.5) * (is_broad * (thick - fine) + is_fine * (thin - fine))
    return fine * (1 + is_fine * dice.uniform(0, 0.4))  # Thinning also pales the strokes.


def _bent(fine: Tensor, places: tuple[Tensor, ...], dice: Dice) -> Tensor:
    """Warp the letters, let their pose drift along the row, and stretch their heads and tails."""
    x, slant, zoom, drop = places
    strength = dice.uniform(0.3, 1.5)

    def warp() -> Tensor:
        """In pixels. It moves parts of letters, whole letters, and single strokes."""
        return strength * (
            0.45 * dice.field(5, 8) + 0.7 * dice.field(1, 8) + 0.2 * dice.field(9, 4)
        )

    depths = _depths(dice.device)
    x = x + FINER * (warp() + 1.3 * strength * dice.field(1, 20))
    y = depths + torch.gradient(depths, dim=0)[0] * warp()
    tails, heads = (y - BODY).relu(), (-y - BODY).relu()
    y = y + tails * dice.normal(0.2).expm1() - heads * dice.normal(0.2).expm1()
    slant = slant + 0.07 * strength * dice.field(1, 32)
    zoom = zoom + 0.07 * strength * dice.field(1, 32)
    drop = drop + 0.7 * strength * dice.field(1, 48)
    return _sampled(fine, x, y, slant, zoom, drop)


def _other_lines(ink: Tensor, dice: Dice) -> list[Tensor]:
    """Other rows of the batch, as the lines above, below and on the back of the leaf."""

    def raised(other: Tensor, by: Tensor) -> Tensor:
        rows = torch.arange(HEIGHT, device=dice.device)[:, None] + by.round().long()
        inside = rows.clamp(0, HEIGHT - 1)
        return other.gather(2, inside.expand_as(other)) * (rows == inside)

    above = raised(ink.roll(1, 0), dice.uniform(19, 26)) * dice.chosen(NEIGHBOUR)
    below = raised(ink.roll(2, 0), -dice.uniform(19, 26)) * dice.chosen(NEIGHBOUR)
    back = raised(ink.roll(3, 0).flip(3), dice.uniform(-10, 10)) * dice.chosen(SHOW_THROUGH)
    return [above, below, back * dice.uniform(0.1, 0.45)]


def _stroke(distance: Tensor, width: Tensor) -> Tensor:
    """The ink at a distance from the middle of a stroke."""
    return torch.exp(-((distance / width) ** 2))


def _underlines(dice: Dice) -> Tensor:
    depth = dice.uniform(4, 14) + 1.2 * dice.field(1, 128)
    line = _stroke(_depths(dice.device) - depth, dice.uniform(0.5, 1.2))
    is_drawn = dice.field(1, 200) > dice.uniform(-2, 0.5)
    return line * is_drawn * dice.uniform(0.4, 1) * dice.chosen(UNDERLINED)


def _rules(dice: Dice) -> Tensor:
    x, y = torch.arange(ROW_WIDTH, device=dice.device), _depths(dice.device)
    pitch = dice.uniform(14, 40)

    def repeated(place: Tensor, width: Tensor) -> Tensor:
        return _stroke((place + dice.uniform(0, 40)) % pitch - pitch / 2, width)

    level = repeated(y + dice.normal(0.004) * x, dice.uniform(0.5, 1))
    # Setting the writing upright makes the paper's upright rules lean.
    upright = repeated(x + dice.uniform(-0.2, 0.9) * y, dice.uniform(0.4, 0.9))
    rules = torch.maximum(level, upright * dice.chosen(SQUARED))
    return rules * dice.uniform(0.15, 0.8) * dice.chosen(RULED)


def _flourishes(dice: Dice) -> Tensor:
    """Parts of the curves along which smooth noise is 0, mostly near the top and the bottom."""
    noise = dice.field(3, 42, more=1, mode="bicubic")
    slope = torch.hypot(noise.diff(dim=2)[..., 1:], noise.diff(dim=3)[:, :, 1:]) + 1e-3
    curves = _stroke(noise[:, :, 1:, 1:] / slope, dice.uniform(0.4, 0.9))
    outward = torch.linspace(-1, 1, HEIGHT, device=dice.device).abs()[:, None]
    is_drawn = dice.field(2, 48) + outward > 1.3
    return curves * is_drawn * dice.uniform(0.4, 1) * dice.chosen(FLOURISHED)


def _scanned(ink: Tensor, dice: Dice) -> Tensor:
    """Ink as age and a worse scan would show it."""
    fading = dice.chosen(FADED) * dice.uniform(0, 0.35) * dice.field(4, 10).abs().clamp(max=2)
    ink = ink * (1 - fading)
    blur = dice.chosen(BLURRED) * dice.uniform(0, 0.9)
    blur = blur - dice.chosen(SHARPENED) * dice.uniform(0, 0.5)
    ink = ink.lerp(functional.avg_pool2d(ink, 3, 1, 1), blur).clamp(0, 1)
    gamma, gain = dice.normal(0.25).exp(), (0.04 + dice.normal(0.17)).exp()
    ink = (gain * ink**gamma).clamp(0, 1)
    one_bit = torch.sigmoid((ink - dice.uniform(0.25, 0.5)) * dice.uniform(8, 16))
    ink = torch.where(dice.chosen(ONE_BIT), one_bit, ink)
    grain = dice.chosen(GRAINY) * dice.uniform(0, 0.1) * torch.randn_like(ink)
    faintest = 0.01 + dice.chosen(HAIRLINES_LOST) * dice.uniform(0, 0.1)
    specks = dice.chosen(SPECKLED) * (torch.rand_like(ink) < dice.uniform(0, 0.01))
    return (1.02 * ((ink + grain - faintest).relu() + specks * dice.uniform(0.4, 1))).clamp(0, 1)


def _holed(ink: Tensor, dice: Dice) -> Tensor:
    """Holes of 8 by 5 pixels teach a network to use the context."""
    cells = torch.rand(dice.count, 1, HEIGHT // 8, ROW_WIDTH // 5, device=dice.device)
    return ink * functional.interpolate((cells > dice.uniform(0, 0.02)).float(), dice.size)
