import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit
from support import FEATURES, mixed_frame, typed

from dsnn_bench import WeightedSNNClassifier
from dsnn_bench.learning.wsnn.distances import fit_distance
from dsnn_bench.learning.wsnn.evidence import BIAS_VARIANCE, Evidence, learn_blend
from dsnn_bench.learning.wsnn.kernel_readout import fit_kernel_readout


def labelled_table(rows):
    frame, y = mixed_frame(rows)
    return typed(frame, FEATURES), (y == "ill").astype(int)


@given(st.integers(0, 999), st.sampled_from([0, 0.3]))
def test_every_types_distance_makes_a_kernel(seed, gaps):
    for feature, cells in typed(mixed_frame(25, gaps, seed)[0], FEATURES).columns():
        distances = fit_distance(feature, cells).between(cells, cells)
        assert 0 <= distances.min() <= distances.max() <= 1
        np.testing.assert_allclose(distances.diagonal(), 0, atol=1e-12)
        assert np.linalg.eigvalsh(1 - distances).min() > -1e-8


@pytest.mark.parametrize("terms", ["both", "additive", "multiplicative"])
def test_gradient_matches_finite_differences(terms):
    evidence = Evidence(*labelled_table(40), np.ones(8), terms)
    at = np.random.default_rng(0).normal(scale=0.4, size=13)
    expected = approx_fprime(at, lambda logs: evidence(logs)[0], 1e-7)
    np.testing.assert_allclose(evidence(at)[1], expected, atol=1e-4)


@pytest.mark.parametrize("prototypes", [60, 20])
def test_the_output_solves_the_ridge_problem(prototypes):
    table, y = labelled_table(60)
    learned, indices = (
        learn_blend(table, y, np.ones(8), "both", each_weight=True),
        np.arange(prototypes),
    )
    covariance = (
        learned.blend.peak * learned.blend.between(table, table.take(indices)) + BIAS_VARIANCE
    )
    targets = np.eye(2)[y] - np.bincount(y) / 60
    expected = np.linalg.solve(
        covariance.T @ covariance + learned.noise * covariance[indices], covariance.T @ targets
    )
    found = fit_kernel_readout(table, y, indices, learned).weights / learned.blend.peak
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4))
    chance = expit(2 * X[:, 0] - 1)
    model = WeightedSNNClassifier(random_state=0).fit(X[:800], (rng.random(1500) < chance)[:800])
    assert np.abs(model.predict_proba(X[800:])[:, 1] - chance[800:]).mean() < 0.06


def test_missing_is_informative():
    x = np.random.default_rng(0).normal(size=(100, 2))
    x[::2, 0] = np.nan
    assert (
        WeightedSNNClassifier(random_state=0)
        .fit(x[:60], np.isnan(x[:60, 0]))
        .score(x[60:], np.isnan(x[60:, 0]))
        == 1
    )


def test_fixed_weights_keep_their_proportions():
    frame, y = mixed_frame()
    model = WeightedSNNClassifier(FEATURES, weights={"age": 0, "hour": 3}, random_state=0).fit(
        frame, y
    )
    weights = model.feature_weights_
    assert [
        weights[name] / weights["pulse"] for name in ("age", "hour", "region")
    ] == pytest.approx([0, 3, 2])
