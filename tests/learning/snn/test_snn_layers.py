import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import make_classification
from sklearn.linear_model import RidgeCV
from skrebate import ReliefF
from support import FEATURES, mixed_frame, typed

from dsnn_bench import SNNClassifier
from dsnn_bench.learning.snn import readout
from dsnn_bench.learning.snn.column_weights import TrainingLoss, relief_scores
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.table import Table

METHODS = ["kmeans", "pam", "leader", "random", "per_class", "som"]


def test_readout_equals_scikit_learns_leave_one_out_ridge():
    X, y = make_classification(80, 12, n_informative=4, n_classes=3, random_state=0)
    ours = readout.fit_readout(X, np.eye(3)[y])
    ridges = readout._RELATIVE_RIDGES * X.var(axis=0).mean() * len(X)
    theirs = RidgeCV(ridges).fit(X, np.eye(3)[y])
    assert ours.ridge == pytest.approx(theirs.alpha_)
    np.testing.assert_allclose(X @ ours.weights + ours.biases, theirs.predict(X), atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_prototypes_are_the_asked_number_of_distinct_training_rows(method):
    frame, y = mixed_frame(60)
    frame, y = pd.concat([frame, frame]), np.tile(y, 2)
    model = SNNClassifier(FEATURES, prototypes="17%", prototype_method=method, random_state=0)
    rows = model.fit(frame, y).prototype_rows_
    assert len(frame.iloc[rows].drop_duplicates()) == len(rows) == 20
    np.testing.assert_array_equal(
        model.layer_.prototypes.values, typed(frame, FEATURES).values[rows]
    )


@pytest.mark.parametrize("method", ["kmeans", "pam", "leader", "per_class"])
def test_clustering_finds_planted_clusters(method):
    X = np.add.outer([0, 100, 200], [-1, 0, 1]).reshape(-1, 1)
    model = SNNClassifier(prototypes=3, prototype_method=method, random_state=0)
    rows = model.fit(X, np.repeat([0, 1, 2], 3)).prototype_rows_
    assert (rows // 3).tolist() == [0, 1, 2]
    assert method == "leader" or rows.tolist() == [1, 4, 7]


def test_per_class_selection_spares_a_rare_class():
    X, y = np.arange(100).reshape(-1, 1), np.arange(100) == 41
    assert 41 in SNNClassifier(prototypes=3, prototype_method="per_class").fit(X, y).prototype_rows_


@pytest.mark.parametrize("classes", [2, 3])
def test_relief_equals_skrebate(classes):
    X, y = make_classification(90, 6, n_informative=3, n_classes=classes, flip_y=0, random_state=1)
    table = Table.of_numbers(X)
    ours = relief_scores(table, y, Gower.fit(table), np.random.default_rng(0))
    np.testing.assert_allclose(
        ours, ReliefF(n_neighbors=10).fit(X, y).feature_importances_, atol=1e-9
    )


def test_gradient_of_the_weights_loss():
    frame, y = mixed_frame(30)
    table = typed(frame, FEATURES)
    gower = Gower.fit(table)
    partials = gower.by_column(table, table.take(np.arange(8)))
    loss = TrainingLoss(partials, gower.weights, (y == "ill").astype(int), 0.1)
    at = np.random.default_rng(0).normal(size=8)
    np.testing.assert_allclose(
        loss(at)[1], approx_fprime(at, lambda x: loss(x)[0], 1e-7), atol=1e-4
    )


@pytest.mark.parametrize("weights", ["relieff", "learned"])
def test_weights_find_the_columns_that_matter(weights):
    X = np.random.default_rng(0).normal(size=(200, 8))
    model = SNNClassifier(weights=weights, random_state=0).fit(X, X[:, 2] + X[:, 5] > 0)
    assert set(model.layer_.gower.weights.argsort()[-2:]) == {2, 5}
