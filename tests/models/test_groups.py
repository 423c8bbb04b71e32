"""Validation inside a fit must not see the other rows of a row's subject."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, cross_val_score
from support import cli, repeated_measures, results_of, write_spec

from dsnn_bench import (
    DSNNClassifier,
    InputError,
    KNNClassifier,
    MLPClassifier,
    RBFClassifier,
    SNNClassifier,
    WeightedSNNClassifier,
    load_model,
)
from dsnn_bench.learning.snn import readout
from dsnn_bench.learning.snn.column_weights import relief_scores
from dsnn_bench.learning.validation import fold_masks, hold_out, left_out_residuals
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.table import Table

GUESSING = np.log(2)


@pytest.mark.parametrize(
    "model",
    [
        SNNClassifier(),
        RBFClassifier(),
        DSNNClassifier(hidden=50),
        MLPClassifier(hidden=200, unit="relu", learning_rate=0.01),
    ],
    ids=repr,
)
def test_with_nothing_to_learn_a_model_admits_it(model):
    X, y, subjects = repeated_measures(120)
    new, truth, _ = repeated_measures(400, seed=1)
    model.set_params(random_state=0)
    assert log_loss(truth, model.fit(X, y, subjects).predict_proba(new)) < 1.1 * GUESSING
    assert log_loss(truth, model.fit(X, y).predict_proba(new)) > 1.2 * GUESSING


@pytest.mark.parametrize("size", [1, 3, 20])
def test_left_out_residuals_equal_those_of_refitting(size):
    rng = np.random.default_rng(0)
    X, Y, groups = rng.normal(size=(50, 6)), rng.normal(size=(50, 2)), rng.permutation(50) // size

    def solve(rows):
        return np.linalg.solve(X[rows].T @ X[rows] + np.eye(6), X[rows].T @ Y[rows])

    root = X @ np.linalg.cholesky(np.linalg.inv(X.T @ X + np.eye(6)))
    expected = [Y[row] - X[row] @ solve(groups != groups[row]) for row in range(50)]
    found = left_out_residuals(root, Y - X @ solve(groups >= 0), groups if size > 1 else None)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_large_table_validates_its_ridge_term_on_whole_groups(monkeypatch):
    monkeypatch.setattr(readout, "MOST_VALIDATION_ROWS", 300)
    X, y, subjects = repeated_measures(120)
    activations = np.exp(-np.square(X.values[:, None] - X.values[::5]).sum(axis=2) / 10)
    doubts = readout.fit_readout(activations, np.eye(2)[y], subjects).probabilities(activations)
    assert doubts.max(axis=1).mean() < 0.7


@given(st.integers(0, 999), st.integers(2, 30))
def test_held_out_rows_and_folds_part_no_group(seed, count):
    rng = np.random.default_rng(seed)
    groups, y = np.r_[0, 1, rng.integers(count, size=58)], rng.integers(3, size=60)
    held, folds = hold_out(y, groups, 0.15, rng), fold_masks(60, groups, 4)
    assert set(y[~held]) == set(y)
    assert (np.sum(folds, axis=0) == 1).all()
    for mask in [held, *folds]:
        assert not set(groups[mask]) & set(groups[~mask])


def test_one_of_a_few_sites_is_held_out():
    sites = np.arange(90) // 30
    assert hold_out(np.arange(90) % 2, sites, 0.15, np.random.default_rng(0)).sum() == 30


def test_relief_does_not_credit_a_column_for_naming_the_subject():
    X, y, subjects = repeated_measures(60)
    plain = Table.of_numbers(X.values)
    grouped = Table(plain.names, plain.features, plain.values, subjects)
    with_twins, without = (
        relief_scores(table, y, Gower.fit(table), np.random.default_rng(0)).mean()
        for table in (plain, grouped)
    )
    assert abs(without) < with_twins / 3


def test_groups_may_be_any_labels_and_bad_ones_are_refused():
    X, y, subjects = repeated_measures(20)
    model = SNNClassifier(random_state=0)
    expected = model.fit(X, y, subjects).predict_proba(X)
    names = pd.Series([f"p{subject}" for subject in subjects], index=X.index[::-1])
    for groups in (names, names.tolist(), names.astype("category"), names.to_frame()):
        np.testing.assert_array_equal(model.fit(X, y, groups=groups).predict_proba(X), expected)
    alone = model.fit(X, y).predict_proba(X)
    for groups in (np.arange(120), np.zeros(120, dtype=int)):
        np.testing.assert_array_equal(model.fit(X, y, groups).predict_proba(X), alone)
    with pytest.raises(InputError, match="each of the 120 rows"):
        model.fit(X, y, subjects[1:])
    with pytest.raises(InputError, match="position 7"):
        model.fit(X, y, np.where(np.arange(120) == 7, np.nan, subjects))


@pytest.mark.parametrize("model", [SNNClassifier(), WeightedSNNClassifier()], ids=repr)
def test_a_class_that_lies_in_one_group_is_still_learned(model):
    rng, sites = np.random.default_rng(0), np.arange(300) // 50
    X, y = rng.normal(size=(300, 3)), sites == 0
    X[y, 0] += 6
    with pytest.warns(UserWarning, match="all its training rows in one group"):
        model.set_params(random_state=0).fit(X, y, sites)
    assert model.predict_proba([[6, 0, 0], [0, 0, 0]])[[0, 1], [1, 0]].min() > 0.8


def test_scikit_learns_routing_brings_the_groups_unasked():
    X, y, subjects = repeated_measures(120)
    with config_context(enable_metadata_routing=True):
        scores = cross_val_score(
            SNNClassifier(random_state=0),
            X,
            y,
            cv=GroupKFold(3),
            scoring="neg_log_loss",
            params={"groups": subjects},
        )
    assert -scores.mean() < 1.1 * GUESSING


@pytest.mark.parametrize("selection", ["best", "nested"])
def test_run_and_fit_pass_the_groups_on(tmp_path, selection):
    X, y, subjects = repeated_measures(60)
    models = {"SNN": {"p": [0.1, 1]}, "Outside": {"estimator": "dsnn_bench.RBFClassifier"}}
    spec = write_spec(
        tmp_path,
        models,
        X.assign(subject=subjects),
        y,
        {"features": dict.fromkeys(X, "numeric")},
        cv={"group": "subject", "folds": 3, "repeats": 1, "selection": selection},
        metrics=["log_loss"],
    )
    assert results_of(spec).summary["log_loss"].max() < 1.1 * GUESSING
    cli("fit", spec, "--model", "SNN", "-o", "m.skops", "--include-rows", "--jobs", 1)
    new, truth, _ = repeated_measures(200, seed=1)
    assert log_loss(truth, load_model(Path("m.skops")).predict_proba(new)) < 1.1 * GUESSING


@pytest.mark.parametrize(
    ("third", "is_warned"),
    [
        (np.tile([1.0, 5.0], 30), True),
        (np.linspace(0.5, 2, 60), True),
        (np.arange(60) // 2 * 1.0, False),
        (np.arange(60) % 3, False),
    ],
)
def test_weights_in_the_place_of_groups_draw_a_warning(recwarn, third, is_warned):
    KNNClassifier().fit(np.arange(60)[:, None], np.arange(60) // 30, third)
    assert any("sample weights" in str(warning.message) for warning in recwarn) == is_warned
