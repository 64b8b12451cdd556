"""A run of gradient descent that can be stopped and resumed."""

from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

MUON_RATE, ADAM_RATE = 0.01, 0.003
WARM_UP, DECAY = 100, 0.6
"""The rate rises over this many steps, and falls to nothing over this share of the run."""
SAVE_STEPS = 250


class Muon(torch.optim.Optimizer):
    """Momentum with each update made orthogonal (Jordan and others, 2024).

    PyTorch's own takes only matrices, and works in bfloat16, which most processors emulate.
    """

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__(weights, {"lr": MUON_RATE})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 0.07), 0.93).flatten(1)
            update = ahead / (ahead.norm() + 1e-7)
            for _ in range(4):
                gram = update @ update.T
                step = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
                update = torch.addmm(update, step, update, beta=3.4445)
            weight.mul_(1 - 0.03 * group["lr"]).sub_(update.view(weight.shape), alpha=group["lr"])


def descend(
    model: nn.Module,
    losses: Callable[[int], Iterator[Tensor]],
    steps: int,
    saved: Path,
) -> Iterator[tuple[int, float, nn.Module]]:
    """Train from where `saved` left off. `losses` is told how many steps are done.

    After each save, yields the step, the mean loss, and the running average of the model.
    """
    _, *inner, _ = (weight for weight in model.parameters() if weight.ndim == 4)
    others = [weight for weight in model.parameters() if all(weight is not w for w in inner)]
    optimisers = Muon(inner), torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    parts, done, total = (model, average, *optimisers), 0, 0.0
    if saved.exists():
        done, *states = torch.load(saved)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    stream = losses(done)
    for step, loss in zip(range(done + 1, steps + 1), stream, strict=False):
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        pace = min(step / WARM_UP, 1, (steps - step + 1) / (DECAY * steps))
        for optimiser, rate in zip(optimisers, (MUON_RATE, ADAM_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = pace * rate
            optimiser.step()
        total += loss.item()
        if step % 4 == 0:
            average.update_parameters(model)
        if step % SAVE_STEPS == 0 or step == steps:
            torch.save([step, *(part.state_dict() for part in parts)], saved.with_suffix(".part"))
            saved.with_suffix(".part").replace(saved)
            yield step, total / (step - done), average.module.eval()
            done, total = step, 0.0
