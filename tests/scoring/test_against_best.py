"""The comparison with the best label, and the estimate of having chosen it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import results_of, write_spec

from dsnn_bench.report.opening import conclusion
from dsnn_bench.report.standings import difference_tables
from dsnn_bench.scoring.against_best import compare_with_best
from dsnn_bench.scoring.intervals import Measurement
from dsnn_bench.scoring.out_of_fold import RunPredictions, ScoredRows, Split
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.outcomes import Outcomes

SIMULATION_ERROR = 0.005


def measured(scores):
    """A label whose rows have these scores, in both of two repeats."""
    centred = scores - scores.mean()
    influence = centred / np.sqrt(len(scores) * (len(scores) - 1))
    return Measurement(scores.mean(), influence, np.array([centred, centred]), 0.0)


def compared(labels, metric="accuracy", times=None):
    task, rows = Classification.of(("a", "b"), np.arange(2)), np.arange(1)
    splits = [Split(rows, rows, repeat, fold) for repeat in range(2) for fold in range(8)]
    scored = ScoredRows(Outcomes(rows, times=times), rows, rows)
    scorer = Scorer(RunPredictions(task, scored, None, splits, [], []), [metric], 0)
    best = int(np.argmax([label.value for label in labels]))
    return pd.DataFrame(compare_with_best(scorer, labels, best))


@pytest.mark.parametrize("rows", [6, 200])
def test_two_labels_get_the_paired_t_test(rows):
    rng = np.random.default_rng(1)
    first = rng.normal(70, 20, rows)
    second = first + rng.normal(size=rows)
    second += first.mean() - second.mean() - 2 / np.sqrt(rows)
    found, expected = compared([measured(first), measured(second)]), stats.ttest_rel(second, first)
    assert found["p_vs_best"].tolist() == pytest.approx([1, expected.pvalue], abs=SIMULATION_ERROR)
    ends = found.loc[1, ["difference_low", "difference_high"]]
    np.testing.assert_allclose(ends, expected.confidence_interval(), atol=0.05 / np.sqrt(rows))


def independent(means, rows=100):
    """Labels whose rows are exactly uncorrelated, each with a standard error of 1."""
    noise = np.random.default_rng(0).normal(size=(rows, len(means)))
    directions = np.linalg.qr(noise - noise.mean(axis=0)).Q.T * np.sqrt(rows * (rows - 1))
    return [measured(mean + own) for mean, own in zip(means, directions, strict=True)]


def test_independent_labels_get_tukeys_test_among_those_that_are_left():
    found = compared(independent([50, 49.5, 49, 46.5, 45.5]))["p_vs_best"]
    assert found[4] == pytest.approx(stats.studentized_range.sf(4.5, 5, 99), abs=SIMULATION_ERROR)
    assert found[3] == pytest.approx(stats.studentized_range.sf(3.5, 4, 99), abs=SIMULATION_ERROR)


def test_copies_and_hopeless_labels_do_not_blunt_the_test():
    best, rival, *hopeless = independent([50, 47, 20, 15, 10])
    alone = compared([best, rival])["p_vs_best"][1]
    crowded = compared([best, rival, best, rival, *hopeless])["p_vs_best"]
    assert crowded[:4].tolist() == pytest.approx([1, alone, 1, alone], abs=SIMULATION_ERROR)
    assert alone < 0.05


def test_only_the_trailing_labels_optimism_can_close_the_gap():
    best, rival = independent([50, 47])
    plain, lucky_best, lucky_rival = (
        compared(labels)["p_vs_best"][1]
        for labels in (
            [best, rival],
            [replace(best, optimism=2), rival],
            [best, replace(rival, optimism=2)],
        )
    )
    assert plain == lucky_best < 0.05 < lucky_rival


def test_a_metric_that_moves_with_the_cut_gets_twice_the_variance():
    found = compared(independent([50, 46]), "sensitivity")["p_vs_best"][1]
    assert found == pytest.approx(2 * stats.t.sf(2, 99), abs=SIMULATION_ERROR)


@pytest.mark.parametrize(("times", "variance"), [(None, 1.5), (np.arange(1), 1.25)])
def test_one_repeat_counts_as_unstable_and_half_as_much_in_time_order(times, variance):
    labels = [replace(label, losses=label.losses[:1]) for label in independent([50, 46.5])]
    found = compared(labels, times=times)["p_vs_best"][1]
    expected = 2 * stats.t.sf(3.5 / np.sqrt(2 * variance), 99)
    assert found == pytest.approx(expected, abs=SIMULATION_ERROR)


def test_two_groups_that_agree_prove_nothing_but_many_rows_do():
    few, many = (
        compared([measured(np.full(units, 100.0)), measured(np.full(units, 50.0))])["p_vs_best"][1]
        for units in (2, 60)
    )
    assert many < 0.001 < 0.05 < few


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 7), st.sampled_from([3, 12, 80]))
def test_an_interval_excludes_zero_exactly_if_the_label_is_called_worse(seed, labels, rows):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(labels, labels)) @ rng.normal(size=(labels, rows))
    scores += rng.normal(0, 3 * np.sqrt(labels / rows), (labels, 1))
    found = compared([measured(own) for own in scores])
    assert ((found["p_vs_best"] < 0.05) == (found["difference_high"] < 0)).all()


def guessers(count, first):
    salts = list(range(first, first + count))
    return {"estimator": "faulty.GuessingClassifier", "params": {"salt": salts}}


def test_the_summary_and_the_report_give_each_labels_standing(tmp_path):
    models = {"Linear": {}, "Twin": {"model": "linear"}, "Guess": guessers(1, 0)}
    models["Broken"] = {"estimator": "sklearn.svm.SVC", "params": {"kernel": "precomputed"}}
    results = results_of(write_spec(tmp_path, models, metrics=["accuracy"]))
    summary = results.summary.set_index("model")
    assert summary["may_be_best"].tolist() == [True, True, False, False]
    assert summary["p_vs_best"][:2].tolist() == [1, 1]
    assert summary.loc["Broken", ["p_vs_best", "difference"]].isna().all()
    guess = summary.loc["Guess"]
    gap = guess["accuracy_corrected"] - summary["accuracy_corrected"].max()
    assert guess["difference_low"] < guess["difference"] == pytest.approx(gap)
    (table,) = difference_tables(results)
    assert [line.cells[::3] for line in table.lines] == [["Twin", "best"], ["Guess", "worse"]]
    assert f"to {guess['difference_high']:+.2f})" in table.lines[1].cells[1]


def test_the_headline_is_the_score_of_the_label_that_the_other_folds_choose(tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=120)})
    models = {f"G{label}": guessers(4, 10 * label) for label in range(6)}
    results = results_of(write_spec(tmp_path, models, frame, np.arange(120) % 2, cv={"folds": 4}))
    scores = results.folds["accuracy"].to_numpy().reshape(6, 4, 2, 4)  # label, point, repeat, fold

    def corrected(by_point, fold, folds):
        others = [other for other in folds if other != fold]
        return by_point[by_point[:, others].mean(axis=1).round(6).argmax(), fold]

    expected = []
    for repeat, fold in np.ndindex(2, 4):
        others = [other for other in range(4) if other != fold]
        labels = scores[:, :, repeat]
        ranked_by = [np.mean([corrected(own, one, others) for one in others]) for own in labels]
        expected.append(corrected(labels[np.round(ranked_by, 6).argmax()], fold, range(4)))
    value, low, high = results.details["best_of_labels"]
    assert low < value == pytest.approx(np.mean(expected))
    assert value < results.summary["accuracy_corrected"].max()
    assert f"{value:.1f}% (95% interval {low:.1f}% to {high:.1f}%)" in conclusion(results)


@pytest.mark.parametrize(
    "keys",
    [
        {"cv": {"folds": 2}},
        {"cv": {"folds": 3, "repeats": 1, "selection": "nested"}},
        {"cv": {"folds": 60, "repeats": 1}, "metrics": ["balanced_accuracy"]},
        {"cv": {"folds": 2}, "metrics": ["specificity"], "threshold": {"sensitivity": 80}},
    ],
    ids=["two folds", "nested", "pooled", "goal"],
)
def test_a_clear_winner_keeps_its_own_estimate_in_every_design(tmp_path, keys):
    y = np.arange(60) % 2
    frame = pd.DataFrame({"x": 2.5 * y + np.random.default_rng(0).normal(size=60)})
    models = {
        "KNN": {"neighbors": [9, 15]},
        "Guess": {"estimator": "sklearn.dummy.DummyClassifier"},
    }
    results = results_of(write_spec(tmp_path, models, frame, y, **keys))
    estimate = results.summary[f"{results.metric.name}_corrected"][0]
    assert results.details["best_of_labels"][0] == pytest.approx(estimate)
    assert results.summary["may_be_best"].tolist() == [True, False]


def test_labels_that_both_ignore_a_rare_class_may_still_differ(tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=200)})
    models = {"Linear": {}, "Guess": {"estimator": "sklearn.dummy.DummyClassifier"}}
    spec = write_spec(tmp_path, models, frame, frame.index < 12, metrics=["sensitivity"])
    row = results_of(spec).summary.iloc[1]
    assert (row["difference"], row["difference_high"]) == pytest.approx((0, 100 * 3 / 15), abs=0.5)
