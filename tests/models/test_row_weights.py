"""Row weights reach the training of every model."""

import numpy as np
import pandas as pd
import pytest
from every_model import DEFAULT_REGRESSORS, DEFAULTS, MODELS
from sklearn.base import clone
from sklearn.linear_model import Ridge
from support import mixed_frame

from dsnn_bench import InputError, LinearClassifier, SNNClassifier
from dsnn_bench.learning.snn.readout import regress
from dsnn_bench.models.external import ExternalClassifier

pytestmark = pytest.mark.usefixtures("_wsnn_training")
OTHER_PATHS = [
    MODELS["knn"](metric="gower"),
    MODELS["perceptron"](pocket=True, epochs=20, random_state=0),
    MODELS["wsnn"](prototypes=30, random_state=0),
    MODELS["lightgbm"](params={"early_stopping_rounds": 5}, random_state=0),
    ExternalClassifier(class_weight="balanced"),
]


@pytest.mark.parametrize(
    "model", [*DEFAULTS, *OTHER_PATHS, *DEFAULT_REGRESSORS], ids=lambda model: type(model).__name__
)
def test_the_heavier_of_two_contradicting_populations_wins(model):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=240), "z": rng.normal(size=240)})
    is_heavy = rng.random(240) < 0.4
    y = np.where(is_heavy, frame["x"] > 0, frame["x"] < 0).astype(int)
    rows = pd.DataFrame({"x": rng.choice([-1, 1], 200) * rng.uniform(0.5, 1.5, 200), "z": 0.0})
    rows["z"] += rng.normal(size=200)

    def agreement(**weights):
        predicted = clone(model).fit(frame, y, **weights).predict(rows)
        return np.mean((predicted > 0.5) == (rows["x"] > 0))

    assert agreement(sample_weight=np.where(is_heavy, 1, 0.02)) > 0.7
    assert agreement(sample_weight=np.where(is_heavy, 0.02, 1)) < 0.3


def test_a_row_of_weight_zero_is_left_out_and_prototypes_keep_their_positions():
    frame, y = mixed_frame(60, gaps=0)
    frame, kept = frame.select_dtypes("number"), np.arange(60) % 3 > 0
    model = SNNClassifier(prototypes=8, random_state=0)
    weighted = clone(model).fit(frame, y, sample_weight=kept.astype(float))
    without = clone(model).fit(frame[kept], y[kept])
    np.testing.assert_allclose(weighted.predict_proba(frame), without.predict_proba(frame), 1e-4)
    assert (
        weighted.prototype_rows_.tolist() == np.arange(60)[kept][without.prototype_rows_].tolist()
    )


@pytest.mark.parametrize("groups", [None, np.arange(30) // 3], ids=["rows", "groups"])
def test_the_readout_and_its_held_out_rows_are_scikit_learns_weighted_ridge(groups):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(30, 4)), rng.normal(size=(30, 1)), rng.lognormal(size=30)
    readout, held_out = regress(X, y, groups, ridge=2.0, sample_weight=weights)
    weights, units = weights / weights.mean(), np.arange(30) if groups is None else groups
    np.testing.assert_allclose(readout.outputs(X)[:, 0], Ridge(2).fit(X, y, weights).predict(X))
    for row in range(30):
        others = units != units[row]
        expected = Ridge(2).fit(X[others], y[others], weights[others]).predict(X[[row]])
        assert held_out[row] == pytest.approx(expected)


def test_balanced_classes_are_balanced_by_their_weight():
    frame, y = mixed_frame(60, gaps=0)
    times = np.where(y == "ill", 3, 1)
    weighted = LinearClassifier(class_weight="balanced").fit(frame, y, sample_weight=times)
    repeated = clone(weighted).fit(frame.loc[frame.index.repeat(times)], y.repeat(times))
    np.testing.assert_allclose(weighted.class_weights_, repeated.class_weights_)


def test_weights_are_never_ignored():
    frame, y = mixed_frame(30)
    neighbours = ExternalClassifier(estimator="sklearn.neighbors.KNeighborsClassifier")
    with pytest.raises(InputError, match="KNeighborsClassifier takes no `sample_weight`"):
        neighbours.fit(frame, y, sample_weight=np.ones(30))
    with pytest.raises(InputError, match="no negative weight"):
        LinearClassifier().fit(frame, y, sample_weight=np.arange(30) - 1)
