"""Random numbers for distorting a whole batch of images at once, each image in its own way."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate


class Dice:
    """Each throw gives a tensor (n, 1, 1, 1), with one value for each of a batch's n images."""

    def __init__(self, count: int, size: tuple[int, int], device: torch.device) -> None:
        self.count, self.size, self.device = count, size, device

    def uniform(self, least: float = 0, most: float = 1) -> Tensor:
        return least + (most - least) * torch.rand(self.count, 1, 1, 1, device=self.device)

    def normal(self, deviation: float) -> Tensor:
        return deviation * torch.randn(self.count, 1, 1, 1, device=self.device)

    def chosen(self, share: float) -> Tensor:
        """True for that share of the images."""
        return self.uniform() < share

    def field(self, down: int, pitch: int, more: int = 0, mode: str = "bilinear") -> Tensor:
        """Smooth noise (n, 1, height + more, width + more), with a deviation of 1 at its knots.

        There are `down` knots from top to bottom, and one every `pitch` columns.
        """
        height, width = self.size
        knots = torch.randn(self.count, 1, down, width // pitch + 1, device=self.device)
        return interpolate(knots, (height + more, width + more), mode=mode, align_corners=True)
