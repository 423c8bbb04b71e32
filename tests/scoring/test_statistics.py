import numpy as np
import pandas as pd
import pytest
from baycomp import CorrelatedTTest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from support import mixed_frame, results_of, write_spec

from dsnn_bench.scoring.metrics import METRICS, Predictions
from dsnn_bench.scoring.ranking import rank_models
from dsnn_bench.scoring.results import Results
from dsnn_bench.scoring.selection import bias_corrected
from dsnn_bench.scoring.significance import corrected_t_test, holm, margin_of_error


@given(st.integers(0, 999), st.integers(2, 4))
def test_weighted_metrics_equal_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.arange(40) % classes
    counts = rng.integers(1, 5, (40, classes))  # coarse, so that scores tie
    scores, weights = counts / counts.sum(axis=1, keepdims=True), rng.integers(1, 4, 40)
    predicted = scores.argmax(axis=1)
    weighted = {"sample_weight": weights}
    expected = {
        "accuracy": 100 * metrics.accuracy_score(truth, predicted, **weighted),
        "balanced_accuracy": 100 * metrics.balanced_accuracy_score(truth, predicted, **weighted),
        "macro_f1": 100 * metrics.f1_score(truth, predicted, average="macro", **weighted),
        "roc_auc": 100 * metrics.roc_auc_score(np.eye(classes)[truth], scores, **weighted),
        "log_loss": metrics.log_loss(truth, scores, **weighted),
    }
    found = Predictions(truth, predicted, scores, True)
    ours = {
        name: metric.weighted(found, weights[None] * 1.0)[0] for name, metric in METRICS.items()
    }
    assert ours == pytest.approx(expected)


def test_a_metric_that_a_model_cannot_give_is_blank(tmp_path):
    models = {
        "SVM": {"C": [1, 2]},
        "Votes": {"estimator": "faulty.LabelsOnlyClassifier"},
        "KNN": {},
    }
    summary = results_of(write_spec(tmp_path, models, metrics=["log_loss", "roc_auc"])).summary
    blank = summary[["accuracy", "roc_auc", "log_loss"]].isna().values.tolist()
    assert blank == [[False, False, True], [False, True, True], [False, False, False]]


@pytest.mark.parametrize("seed", range(3))
def test_t_test_agrees_with_baycomp(seed):
    first, second = np.random.default_rng(seed).normal([[80], [79]], 2, (2, 16))
    beyond_zero = min(CorrelatedTTest.probs(first, second, runs=2))
    assert corrected_t_test(first - second, 1 / 7)[1] == pytest.approx(2 * beyond_zero)


def test_the_interval_ends_where_the_test_turns():
    differences = np.random.default_rng(0).normal(1, 2, 16)
    at_the_end = differences - differences.mean() + margin_of_error(differences, 1 / 7)
    assert corrected_t_test(at_the_end, 1 / 7)[1] == pytest.approx(0.05)
    low, high = stats.ttest_1samp(differences, 0).confidence_interval()
    assert margin_of_error(differences) == pytest.approx((high - low) / 2)


def test_t_test_of_equal_models():
    assert corrected_t_test(np.zeros(16), 1 / 7) == (0, 1)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_holm_agrees_with_statsmodels(p_values):
    np.testing.assert_allclose(holm(np.array(p_values)), multipletests(p_values, method="holm")[1])


def stored_run(name, accuracies, table=None, same_as=None, leaky=False, target="y"):
    summary = pd.DataFrame({"model": list("ABCD")[: len(accuracies)], "accuracy": accuracies})
    spec = {"name": name, "dataset": {"target": {"column": target}}}
    data = {"sha256": table or name, "content": (table or name, target), "same_as": same_as}
    return Results(summary.assign(leaky=leaky), None, {}, {"spec": spec, "data": data}, None)


