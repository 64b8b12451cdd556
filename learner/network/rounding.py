"""The reader's weights in 8 bits, which a processor multiplies two to four times as quickly."""

from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import State

LEVELS = 64
"""Steps from 0 to a filter's largest weight. Some processors add two products of a weight and an
activation in 16 bits, and 2 × 64 × 255 just fits. So every processor gives the same sums."""
RANGES = (
    (3.17, 3.17),
    (1.9, 1.9),
    (3.96, 4.3),
    (1.72, 1.72),
    (2.86, 3.25),
    (6.19, 6.69),
    (0.46, 0.46),
    (0.68, 0.74),
    (0.7, 0.86),
    (0.86, 1.24),
    (1.64, 2.0),
    (2.01, 2.57),
    (1.94, 3.02),
    (2.38, 3.75),
    (4.88, 6.22),
    (6.65, 8.05),
    (13.21, 14.21),
)
"""For each layer, the most that it gives, and the most once a residual layer's input is added.
Tuning moves these little, so every hand has the starting hand's."""


def rounded(whole: State, residual: Sequence[bool]) -> State:
    """The weights that `reader.onnx` takes for its leading layers: whole numbers of some step."""
    arrays, step = {}, 1 / 255
    for k, (active, added) in enumerate(RANGES[: len(residual)]):
        weight, bias = (whole[f"{kind}{k}"].astype(np.float32) for kind in ("weight", "bias"))
        # The floor keeps the bias of a filter with no weights to speak of within 32 bits.
        steps = np.maximum(np.abs(weight).max(axis=(1, 2, 3)), 1e-3) / np.float32(LEVELS)
        arrays[f"weight{k}"] = np.rint(weight / steps[:, None, None, None]).astype(np.int8)
        arrays[f"bias{k}"] = np.rint(bias / steps / step).astype(np.int32)
        arrays[f"weight_step{k}"] = steps
        arrays[f"active_step{k}"] = np.array(active / 255, np.float32)
        step = added / 255
        if residual[k]:
            arrays[f"step{k}"] = np.array(step, np.float32)
    return arrays
