"""A setting that changes nothing is named, and one that is named changes nothing."""

import numpy as np
import pandas as pd
import pytest
from every_model import EVERY_MODEL, fitted
from sklearn.base import clone
from support import mixed_frame, refusal, results_of, write_spec

from dsnn_bench import KNNClassifier

OTHER_VALUES = {
    "measure": {"family": "inverse", "a": 3},
    "aggregation": "multiplicative",
    "power": 3,
    "weights": {"age": 9},
    "encode": "ranks",
    "scale": "none",
    "gamma": 5,
    "degree": 2,
    "ridge": 50,
    "rotate": False,
    "unit": "relu",
    "loss": "squared",
    "optimizer": "sgd",
    "learning_rate": 0.3,
    "batch_size": 7,
    "initial_sd": 0.5,
    "dropout": 0.6,
    "inverted_dropout": False,
    "epochs": 2,
    "patience": 1,
    "validation": 0.5,
    "nominal_update": "chance",
    "carry_remainder": False,
    "linguistic": "ranks",
}


@pytest.mark.parametrize(
    "model",
    [model for model in EVERY_MODEL if model.idle_settings()],
    ids=lambda m: type(m).__name__,
)
def test_what_is_called_idle_changes_no_score(model):
    frame, y = mixed_frame(60)
    changed = clone(model).set_params(
        **{name: OTHER_VALUES[name] for name in model.idle_settings()}
    )
    with pytest.warns(UserWarning, match="has no effect"):
        scores = [fitted(one, frame, y).predict_with_scores(frame)[1] for one in (model, changed)]
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize(
    ("models", "words"),
    [
        (
            {"KNN": {"weights": {"age": 0}}},
            "KNN.weights: it has no effect; it would with `metric: gower`",
        ),
        ({"SNN": {"dropout": [0, 0.5]}}, "SNN.dropout: it has no effect"),
        ({"SVM": {"kernel": "rbf", "degree": 2}}, "it would with `kernel: poly`"),
    ],
)
def test_a_spec_with_one_is_refused(tmp_path, models, words):
    assert words in refusal("check", write_spec(tmp_path, models))


def test_a_setting_that_acts_at_some_grid_point_is_taken(tmp_path):
    models = {"KNN": {"weights": {"age": 0}, "metric": ["euclidean", "gower"]}}
    results = results_of(write_spec(tmp_path, models))
    assert (results.summary["status"][0], results.run["warnings"], results.findings) == (
        "ok",
        [],
        [],
    )


def test_from_python():
    with pytest.warns(UserWarning, match="`weights` has no effect"):
        KNNClassifier(neighbors=1, weights={"a": 0}).fit(pd.DataFrame({"a": [1, 2]}), [0, 1])
