from itertools import islice

import pytest

pytest.importorskip("torch")

import torch

from pretraining.descent import Recipe, descend, orthogonal

RECIPE = Recipe(
    steps=20, batch=4, synthetic=0, muon_rate=0.02, adam_rate=0.02, warm_up=2, cool_down=0.5
)


def run(saved, saves=None, workers=0):
    """Teach a small network to copy its input, and stop it after so many saves."""
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(*sizes, 1) for sizes in ((1, 4), (4, 4), (4, 1))]
    model = torch.nn.Sequential(torch.nn.Dropout(0.1), *layers)

    def batch_at(step):
        return torch.randn(RECIPE.batch, 1, 4, 4, generator=torch.Generator().manual_seed(step))

    def loss_of(batch, _step):
        batch = batch.to(layers[0].weight.device)
        return (model(batch) - batch).square().mean()

    return list(islice(descend(model, batch_at, loss_of, RECIPE, saved, workers), saves))


def test_a_stopped_run_goes_on_as_if_it_had_never_stopped(tmp_path):
    whole = run(tmp_path / "whole.pt")
    assert whole[-1].loss < whole[0].loss / 2
    run(tmp_path / "stopped.pt", saves=8)
    assert run(tmp_path / "stopped.pt") == whole[7:]
    assert run(tmp_path / "stopped.pt") == []


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_workers_change_nothing_in_a_run(tmp_path):
    assert run(tmp_path / "two.pt", workers=2) == run(tmp_path / "none.pt")


def test_the_rates_rise_stay_and_fall():
    assert [RECIPE.pace(step) for step in (1, 2, 11, 16, 20)] == [0.5, 1, 1, 0.5, 0.1]


def test_an_update_is_made_nearly_orthogonal():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonal(torch.randn(8, 24) * torch.arange(1, 9)[:, None]))
    assert 0.6 < values.min() < values.max() < 1.25
