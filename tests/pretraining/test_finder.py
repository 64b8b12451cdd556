from random import Random

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from copista.learner.network import finder as shipped
from copista.learner.network.runtime import Runner
from pretraining import crops, finder
from pretraining.__main__ import main
from pretraining.fonts import load_faces
from pretraining.forms import form
from pretraining.words import Words

GREY = np.random.default_rng(0).integers(256, size=(48, 80), dtype=np.uint8)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Of PyTorch's older ONNX exporter.
def test_a_short_run_learns_and_writes_a_graph_that_the_product_can_run(work, capsys):
    main([str(work), "--network=finder", "--steps=6", "--batch=2", "--synthetic=2", "--workers=0"])
    lines = capsys.readouterr().out.splitlines()
    losses = [float(line.split()[-1]) for line in lines if line.startswith("step")]
    assert len(losses) == 6
    assert losses[-1] < 0.7 * losses[0]

    model = finder.Finder().eval()
    model.load_state_dict(torch.load(work / "finder.pt", map_location="cpu")[1])
    page = shipped.channels(GREY)[None]
    (chances,) = Runner(str(work / "finder.onnx"), {})(page)
    np.testing.assert_allclose(chances, model(torch.from_numpy(page)).sigmoid().detach(), atol=1e-4)


def test_training_shows_the_network_a_page_as_the_product_does():
    batch = finder.channels(torch.from_numpy(GREY)[None, None].float())
    np.testing.assert_allclose(batch[0], shipped.channels(GREY), atol=1e-6)


def test_the_marks_of_cluttered_crops_lie_where_the_shipped_finder_sees_lines(work, monkeypatch):
    monkeypatch.setattr(crops, "FORMS", 0.7)
    monkeypatch.setattr(crops, "CARDS", 0.3)
    monkeypatch.setattr(crops, "RULINGS", dict.fromkeys(crops.RULINGS, 1))
    monkeypatch.setattr(crops, "DEPTHS", dict.fromkeys(crops.DEPTHS, 1))
    faces, words, rng = load_faces(work), Words(work), Random(0)
    source = crops.Crops(work / "pages.db", [form(faces, words, seed) for seed in range(4)])
    greys, marks = zip(*(source.draw(rng) for _ in range(30)), strict=True)
    wanted = np.stack(marks)[:, 0] > 0
    found = np.stack([shipped.marks(grey)[0] for grey in greys]) > 0.5
    assert (wanted & found).sum() > 0.5 * (wanted | found).sum()