def test_ranks_agree_with_demsars_formulas():
    accuracies = np.random.default_rng(0).normal([80, 81, 83, 78], 2, (12, 4))
    ranking = rank_models([stored_run(f"t{n}", row) for n, row in enumerate(accuracies)])
    ranks = stats.rankdata(-accuracies, axis=1).mean(axis=0)
    statistic = 12 * 12 / (4 * 5) * ((ranks**2).sum() - 4 * 25 / 4)
    error = np.sqrt(4 * 5 / (6 * 12))
    np.testing.assert_allclose(ranking.mean_ranks, ranks)
    assert ranking.friedman_p == pytest.approx(stats.chi2.sf(statistic, 3))
    assert ranking.critical_difference == pytest.approx(2.569 * error, abs=1e-3)  # his table 5
    q = abs(ranks[0] - ranks[2]) / error * np.sqrt(2)
    assert ranking.nemenyi_p.at["A", "C"] == pytest.approx(stats.studentized_range.sf(q, 4, np.inf))


def test_a_table_counts_once_and_leaks_are_not_ranked():
    runs = [
        stored_run("a", [70, 80]),
        stored_run("b", [60, 50]),
        stored_run("a again", [72, 80], table="a"),
        stored_run("a recoded", [74, 80], same_as="a"),
        stored_run("b leaking", [0, 100], table="b", leaky=True),
    ]
    assert rank_models(runs).accuracies.values.tolist() == [[72, 80], [60, 50]]


def test_two_targets_of_one_file_are_two_datasets():
    runs = [stored_run("a", [70, 80]), stored_run("b", [60, 50], table="a", target="z")]
    assert rank_models(runs).accuracies.values.tolist() == [[70, 80], [60, 50]]


def test_on_noise_the_best_point_is_optimistic_but_corrected_and_nested_are_not(tmp_path):
    """Thirty guessers: choosing among them is all that there is to learn."""
    guessers = {"estimator": "faulty.GuessingClassifier", "params": {"salt": list(range(30))}}
    found = []
    for seed in range(5):
        frame = pd.DataFrame({"x": np.random.default_rng(seed).normal(size=100)})
        cv = {"folds": 2, "repeats": 1, "seed": seed, "selection": "nested"}
        nested = results_of(write_spec(tmp_path, {"G": guessers}, frame, np.arange(100) % 2, cv=cv))
        best = nested.folds.groupby("parameters")["accuracy"].mean().max()
        found.append([best, nested.summary["corrected"][0], nested.summary["accuracy"][0]])
    best, corrected, nested = np.mean(found, axis=0)
    assert best > 57
    assert corrected == pytest.approx(50, abs=3)
    assert nested == pytest.approx(50, abs=4)


def test_nested_selection_finds_a_real_difference(tmp_path):
    cv = {"folds": 3, "repeats": 1, "selection": "nested"}
    results = results_of(write_spec(tmp_path, {"KNN": {"neighbors": ["100%", 9]}}, cv=cv))
    assert results.summary["parameters"][0] == '{"neighbors": 9}'
    assert results.summary["accuracy"][0] == pytest.approx(results.folds["accuracy"][3:].mean())


def test_the_bootstrap_draws_whole_groups():
    groups = np.repeat(np.arange(20), 25)
    found = [[Predictions(np.zeros(500, int), groups % 2, None, False)]]
    by_row, by_group = (bias_corrected(found, METRICS["accuracy"], g, 0) for g in (None, groups))
    assert by_group.high - by_group.low > 3 * (by_row.high - by_row.low)


def test_a_rare_class_pools_the_folds_and_keeps_its_column(tmp_path, caplog):
    frame, y = mixed_frame(gaps=0)
    y = np.where(np.arange(len(y)) == 0, "a rare one", y)
    spec = write_spec(
        tmp_path,
        {"Linear": {}},
        frame,
        y,
        metrics=["accuracy", "roc_auc", "balanced_accuracy"],
    )
    folds = results_of(spec).folds
    assert "'a rare one' (1)" in caplog.text
    assert folds["balanced_accuracy"].nunique() == 1 < folds["accuracy"].nunique()
    assert 55 < folds["balanced_accuracy"][0] <= 200 / 3
    assert folds["roc_auc"][0] > 65
