"""One contract for every regressor, and scikit-learn's answers where it has the same model."""

import numpy as np
import pandas as pd
import pytest
from every_model import EVERY_REGRESSOR, REGRESSORS, fitted
from sklearn import linear_model, neighbors, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_regression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import mixed_costs, repeated_measures

from dsnn_bench import DSNNRegressor, InputError, SNNRegressor, WeightedSNNRegressor
from dsnn_bench.models.external import ExternalRegressor

every_regressor = pytest.mark.parametrize(
    "model", EVERY_REGRESSOR, ids=lambda model: type(model).__name__
)
NETWORKS = [WeightedSNNRegressor(), SNNRegressor(), DSNNRegressor(hidden=50)]
every_network = pytest.mark.parametrize("model", NETWORKS, ids=lambda model: type(model).__name__)


@pytest.mark.usefixtures("_wsnn_training")
@every_regressor
def test_contract_on_every_type_with_missing_cells(model):
    (frame, y), (rows, truth) = mixed_costs(160, 0.05), mixed_costs(200, 0.05, seed=1)
    before = frame.copy()
    first = fitted(model, frame, y)
    together = first.predict(rows)

    assert first.score(rows, truth) > 0.4
    pd.testing.assert_frame_equal(frame, before)
    np.testing.assert_array_equal(fitted(model, frame, y).predict(rows), together)
    np.testing.assert_allclose(
        [first.predict(rows[at : at + 1])[0] for at in range(4)], together[:4]
    )
    np.testing.assert_array_equal(first.predict(rows.iloc[:, ::-1].assign(extra=1)), together)
    assert np.isfinite(first.predict(rows.assign(region="unseen", age=1e6))).all()
    assert np.isfinite(first.predict(rows.mask(np.ones(rows.shape, bool)))).all()
    with pytest.raises(InputError, match="'age'"):
        first.predict(rows.drop(columns="age"))


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.filterwarnings("ignore:.*asks for more")
@every_regressor
def test_hollow_columns_and_a_constant_target(model):
    frame, y = mixed_costs(30)
    hollow = frame.assign(age=np.nan, region=None, stage=None, pain=None, hiv=None, pulse=70)
    assert np.isfinite(fitted(model, hollow, y).predict(frame)).all()
    np.testing.assert_allclose(fitted(model, frame, np.full(30, 0.1)).predict(frame), 0.1)


@pytest.mark.usefixtures("_wsnn_training")
@every_network
def test_the_targets_unit_changes_nothing_else(model):
    (frame, y), (rows, _) = mixed_costs(), mixed_costs(seed=1)
    y = np.exp(y / 200)
    model.set_params(random_state=0)
    plain = fitted(model, frame, y)
    expected, explained = plain.predict(rows), plain.explain(rows)
    for scale, shift in [(1000, 0), (1, -1e6), (-0.3, 7), (1e-200, 0)]:
        changed = fitted(model, frame, scale * y + shift)
        np.testing.assert_allclose((changed.predict(rows) - shift) / scale, expected, 1e-7)
        pd.testing.assert_frame_equal(changed.explain(rows), explained)


@pytest.mark.slow
@every_network
def test_with_nothing_to_learn_in_repeated_measures_it_keeps_to_the_mean(model):
    (X, _, subjects), (new, _, _) = repeated_measures(120), repeated_measures(100, seed=1)
    y = np.random.default_rng(1).normal(size=120)[subjects]
    model.set_params(random_state=0)
    grouped, unaware = (model.fit(X, y, groups).predict(new).std() for groups in (subjects, None))
    assert grouped < 0.3 < unaware


@pytest.mark.parametrize("y", [[1, np.inf, 2], [1, np.nan, 2], ["1", "two", "3"]], ids=str)
def test_a_target_that_is_not_all_finite_numbers_is_refused(y):
    with pytest.raises(ValueError, match=r"\by\b"):
        SNNRegressor().fit([[0], [1], [2]], y)


@pytest.mark.parametrize(
    ("name", "settings", "theirs"),
    [
        ("linear", {"C": 0.1}, linear_model.Ridge(10)),
        ("knn", {"neighbors": 3}, neighbors.KNeighborsRegressor(3)),
        ("svm", {"kernel": "rbf", "C": 2, "epsilon": 0.3}, svm.SVR(C=2, epsilon=0.3)),
    ],
)
def test_the_baselines_are_scikit_learns_on_a_standardised_target(name, settings, theirs):
    X, y = make_regression(120, 4, noise=5, random_state=0)
    inner = TransformedTargetRegressor(theirs, transformer=StandardScaler())
    models = REGRESSORS[name](**settings), make_pipeline(StandardScaler(), inner)
    ours, expected = (model.fit(X[:80], y[:80]).predict(X[80:]) for model in models)
    np.testing.assert_allclose(ours, expected, atol=0.005 * y.std())


def test_a_foreign_regressor_gets_the_target_as_it_is():
    X, y = make_regression(80, 3, random_state=0)
    counts = np.exp(y / y.std()).round()
    ours = ExternalRegressor(estimator="sklearn.linear_model.PoissonRegressor", scale="none")
    theirs = linear_model.PoissonRegressor()
    np.testing.assert_allclose(*(model.fit(X, counts).predict(X) for model in (ours, theirs)))
