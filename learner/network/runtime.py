"""Running a network on ONNX Runtime, on one thread and with no reports to its makers."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from copista.learner.arrays import Array, Floats

FOLDER = Path(__file__).parent


def onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is on by default, from the import on.
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For a program that imported it first.
    return onnxruntime


class Runner:
    """One of the shipped graphs, with `weights` for those that it leaves out."""

    def __init__(self, graph: str, weights: Mapping[str, Array]) -> None:
        self._graph, self._weights = graph, weights
        self._session: Any = None
        self._process = 0

    def __call__(self, pixels: Array) -> list[Floats]:
        if self._process != os.getpid():  # A session does not survive a fork.
            self._session, self._process = self._open(), os.getpid()
        outputs: list[Floats] = self._session.run(None, {"pixels": pixels})
        return outputs

    def _open(self) -> Any:
        runtime = onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # No two images are the same size.
        values = list(map(runtime.OrtValue.ortvalue_from_numpy, self._weights.values()))
        if values:
            options.add_external_initializers(list(self._weights), values)
        return runtime.InferenceSession(FOLDER / self._graph, options, ["CPUExecutionProvider"])
