"""The jackknife and the interval, against the textbook's answers where it has one."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn.metrics import f1_score
from statsmodels.stats.proportion import proportion_confint
from support import results_of, write_spec

from dsnn_bench.scoring.intervals import (
    Training,
    difference_with_interval,
    instability,
    interval,
    with_interval,
)
from dsnn_bench.scoring.jackknife import Jackknife, Part
from dsnn_bench.tasks.metrics import METRICS, metrics_of
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions


def with_errors(errors, **roles):
    return Predictions(Outcomes(np.zeros(len(errors)), **roles), errors)


def with_probabilities(y, risks):
    scores = np.c_[1 - risks, risks]
    return Predictions(Outcomes(y), scores.argmax(axis=1), scores, True, positive=1)


def standard_error(predictions, name, folds=None):
    folds = folds or [np.arange(len(predictions.truth))]
    parts = [Part(rows, partial(METRICS[name].weighted, predictions.take(rows))) for rows in folds]
    return np.linalg.norm(Jackknife(predictions.outcomes, folds, 0).influence(parts))


def test_a_mean_has_its_usual_standard_error():
    errors = np.random.default_rng(0).random(300)
    assert standard_error(with_errors(errors), "mae") == pytest.approx(stats.sem(errors))


def test_groups_give_the_cluster_robust_standard_error():
    rng, groups = np.random.default_rng(0), np.arange(300) % 30
    errors = rng.random(30)[groups] + rng.random(300)
    fit = sm.OLS(errors, np.ones(300)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert standard_error(with_errors(errors, groups=groups), "mae") == pytest.approx(fit.bse[0])


def test_a_fold_that_is_one_group_leaves_with_it():
    errors, groups = np.random.default_rng(0).random(60), np.repeat(range(4), [5, 10, 15, 30])
    folds = [np.flatnonzero(groups == group) for group in range(4)]
    expected = stats.sem([errors[rows].mean() for rows in folds])
    found = standard_error(with_errors(errors, groups=groups), "mae", folds)
    assert found == pytest.approx(expected)


def test_auc_has_delongs_standard_error():
    rng = np.random.default_rng(0)
    y = (rng.random(500) < 0.3).astype(int)
    risks = stats.norm.cdf(y + rng.normal(size=500))
    won = risks[y == 1, None] > risks[y == 0]
    expected = 100 * np.hypot(stats.sem(won.mean(axis=0)), stats.sem(won.mean(axis=1)))
    found = standard_error(with_probabilities(y, risks), "roc_auc")
    assert found == pytest.approx(expected, rel=0.01)


def test_any_metric_gets_what_leaving_out_each_row_gives():
    rng = np.random.default_rng(0)
    predictions = with_probabilities(rng.integers(2, size=40), rng.random(40))
    y, said = predictions.truth, predictions.predicted
    without = [100 * f1_score(np.delete(y, row), np.delete(said, row)) for row in range(40)]
    assert standard_error(predictions, "f1") == pytest.approx(np.std(without) * np.sqrt(39))


def test_the_blocks_of_a_large_table_ignore_the_order_of_its_file():
    errors = np.sort(np.random.default_rng(0).random(20_000))
    folds = [np.arange(start, 20_000, 8) for start in range(8)]
    found = standard_error(with_errors(errors), "mae", folds)
    assert found == pytest.approx(stats.sem(errors), rel=0.15)


def test_rows_in_time_order_may_resemble_their_neighbours():
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        times = rng.permutation(2000)
        errors = 50 + signal.lfilter([1], [1, -0.8], rng.normal(size=2000))[times]
        found.append(standard_error(with_errors(errors, times=times), "mae"))
    assert np.mean(found) == pytest.approx(1 / (1 - 0.8) / np.sqrt(2000), rel=0.1)


@pytest.mark.parametrize("wrong", [1, 3, 20, 100, 200])
def test_accuracy_has_wilsons_interval(wrong):
    y = np.arange(400) % 2
    said = np.where(np.arange(400) < wrong, 1 - y, y)
    _, *ends = with_interval(Predictions(Outcomes(y), said), METRICS["accuracy"], 0)
    wilson = 100 * np.array(proportion_confint(400 - wrong, 400, method="wilson"))
    np.testing.assert_allclose(ends, wilson, atol=0.06)


def test_finding_all_of_a_few_rows_is_not_certain():
    y = (np.arange(400) < 12).astype(int)
    found = with_interval(with_probabilities(y, y * 1.0), METRICS["sensitivity"], 0)
    assert found == pytest.approx((100, 100 * 12 / 15, 100))


def test_a_test_file_of_one_class_has_an_interval_too():
    y = np.zeros(97, dtype=int)
    assert with_interval(Predictions(Outcomes(y), y), METRICS["accuracy"], 0).low == 97


def test_under_heavy_tails_the_interval_reaches_towards_larger_errors():
    errors = np.random.default_rng(0).lognormal(size=400)
    value, low, high = with_interval(with_errors(errors), METRICS["rmse"], 0)
    assert high - value > 2 * (value - low) > 0


def test_an_outlier_is_expected_three_more_times():
    errors = np.r_[1001.0, np.ones(999)]
    value, _, high = with_interval(with_errors(errors), METRICS["mae"], 0)
    quantile = stats.t.ppf(0.975, 4)
    wilson = quantile**2 / 2 + np.hypot(quantile, quantile**2 / 2)
    assert (value, high - value) == pytest.approx((2, wilson + 3 * (1 - 3 / 1000**0.5)), rel=0.01)


def test_a_few_large_groups_give_few_degrees_of_freedom():
    groups = np.r_[np.repeat(range(8), 50), 8 + np.arange(92)]
    y = np.zeros(len(groups), dtype=int)
    predictions = Predictions(Outcomes(y, groups), groups % 2)
    value, low, high = with_interval(predictions, METRICS["accuracy"], 0)
    expected = stats.t.ppf(0.975, 7) * standard_error(predictions, "accuracy")
    assert (value - low, high - value) == pytest.approx((expected, expected), rel=0.01)


def test_a_certain_mistake_does_not_tilt_the_slopes_interval():
    rng = np.random.default_rng(0)
    risks = rng.random(300)
    y = (rng.random(300) < risks).astype(int)
    y[0], risks[0] = 1, 0
    value, low, high = with_interval(with_probabilities(y, risks), METRICS["calibration_slope"], 0)
    assert value < 0.75 < 1 < high
    assert high - value == pytest.approx(value - low)


@pytest.mark.parametrize(("name", "moves"), [("accuracy", [-2, -1]), ("brier", [1, 2])])
def test_a_bias_moves_both_ends_towards_the_worse_scores(name, moves):
    rng, metric = np.random.default_rng(0), METRICS[name]
    predictions = with_probabilities(rng.integers(2, size=400), rng.random(400))
    error = standard_error(predictions, name)
    influence = np.tile([1, -1], 200) * error / 20
    plain, biased = (
        np.array(interval(metric.of(predictions), influence, metric, predictions, training))
        for training in (Training(), Training(bias=0.25))
    )
    np.testing.assert_allclose((biased - plain) / error, 0.25 * np.array([0, *moves]))


def test_a_difference_has_the_paired_t_interval():
    first, second = np.random.default_rng(0).random((2, 50))
    found = difference_with_interval(with_errors(first), with_errors(second), METRICS["mae"], 0)
    assert found[1:] == pytest.approx(stats.ttest_rel(first, second).confidence_interval())


@given(st.integers(0, 999), st.integers(6, 40), st.sampled_from(metrics_of("classification")))
def test_an_interval_holds_its_score_and_changes_no_prediction(seed, rows, metric):
    rng = np.random.default_rng(seed)
    y, risks = np.arange(rows) % 2, rng.uniform(0.01, 0.99, rows)
    predictions = with_probabilities(y.copy(), risks)
    value, low, high = with_interval(predictions, metric, seed)
    assert np.isnan(value) or metric.limits[0] <= low <= value <= high <= metric.limits[1]
    np.testing.assert_array_equal(predictions.truth, y)
    np.testing.assert_array_equal(predictions.positive_scores, risks)


def test_instability_is_the_part_of_the_losses_that_the_training_rows_set():
    rng = np.random.default_rng(0)
    own, *fresh = rng.normal(size=(3, 20_000))
    # Each of seven training folds adds to a row's loss. The repeats differ in about one of eight.
    parts = rng.normal(0, np.sqrt(0.5 / 8), (9, 20_000))
    swayed = own + np.array([parts[:8].sum(axis=0), parts[1:].sum(axis=0)])
    assert instability(swayed, 8, most=1) == pytest.approx(0.5 / 1.5, abs=0.03)
    assert instability(np.array([own, own]), 8, most=1) == 0
    assert instability(np.array(fresh), 8, most=0.4) == instability(own[None], 8, most=0.4) == 0.4


def test_an_unstable_model_gets_the_wider_interval_for_the_same_rows(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 4))).add_prefix("x")
    y = frame["x0"] + rng.normal(size=600) > 0
    models, cv = {"Linear": {}, "KNN": {"neighbors": 1}}, {"folds": 8, "repeats": 2}
    summary = results_of(write_spec(tmp_path, models, frame, y, cv=cv)).summary
    share = summary["accuracy_corrected"] / 100
    binomial = 100 * 2 * 1.96 * np.sqrt(share * (1 - share) / 600)
    linear, nearest = (summary["accuracy_high"] - summary["accuracy_low"]) / binomial
    assert linear == pytest.approx(1, abs=0.05)
    assert 1.08 < nearest < np.sqrt(4 / 3)
