"""A run of gradient descent, on a GPU where there is one, that can be stopped and resumed."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from pretraining.parallel import mapped

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
SAVES = 30
"""How often in a run it is saved."""
LONGEST_GRADIENT = 2.0
ADAM_BETAS, ADAM_DECAY = (0.9, 0.98), 0.01
MUON_MOMENTUM, MUON_DECAY = 0.93, 0.03
NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 5
"""The coefficients of the odd polynomial that pushes each singular value towards 1."""

Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch: int
    """Rows or crops in each step."""
    synthetic: int
    """Lines in fonts, or made-up forms, that are drawn before the first step."""
    muon_rate: float
    adam_rate: float
    warm_up: int
    """Steps over which the rates rise. A short run takes a tenth of its steps at the most."""
    cool_down: float
    """The last share of the run, over which the rates fall to nothing."""

    def pace(self, step: int) -> float:
        """The share of the full rates at a step, counted from 1."""
        rising = step / min(self.warm_up, self.steps / 10)
        return min(rising, 1, (self.steps - step + 1) / (self.cool_down * self.steps))


class Progress(NamedTuple):
    step: int
    loss: float
    """The mean since the last save."""
    cer: float | None = None
    """Of a reader, on held-out lines."""


class Muon(torch.optim.Optimizer):
    """Momentum with each update made orthogonal (Jordan and others, 2024).

    PyTorch's own takes only matrices, and always works in bfloat16, which most CPUs emulate.
    """

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__(weights, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - MUON_MOMENTUM)
            update = orthogonal(weight.grad.lerp(momentum, MUON_MOMENTUM).flatten(1))
            weight.mul_(1 - MUON_DECAY * group["lr"])
            weight.sub_(update.view(weight.shape), alpha=group["lr"])


def orthogonal(matrix: Tensor) -> Tensor:
    """A matrix with the same singular vectors, and singular values near 1."""
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    with low_precision():
        for _ in range(NEWTON_SCHULZ_STEPS):
            gram = matrix @ matrix.T
            factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
            matrix = torch.addmm(matrix, factor, matrix, beta=linear)
    return matrix.float()


def low_precision() -> torch.autocast:
    """A context in which a GPU multiplies in bfloat16. A CPU stays with float32."""
    has_bfloat16 = DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(False)
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_bfloat16)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    part = path.with_suffix(f".part{path.suffix}")
    yield part
    part.replace(path)


def descend(
    model: nn.Module,
    batch_at: Callable[[int], Batch],
    loss_of: Callable[[Batch, int], Tensor],
    recipe: Recipe,
    saved: Path,
    workers: int,
) -> Iterator[Progress]:
    """Train from where `saved` left off, and yield just before each save.

    `batch_at` runs in the workers, and `loss_of` in this process. Both are given the step, which
    seeds all that is random in it, so a resumed run goes on as if it had never stopped.
    """
    model.to(DEVICE, memory_format=torch.channels_last)
    _, *inner, _ = (weight for weight in model.parameters() if weight.ndim == 4)
    others = [weight for weight in model.parameters() if all(weight is not w for w in inner)]
    muon, adam = Muon(inner), torch.optim.AdamW(others, betas=ADAM_BETAS, weight_decay=ADAM_DECAY)
    parts, done = (model, muon, adam), 0
    if saved.exists():
        done, *states = torch.load(saved, map_location="cpu")
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    steps, losses = range(done + 1, recipe.steps + 1), []
    batches = mapped(batch_at, steps, workers, pinned=DEVICE.type == "cuda")
    for step, batch in zip(steps, batches, strict=True):
        torch.manual_seed(step)
        model.train().zero_grad()
        loss = loss_of(batch, step)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), LONGEST_GRADIENT)
        for optimiser, rate in ((muon, recipe.muon_rate), (adam, recipe.adam_rate)):
            optimiser.param_groups[0]["lr"] = recipe.pace(step) * rate
            optimiser.step()
        losses.append(loss.detach())  # To read its value now would wait for the GPU.
        if step % math.ceil(recipe.steps / SAVES) == 0 or step == recipe.steps:
            # The caller exports first, so a saved run never lacks its weights.
            yield Progress(step, torch.stack(losses).mean().item())
            with replacing(saved) as file:
                torch.save([step, *(part.state_dict() for part in parts)], file)
            losses = []
