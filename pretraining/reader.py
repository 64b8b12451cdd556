"""Training the starting hand, with CTC."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from copista.learner.network.layers import FEATURES, LAYERS, Layer
from copista.learner.network.strip import FRAME, HEIGHT
from pretraining.descent import descend
from pretraining.lines import Example, Lines
from pretraining.transcripts import ALPHABET, classes


STEPS = 11_000


class Block(nn.Module):
    def __init__(self, inputs: int, layer: Layer) -> None:
        super().__init__()
        *shape, self.residual = layer
        self.convolution = nn.Conv2d(inputs, *shape, bias=False)
        self.norm = nn.BatchNorm2d(layer.channels)
        nn.init.constant_(self.norm.weight, 0.5 if self.residual else 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(self.convolution(x)).relu_()
        return x + y if self.residual else y


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [1, *(layer.channels for layer in LAYERS)]
        self.blocks = nn.Sequential(*map(Block, inputs, LAYERS))
        self.dropout = nn.Dropout(0.05)
        self.head = nn.Conv2d(FEATURES, len(ALPHABET) + 1, 1)

    def forward(self, strips: Tensor) -> Tensor:
        """Strips (n, 1, HEIGHT, columns) to log probabilities (frames, n, classes)."""
        return self.head(self.dropout(self.blocks(strips)))[:, :, 0].permute(2, 0, 1).log_softmax(2)


def train(work: Path, steps: int, weights: Path) -> None:
    lines = Lines(work / "pages.db", work / "fonts")
    held_out = lines.held_out(250)
    torch.manual_seed(0)
    model = Reader().to(memory_format=torch.channels_last)

    def losses(rng: np.random.Generator) -> Iterator[Tensor]:
        return (_loss(model, batch) for batch in lines.batches(rng))

    for step, loss, average in descend(model, losses, steps, work / "reader.pt"):
        print(f"step {step}: loss {loss:.3f}, held-out CER {_cer(average, held_out):.2%}")
        _export(average, weights)


def _loss(model: Reader, batch: list[Example]) -> Tensor:
    widths, lengths = [pixels.shape[1] for pixels, _ in batch], [len(text) for _, text in batch]
    strips = np.zeros((len(batch), 1, HEIGHT, -(-max(widths) // 16) * 16), np.float32)
    for into, (pixels, _) in zip(strips, batch, strict=True):
        into[0, :, : pixels.shape[1]] = pixels
    targets = torch.tensor(classes("".join(text for _, text in batch)))
    logs, frames = model(torch.from_numpy(strips)), [width // FRAME for width in widths]
    total = nn.functional.ctc_loss(logs, targets, frames, lengths, 0, "sum", zero_infinity=True)
    return total / sum(lengths)


@torch.no_grad()
def _cer(model: nn.Module, examples: list[Example]) -> float:
    errors = 0
    for pixels, text in examples:
        best = model(torch.from_numpy(pixels)[None, None]).argmax(2).ravel().tolist()
        errors += Levenshtein.distance([c for c, _ in groupby(best) if c], classes(text))
    return errors / sum(len(text) for _, text in examples)


def _export(model: Reader, path: Path) -> None:
    """Write half-precision weights, with each normalisation folded into its convolution."""
    folded = [fuse_conv_bn_eval(block.convolution, block.norm) for block in model.blocks]
    arrays = {"alphabet": np.array(["", *ALPHABET])}
    for k, convolution in enumerate([*folded, model.head]):
        arrays[f"weight{k}"] = convolution.weight.detach().half().contiguous().numpy()
        arrays[f"bias{k}"] = convolution.bias.detach().half().numpy()
    np.savez(path.with_suffix(".part.npz"), **arrays)
    path.with_suffix(".part.npz").replace(path)
