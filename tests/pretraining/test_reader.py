from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from copista.learner.network.reader import Network, log_softmax
from copista.learner.network.tuning import Tuner
from pretraining import reader


def test_a_short_run_resumes_learns_and_writes_weights_that_the_product_loads(work):
    recipe = replace(reader.RECIPE, steps=4, batch=1, synthetic=4)
    first, _ = islice(reader.train(work, recipe, workers=0), 2)
    resumed = list(reader.train(work, recipe, workers=0))
    assert [progress.step for progress in resumed] == [2, 3, 4]
    assert resumed[-1].loss < 0.7 * first.loss
    assert resumed[-1].cer is not None

    with np.load(work / "reader.npz") as arrays:
        assert arrays["weight0"].dtype == np.float16
        network = Network.restore(dict(arrays))
    model = reader.Reader().eval()
    model.load_state_dict(torch.load(work / "reader.pt", map_location="cpu")[1])
    pixels = np.random.default_rng(0).integers(256, size=(32, 128), dtype=np.uint8)
    strips = torch.from_numpy(pixels)[None, None] / 255
    expected = model(strips)[0].detach().numpy()
    # The ranges for reading in 8 bits fit only the shipped weights, so the tuner runs these.
    *_, last = Tuner(network, network.points).forward(pixels / np.float32(255))
    logs = log_softmax(last.output[0] @ network.head.T + network.biases[-1])
    np.testing.assert_allclose(logs, expected, atol=0.01)
    np.testing.assert_allclose(reader.imported(network)(strips)[0], expected, atol=0.01)
