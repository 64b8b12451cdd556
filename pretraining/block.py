"""A layer as both networks have it while they are trained."""

from torch import Tensor, nn

from copista.learner.network.reader import Layer

RESIDUAL_GAIN = 0.4
"""A layer that is added to its input starts at this strength, so that a deep stack stays tame."""
NORM_MOMENTUM = 0.03
"""The share of the latest batch in a normalisation's running statistics."""


class Block(nn.Module):
    """A convolution, a batch normalisation and a ReLU. Exporting folds the first two into one."""

    def __init__(self, inputs: int, layer: Layer) -> None:
        super().__init__()
        shape = layer.kernel, layer.stride, layer.padding, layer.dilation
        self.convolution = nn.Conv2d(inputs, layer.channels, *shape, bias=False)
        self.norm = nn.BatchNorm2d(layer.channels, momentum=NORM_MOMENTUM)
        self.residual = layer.residual
        nn.init.constant_(self.norm.weight, RESIDUAL_GAIN if layer.residual else 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(self.convolution(x)).relu()
        return x + y if self.residual else y
