"""The corrected estimate: what it is, and that every conclusion rests on it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from support import (
    IN_SCIKIT_LEARN,
    cli,
    mixed_costs,
    rare_outcome,
    results_of,
    write_regression,
    write_spec,
)

from dsnn_bench.deploy.model_file import load_file
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.opening import conclusion
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.scoring.selection import by_mean_score, choose_for_each_fold
from dsnn_bench.tasks.metrics import METRICS, metrics_of

DESIGNS = {
    "repeats": {"folds": 4, "repeats": 2},
    "groups": {"folds": 4, "repeats": 2, "group": "site"},
    "time": {"folds": 4, "order": "day"},
    "given": {"fold_column": "site"},
    "nested": {"folds": 3, "repeats": 1, "selection": "nested"},
    "pooled": {"folds": 120, "repeats": 1},
}
every_design = pytest.mark.parametrize("cv", DESIGNS.values(), ids=DESIGNS)


def drifting(rows=240):
    """Over time, and so from site to site, the ill grow from a fifth to four fifths."""
    rng = np.random.default_rng(0)
    ill = rng.random(rows) < np.linspace(0.2, 0.8, rows)
    frame = pd.DataFrame({"x": ill + rng.normal(size=rows), "day": range(rows)})
    return frame.assign(site=frame["day"] * 8 // rows), np.where(ill, "ill", "well")


def guessers(count, first=0):
    return {
        "estimator": "faulty.GuessingClassifier",
        "params": {"salt": list(range(first, first + count))},
    }


def noise(seed, rows=120):
    return pd.DataFrame({"x": np.random.default_rng(seed).normal(size=rows)}), np.arange(rows) % 2


@every_design
def test_a_constant_classifier_gets_the_baseline(tmp_path, cv):
    models = {"Constant": {"estimator": "sklearn.dummy.DummyClassifier"}}
    table = *drifting(), {"ignore": ["day", "site"]}
    names = IN_SCIKIT_LEARN
    results = results_of(write_spec(tmp_path, models, *table, cv=cv, metrics=names))
    row = results.summary.iloc[0]
    for name in names:
        assert (
            row[f"{name}_corrected"]
            == row[name]
            == pytest.approx(results.details["baseline"][name])
        )
    if not results.details["pooled"]:
        assert row[["balanced_accuracy_corrected", "mcc_corrected"]].tolist() == [50, 0]
        assert 48 < row["balanced_accuracy_low"] < 50 < row["balanced_accuracy_high"] < 52


def test_it_is_at_chance_under_drift_even_if_a_block_lacks_a_class(tmp_path):
    frame, y = drifting()
    y[48:96] = "well"
    y[96:] = np.where(frame.index[96:] % 12, "ill", "well")
    models = {"Constant": {"estimator": "sklearn.dummy.DummyClassifier"}}
    keys = {"cv": DESIGNS["time"], "metrics": ["balanced_accuracy", "mcc"]}
    results = results_of(
        write_spec(tmp_path, models, frame, y, {"ignore": ["day", "site"]}, **keys)
    )
    assert results.predictions["prediction"].nunique() == 2
    assert results.summary.loc[0, ["balanced_accuracy_corrected", "mcc_corrected"]].tolist() == [
        50,
        0,
    ]
    assert "Only 3 of the 4 folds can give MCC." in score_tables(results)[0].notes


@every_design
def test_so_does_a_constant_number(tmp_path, cv):
    frame, _ = drifting()
    models = {"Constant": {"estimator": "sklearn.dummy.DummyRegressor"}}
    table = frame, (frame["x"] + frame["day"] / 50).round(), {"ignore": ["day", "site"]}
    names = [metric.name for metric in metrics_of("regression")]
    results = results_of(write_regression(tmp_path, models, *table, cv=cv, metrics=names))
    for name in names:
        estimate = results.summary[f"{name}_corrected"][0]
        assert (
            estimate == results.summary[name][0] == pytest.approx(results.details["baseline"][name])
        )


@pytest.mark.parametrize("design", ["repeats", "groups", "time", "given"])
def test_each_fold_counts_at_the_point_that_its_repeats_other_folds_choose(tmp_path, design):
    table = *drifting(), {"ignore": ["day", "site"]}
    keys = {"cv": DESIGNS[design], "metrics": ["balanced_accuracy", "sensitivity"]}
    results = results_of(write_spec(tmp_path, {"Guess": guessers(20, first=10)}, *table, **keys))
    counted = []
    for _, repeat in results.folds.groupby("repeat"):
        for fold, own in repeat.groupby("fold"):
            others = repeat[repeat["fold"] != fold].groupby("parameters", sort=False)
            choice = others["balanced_accuracy"].mean().idxmax()
            counted.append(own[own["parameters"] == choice])
    expected, row = pd.concat(counted), results.summary.iloc[0]
    assert expected["parameters"].nunique() > 1
    for name in ("accuracy", "balanced_accuracy", "sensitivity"):
        assert row[f"{name}_corrected"] == pytest.approx(expected[name].mean())
        assert row[f"{name}_low"] < row[f"{name}_corrected"] < row[f"{name}_high"]
    best = results.folds.groupby("parameters")["balanced_accuracy"].mean()
    assert (row["parameters"], row["balanced_accuracy"]) == (
        best.idxmax(),
        pytest.approx(best.max()),
    )
    behind = results.corrected_predictions.groupby(["repeat", "fold"])["parameters"].first()
    assert behind.tolist() == expected["parameters"].tolist()


def test_where_folds_are_pooled_the_other_folds_rows_choose(tmp_path):
    frame, y = noise(0, rows=30)
    keys = {"cv": {"folds": 30, "repeats": 1}, "metrics": ["balanced_accuracy"]}
    results = results_of(write_spec(tmp_path, {"Guess": guessers(5)}, frame, y, **keys))
    run = results.out_of_fold()
    said = np.array([[fold.predicted[0] for fold in p.outer] for p in run.labels[0].points])
    truth, counted = y[[split.test[0] for split in run.splits]], []
    for fold in range(30):
        others = np.arange(30) % 10 != fold % 10
        scores = [round(balanced_accuracy_score(truth[others], own[others]), 9) for own in said]
        counted.append(said[np.argmax(scores), fold])
    expected = 100 * balanced_accuracy_score(truth, counted)
    assert results.summary["balanced_accuracy_corrected"][0] == pytest.approx(expected)


@given(st.integers(0, 999))
def test_a_folds_own_scores_and_other_repeats_never_sway_its_choice(seed):
    rng = np.random.default_rng(seed)
    scores, repeats, fold = rng.random((5, 8)), np.arange(8) // 4, rng.integers(8)
    changed = scores.copy()
    hidden = (repeats != repeats[fold]) | (np.arange(8) == fold)
    changed[:, hidden] = rng.random((5, hidden.sum())) * 100
    before, after = (
        choose_for_each_fold(by_mean_score(own, METRICS["accuracy"]), repeats)
        for own in (scores, changed)
    )
    assert before[fold] == after[fold]


@pytest.mark.slow
def test_a_longer_grid_of_guessers_gains_nothing_but_at_its_best_point(tmp_path):
    models, leads = {"Long": guessers(30), "One": guessers(1)}, []
    for seed in range(12):
        summary = results_of(write_spec(tmp_path, models, *noise(seed))).summary
        leads.append(-summary[["accuracy", "accuracy_corrected"]].diff().iloc[1])
        by_estimate = summary["accuracy_corrected"].round(6).rank(method="min", ascending=False)
        assert summary["rank"].tolist() == by_estimate.tolist()
    at_best, corrected = np.transpose(leads)
    assert at_best.mean() > 6
    assert abs(corrected.mean()) < 2 * stats.sem(corrected) < 5


def lucky_run(folder, **keys):
    """A weak but real model, which the best of sixty guessers passes by luck."""
    frame, y = noise(3)
    frame["x"] += 0.45 * y
    models = {"Lucky": guessers(60), "Real": {"model": "linear"}}
    results = results_of(write_spec(folder, models, frame, y, **keys))
    lucky, real = results.summary.to_dict("records")
    assert (
        lucky["accuracy"]
        > real["accuracy"]
        == real["accuracy_corrected"]
        > lucky["accuracy_corrected"]
    )
    return results, lucky, real


def test_the_headline_the_table_the_test_and_the_methods_rest_on_it(tmp_path):
    results, lucky, real = lucky_run(tmp_path)
    assert (lucky["rank"], real["rank"]) == (2, 1)
    assert conclusion(results).startswith(
        f"Real has the highest accuracy, {results.details['best_of_labels'][0]:.1f}%"
    )
    (table,) = score_tables(results)
    assert table.headers[2:] == ["Accuracy, corrected (95%)", "SD", "Accuracy at best point"]
    assert table.lines[1].cells[2].lstrip("†").startswith(f"{lucky['accuracy_corrected']:.2f} (")
    assert [line.bold for line in table.lines] == [(0, 2), (), ()]
    difference = lucky["accuracy_corrected"] - real["accuracy_corrected"]
    assert lucky["difference"] == pytest.approx(difference)
    assert "best accuracy on the other folds" in methods_paragraph(results)
    right = np.trace(results.label("none", "Lucky").confusion)
    assert 100 * right / 120 == pytest.approx(lucky["accuracy_corrected"])


def test_beside_published_figures_the_best_point_leads_with_a_label_but_does_not_rank(tmp_path):
    results, lucky, real = lucky_run(tmp_path, reported={"none": {"Lucky": 60}})
    (table,) = score_tables(results)
    assert table.headers[2:5] == ["Accuracy at best point", "SD", "Published"]
    assert table.lines[1].cells[2:4] == [f"{lucky['accuracy']:.2f}", f"{lucky['std']:.2f}"]
    assert table.lines[0].bold == (0, table.headers.index("Accuracy, corrected (95%)"))
    assert real["rank"] == 1


def test_the_interval_is_the_rows_binomial_one_widened_if_one_repeat_cannot_show_instability(
    tmp_path,
):
    cv = {"folds": 5, "repeats": 1}
    row = results_of(write_spec(tmp_path, {"G": guessers(1)}, *noise(0, 1000), cv=cv)).summary.iloc[
        0
    ]
    binomial = (
        2 * 1.96 * np.sqrt(row["accuracy_corrected"] * (100 - row["accuracy_corrected"]) / 1000)
    )
    width = row["accuracy_high"] - row["accuracy_low"]
    assert width == pytest.approx(binomial * np.sqrt(4 / 3), rel=0.01)


def test_an_interval_stays_within_what_the_metric_can_be(tmp_path):
    frame, y = noise(0)
    frame["x"] += 4.2 * y
    row = results_of(write_spec(tmp_path, {"Linear": {}}, frame, y)).summary.iloc[0]
    assert row["accuracy_low"] < row["accuracy_corrected"] < row["accuracy_high"] == 100


def test_grid_points_that_give_unlike_answers_can_be_mixed(tmp_path):
    losses = ["hinge", "log_loss"]  # Only the second gives probabilities.
    models = {
        "SGD": {"estimator": "sklearn.linear_model.SGDClassifier", "params": {"loss": losses}}
    }
    keys = {"cv": {"folds": 6, "repeats": 3}, "metrics": ["accuracy", "roc_auc", "log_loss"]}
    results = results_of(write_spec(tmp_path, models, *noise(0), **keys))
    assert set(results.label("none", "SGD").corrected_chosen) == {0, 1}
    row = results.summary.iloc[0]
    assert np.isnan(row["log_loss_corrected"])
    assert 0 < row["roc_auc_corrected"] < 100


@pytest.mark.parametrize("selection", ["best", "nested"])
def test_fit_saves_the_imputation_of_the_best_estimate_at_its_best_point(tmp_path, selection):
    frame, y = mixed_costs(90, gaps=0.3)[0], np.random.default_rng(8).normal(size=90)
    models = {"KNN": {"neighbors": [10, 15, 20, 30]}}
    cv = {"folds": 3, "repeats": 1, "selection": selection}
    spec = write_regression(tmp_path, models, frame, y, imputation=["mean", "closest"], cv=cv)
    results = results_of(spec)
    means = results.folds.groupby(["imputation", "parameters"])["rmse"].mean()
    imputation = results.summary.set_index("imputation")["rmse_corrected"].idxmin()
    assert imputation != means.idxmin()[0]  # Otherwise either rule would pass.
    cli("fit", spec, "--model", "KNN", "-o", "knn.skops", "--include-rows", "--jobs", 1)
    origin = load_file(Path("knn.skops")).origin
    assert origin["imputation"] == imputation
    assert str(origin["parameters"]["neighbors"]) == re.sub(r"\D", "", means[imputation].idxmin())


def test_fit_says_when_another_metric_chose(tmp_path):
    spec = write_spec(tmp_path, {"SVM": {"C": [0.01, 1]}}, *rare_outcome(), metrics=["log_loss"])
    said = cli(
        "fit", spec, "--model", "SVM", "-o", "svm.skops", "--include-rows", "--jobs", 1
    ).stderr
    assert "SVM gives no log loss, so accuracy chose its settings" in said
