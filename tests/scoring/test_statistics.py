import numpy as np
import pandas as pd
import pytest
from baycomp import CorrelatedTTest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support import results_of, write_spec

from dsnn_bench.scoring.across_datasets import holm
from scripts.stored import margin_of_error


def test_the_margin_across_runs_is_that_of_baycomps_t_test():
    differences = np.random.default_rng(0).normal(1, 2, 16)
    at_the_end = differences - differences.mean() + margin_of_error(differences, 1 / 7)
    assert min(CorrelatedTTest.probs(at_the_end, np.zeros(16), runs=2)) == pytest.approx(0.025)
    low, high = stats.ttest_1samp(differences, 0).confidence_interval()
    assert margin_of_error(differences) == pytest.approx((high - low) / 2)


@settings(max_examples=20)  # statsmodels collects garbage at every call.
@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_holm_agrees_with_statsmodels(p_values):
    np.testing.assert_allclose(holm(np.array(p_values)), multipletests(p_values, method="holm")[1])


@pytest.mark.slow
def test_on_noise_the_best_point_is_optimistic_but_nested_selection_is_not(tmp_path):
    """Thirty guessers: choosing among them is all that there is to learn."""
    guessers = {"estimator": "faulty.GuessingClassifier", "params": {"salt": list(range(30))}}
    found = []
    for seed in range(5):
        frame = pd.DataFrame({"x": np.random.default_rng(seed).normal(size=100)})
        cv = {"folds": 2, "repeats": 1, "seed": seed, "selection": "nested"}
        nested = results_of(write_spec(tmp_path, {"G": guessers}, frame, np.arange(100) % 2, cv=cv))
        best = nested.folds.groupby("parameters")["accuracy"].mean().max()
        assert nested.summary["accuracy_corrected"][0] == nested.summary["accuracy"][0]
        found.append([best, nested.summary["accuracy_corrected"][0]])
    best, nested = np.mean(found, axis=0)
    assert best > 57
    assert nested == pytest.approx(50, abs=4)


def test_nested_selection_finds_a_real_difference(tmp_path):
    cv = {"folds": 3, "repeats": 1, "selection": "nested"}
    results = results_of(write_spec(tmp_path, {"KNN": {"neighbors": ["100%", 9]}}, cv=cv))
    assert results.summary["parameters"][0] == '{"neighbors": 9}'
    assert results.summary["accuracy"][0] == pytest.approx(results.folds["accuracy"][3:].mean())


def test_an_interval_counts_whole_groups(tmp_path):
    patient = np.repeat(np.arange(20), 25)
    table = pd.DataFrame({"x": np.sin(np.arange(500)), "patient": patient}), patient % 3 == 0
    models, widths = {"Constant": {"estimator": "sklearn.dummy.DummyClassifier"}}, []
    for cv in ({}, {"group": "patient"}):
        spec = write_spec(
            tmp_path,
            models,
            *table,
            {"ignore": "patient", "reviewed": "patient"},
            cv={"folds": 3} | cv,
        )
        row = results_of(spec).summary.iloc[0]
        widths.append(row["accuracy_high"] - row["accuracy_low"])
    assert widths[1] > 3 * widths[0]


def test_holm_counts_a_pair_that_has_no_test():
    np.testing.assert_array_equal(holm(np.array([np.nan, 0.01])), [np.nan, 0.02])
