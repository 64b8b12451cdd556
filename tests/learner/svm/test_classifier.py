import numpy as np
import pytest
from river import checks, datasets, evaluate, linear_model, metrics, preprocessing

from copista import OnlineSVM


def test_it_passes_rivers_estimator_checks():
    checks.check_estimator(OnlineSVM())


def test_it_beats_a_perceptron_in_a_pipeline_under_progressive_validation():
    ours, peer = (
        evaluate.progressive_val_score(
            datasets.Phishing(), preprocessing.StandardScaler() | model, metrics.Accuracy()
        ).get()
        for model in (OnlineSVM(C=10, gamma=0.1), linear_model.Perceptron())
    )
    assert ours > peer > 0.8


def test_it_predicts_from_the_first_example_on():
    model = OnlineSVM()
    assert model.predict_one({"a": 1}) is None
    model.learn_one({"a": 1}, "x")
    assert model.predict_proba_one({"a": 5, "new": 1}) == {"x": 1.0}


def test_arrays_and_dicts_are_the_same_features():
    x = np.random.default_rng(0).normal(size=(80, 12))
    model = OnlineSVM()
    for row in x:
        model.learn_one(dict(enumerate(row)), bool(row[10] > 0))
    assert model.predict_array(x).tolist() == [model.predict_one(dict(enumerate(r))) for r in x]


def test_a_missing_value_is_refused_and_leaves_the_model_sound():
    model = OnlineSVM()
    model.learn_one({"a": 0.0}, 0)
    with pytest.raises(ValueError, match="finite"):
        model.learn_one({"a": float("nan")}, 2)
    model.learn_one({"a": 3.0}, 1)
    assert model.classes == [0, 1]
    assert model.predict_one({"a": 2.9}) == 1
