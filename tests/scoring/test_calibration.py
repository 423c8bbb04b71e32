"""Calibration against statsmodels, and net benefit against what dcurves 1.1.7 gave."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from support import TESTS, rare_outcome, refusal, results_of, write_spec

from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.curves import decision_curve
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

CALIBRATION = ["calibration_slope", "calibration_intercept", "observed_expected"]


def predictions(is_positive, probabilities, positive=1):
    scores = np.column_stack([1 - probabilities, probabilities])[:, :: 1 if positive else -1]
    truth = np.where(is_positive, positive, 1 - positive)
    return Predictions(Outcomes(truth), scores.argmax(axis=1), scores, True, positive)


def by_statsmodels(y, probabilities, weights=None):
    y, logits = np.asarray(y, dtype=float), logit(np.asarray(probabilities))
    common = {"family": sm.families.Binomial(), "freq_weights": weights}
    slope = sm.GLM(y, sm.add_constant(logits), **common).fit().params[1]
    (intercept,) = sm.GLM(y, np.ones(len(y)), offset=logits, **common).fit().params
    ratio = np.average(y, weights=weights) / np.average(probabilities, weights=weights)
    return [slope, intercept, ratio]


@given(st.integers(0, 999), st.integers(0, 1), st.floats(0.3, 3), st.floats(-2, 2))
def test_every_weighting_equals_statsmodels(seed, positive, stretch, shift):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-1, 1.2, 80)
    y, probabilities = rng.random(80) < expit(log_odds), expit(stretch * log_odds + shift)
    weights = rng.integers(0, 4, (2, 80)).astype(float)
    found = predictions(y, probabilities, positive)
    ours = np.array([METRICS[name].weighted(found, weights) for name in CALIBRATION]).T
    expected = [by_statsmodels(y, probabilities, resampled) for resampled in weights]
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("y", "probabilities"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4]),
        ([0, 0, 1, 1], [0.1, 0.3, 0.3, 0.4]),
        ([1, 1, 0, 0], [0.1, 0.2, 0.3, 0.4]),
        ([0, 1, 0, 1], [0.3, 0.3, 0.3, 0.3]),
        ([0, 0, 0, 0], [0.1, 0.2, 0.3, 0.4]),
    ],
)
def test_a_slope_that_is_infinite_or_undefined_is_blank(y, probabilities):
    assert np.isnan(METRICS["calibration_slope"].of(predictions(y, np.array(probabilities))))


def test_probabilities_of_0_and_1_count_as_the_floor_of_log_loss():
    y = np.array([0] * 9 + [1] + [1] * 9 + [0])
    found = predictions(y, np.repeat([0.0, 1.0], 10))
    assert METRICS["calibration_slope"].of(found) == pytest.approx(np.log(9) / np.log(1e15))


def test_net_benefit_and_the_decision_curve_equal_those_of_dcurves():
    rows = pd.read_csv(TESTS / "oracles/dcurves_rows.csv")
    expected = pd.read_csv(TESTS / "oracles/dcurves_net_benefit.csv", index_col="threshold")
    metric = METRICS["net_benefit"]
    for positive in (0, 1):
        found = predictions(rows["outcome"], rows["probability"].to_numpy(), positive)
        everyone = predictions(rows["outcome"], np.ones(len(rows)), positive)
        for threshold, (of_model, of_all) in expected.iterrows():
            assert metric.of(found.at_threshold(threshold)) == pytest.approx(of_model, abs=1e-9)
            baseline = Threshold.parse(threshold).for_baseline(everyone)
            assert metric.of(baseline) == pytest.approx(of_all, abs=1e-9)
    curve = pd.Series(*decision_curve(found, 0.5)[::-1])
    np.testing.assert_allclose(curve[expected.index[:-1]], expected["model"].iloc[:-1], atol=1e-6)


def test_a_run_pools_each_repeat_and_scores_the_test_file(tmp_path):
    later, later_y = rare_outcome(seed=1)
    later.assign(y=later_y).to_csv("later.csv", index=False)
    models = {"Linear": {}, "Tree": {"estimator": "sklearn.tree.DecisionTreeClassifier"}}
    keys = {"metrics": ["brier", *CALIBRATION], "cv": {"folds": 3, "repeats": 2}}
    results = results_of(
        write_spec(tmp_path, models, *rare_outcome(), {"test": "later.csv"}, **keys)
    )
    row, rows = results.summary.iloc[0], results.corrected_predictions.query("model == 'Linear'")
    repeats = [by_statsmodels(r["truth"] == "ill", r["p_ill"]) for _, r in rows.groupby("repeat")]
    on_test = results.out_of_fold().labels[0].points[0].test
    tested = by_statsmodels(on_test.is_positive, on_test.positive_scores)
    for name, across_folds, on_file in zip(CALIBRATION, np.mean(repeats, 0), tested, strict=True):
        assert row[f"{name}_corrected"] == pytest.approx(across_folds, abs=1e-5)
        assert row[f"test_{name}"] == pytest.approx(on_file, abs=1e-5)
        assert row[f"{name}_low"] < across_folds < row[f"{name}_high"]
        assert row[f"test_{name}_low"] < on_file < row[f"test_{name}_high"]
    assert results.details["baseline"]["calibration_slope"] is None
    notes = " ".join(score_tables(results)[0].notes)
    assert "Tree gave some rows' true class a probability of 0" in notes
    assert "lack a class" not in notes


@pytest.mark.parametrize("name", CALIBRATION)
def test_calibration_cannot_be_the_primary_metric(tmp_path, name):
    spec = write_spec(tmp_path, {"Linear": {}}, metrics=[name, "brier"])
    assert f"{name} cannot be the primary metric" in refusal("check", spec)


@pytest.mark.parametrize("name", ["net_benefit", "calibration_slope"])
def test_they_need_two_classes(tmp_path, name):
    frame, _ = rare_outcome()
    spec = write_spec(tmp_path, {"Linear": {}}, frame, frame.index % 3, metrics=["brier", name])
    assert f"{name} is for two classes, and this target has 3" in refusal("check", spec)
