import numpy as np
import pandas as pd
import pytest
from baycomp import CorrelatedTTest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support import results_of, write_spec

from dsnn_bench.scoring.bootstrap import bias_corrected
from dsnn_bench.scoring.ranking import rank_models
from dsnn_bench.scoring.significance import corrected_t_test, holm, margin_of_error
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.predictions import Predictions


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


def test_beyond_accuracy_repeating_the_same_folds_adds_no_evidence():
    once = np.random.default_rng(0).normal(2, 2, 8)
    p_once, p_repeated = (corrected_t_test(np.tile(once, n), 1 / 7, n)[1] for n in (1, 10))
    assert corrected_t_test(np.tile(once, 10), 1 / 7)[1] < p_once / 10 < p_repeated / 2


def test_t_test_of_equal_models():
    assert corrected_t_test(np.zeros(16), 1 / 7) == (0, 1)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_holm_agrees_with_statsmodels(p_values):
    np.testing.assert_allclose(holm(np.array(p_values)), multipletests(p_values, method="holm")[1])


def stored_run(
    name, accuracies, table=None, same_as=None, leaky=False, target="y", metric="accuracy"
):
    summary = pd.DataFrame({"model": list("ABCD")[: len(accuracies)], "accuracy": accuracies})
    summary["brier"] = summary["accuracy"] / 100  # so that it orders them the other way
    spec = {"name": name, "metrics": [metric], "dataset": {"target": {"column": target}}}
    data = {"sha256": table or name, "content": (table or name, target), "same_as": same_as}
    return Results(
        summary.assign(leaky=leaky),
        None,
        {"classes": {}, "positive": None},
        {"spec": spec, "data": data},
        None,
    )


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
    assert rank_models(runs).scores.values.tolist() == [[72, 80], [60, 50]]


def test_datasets_are_ranked_by_their_primary_metric_if_they_share_it():
    runs = [stored_run(name, [70, 80], metric="brier") for name in "ab"]
    assert rank_models(runs).mean_ranks.tolist() == [1, 2]
    mixed = rank_models([*runs, stored_run("c", [70, 80])])
    assert mixed.metrics_differ
    assert mixed.mean_ranks.tolist() == [2, 1]


def test_two_targets_of_one_file_are_two_datasets():
    runs = [stored_run("a", [70, 80]), stored_run("b", [60, 50], table="a", target="z")]
    assert rank_models(runs).scores.values.tolist() == [[70, 80], [60, 50]]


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
    accuracy = METRICS["accuracy"]
    (by_row,), (by_group,) = (
        bias_corrected(found, accuracy, [accuracy], g, 0) for g in (None, groups)
    )
    assert by_group.high - by_group.low > 3 * (by_row.high - by_row.low)
