import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, recall_score
from support import cli, rare_outcome, refusal, results_of, write_regression, write_spec

from dsnn_bench import load_model
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.summary import rescore, summarise
from dsnn_bench.scoring.choices import choose
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

METRICS = ["roc_auc", "sensitivity", "specificity", "net_benefit"]
MODELS = {
    "Linear": {"C": [0.01, 1]},
    "KNN": {"neighbors": [5, 25]},
    "Both": {"members": ["Linear", "KNN"], "weights": "greedy"},
}


def spec_with(folder, threshold, models=MODELS, later_seed=1, **keys):
    later, y = rare_outcome(seed=later_seed)
    later.assign(y=y).to_csv(folder / "later.csv", index=False)
    keys = {"metrics": METRICS, "threshold": threshold} | keys
    return write_spec(folder, models, *rare_outcome(), {"test": "later.csv"}, **keys)


def scored(is_positive, probabilities):
    scores = np.column_stack([1 - probabilities, probabilities])
    return Predictions(Outcomes(is_positive.astype(int)), scores.argmax(axis=1), scores, True, 1)


@pytest.mark.parametrize("events", [15, 20, 50])
def test_a_goal_is_reached_on_average_even_from_few_rows(events):
    # A share t of uniform scores lies below t, so the threshold itself tells the true rate.
    rng, is_positive = np.random.default_rng(0), np.arange(2 * events) < events
    samples = [scored(is_positive, rng.random(2 * events)) for _ in range(1000)]
    for goal, threshold in {"sensitivity": 0.1, "specificity": 0.9}.items():
        chosen = list(map(Threshold(goal, 90).choose, samples))
        assert np.mean(chosen) == pytest.approx(threshold, abs=0.007)


@given(st.integers(0, 999), st.sampled_from([50, 80, 90]), st.integers(1, 6))
def test_tied_probabilities_do_not_fall_short_of_the_goal(seed, percent, neighbors):
    is_positive = np.arange(100) < 30
    votes = np.random.default_rng(seed).binomial(neighbors, np.where(is_positive, 0.4, 0.03))
    found = scored(is_positive, votes / neighbors)
    for goal, label in {"sensitivity": 1, "specificity": 0}.items():
        decided = Threshold(goal, percent).applied_to(found)
        assert 100 * recall_score(found.truth, decided.predicted, pos_label=label) >= percent


def test_a_probability_decides_the_metrics_the_confusion_and_the_predictions(tmp_path):
    results = results_of(spec_with(tmp_path, 0.2))
    assert results.summary["threshold"].tolist() == [0.2] * 3
    for row in results.summary.itertuples():
        rows = results.corrected_predictions.query("model == @row.model")
        ill, said = rows["truth"] == "ill", rows["p_ill"].round(12) >= 0.2
        assert (rows["prediction"] == "ill").equals(said)
        sensitivity = said[ill].groupby(rows["fold"]).mean().mean()
        assert row.sensitivity_corrected == pytest.approx(100 * sensitivity)
        benefit = (said * np.where(ill, 1, -0.25)).groupby(rows["fold"]).mean().mean()
        assert row.net_benefit_corrected == pytest.approx(benefit, abs=1e-7)
        confusion = confusion_matrix(ill, said, labels=[True, False]).tolist()
        assert results.label("none", row.model).confusion == confusion


@pytest.mark.parametrize("selection", ["best", "nested"])
@pytest.mark.parametrize("primary", ["roc_auc", "specificity"])
def test_no_choice_for_a_fold_reads_that_folds_outcomes(tmp_path, selection, primary):
    cv = {"folds": 3, "repeats": 1, "selection": selection}
    results = results_of(spec_with(tmp_path, {"sensitivity": 80}, cv=cv, metrics=[primary]))
    run = results.out_of_fold()
    for search in run.labels:
        for point in search.points:
            point.outer[0] = replace(point.outer[0], outcomes=Outcomes(1 - point.outer[0].truth))
    scorer = Scorer(run.decided(results.threshold), [primary], results.spec.cv.seed)
    changed = summarise(scorer, choose(scorer), results.record, results.folder, results.data)
    for before, after in zip(results.details["models"], changed.details["models"], strict=True):
        for key in {"fold_thresholds", "corrected_chosen", "fold_weights"} & before.keys():
            assert before[key][0] == after[key][0]
        assert before["corrected_folds"][primary][0] != after["corrected_folds"][primary][0]
        if selection == "best":
            assert before["fold_thresholds"][1:] != after["fold_thresholds"][1:]


def test_nothing_is_chosen_on_the_test_file(tmp_path):
    first, second = (
        results_of(spec_with(tmp_path, {"sensitivity": 80}, later_seed=seed)).summary
        for seed in (1, 2)
    )
    assert first["threshold"].equals(second["threshold"])
    assert not first["test_sensitivity"].equals(second["test_sensitivity"])


@pytest.mark.parametrize(
    ("threshold", "label"),
    [(0.2, "Plain"), ({"sensitivity": 80}, "Plain"), ({"specificity": 90}, "Both")],
)
def test_the_saved_model_decides_as_the_run_did_on_the_test_file(tmp_path, threshold, label):
    models = MODELS | {"Plain": {"model": "linear"}}
    spec = spec_with(tmp_path, threshold, models, cv={"folds": 3, "repeats": 2})
    row = results_of(spec, models=[label]).summary.set_index("model").loc[label]
    said = cli(
        "fit", spec, "--model", label, "-o", "model.skops", "--include-rows", "--jobs", 1
    ).stderr
    assert f"It predicts ill from a probability of {row['threshold']:.4g}" in said
    cli("predict", "model.skops", "later.csv", "-o", "out.csv")
    later, out = pd.read_csv("later.csv"), pd.read_csv("out.csv")
    assert (out["prediction"] == "ill").equals(out["p_ill"] >= row["threshold"])
    sensitivity = recall_score(later["y"], out["prediction"], pos_label="ill")
    assert 100 * sensitivity == pytest.approx(row["test_sensitivity"])
    model = load_model("model.skops")
    assert model.threshold == row["threshold"]
    assert model.predict(later).tolist() == out["prediction"].tolist()


def test_contributions_explain_the_class_that_the_threshold_gives(tmp_path):
    cli("fit", spec_with(tmp_path, 0.1, {"WSNN": {}}), "-o", "model.skops", "--include-rows")
    pd.read_csv("later.csv")[:30].to_csv("few.csv", index=False)
    cli("predict", "model.skops", "few.csv", "--explain", "-o", "out.csv")
    out = pd.read_csv("out.csv")
    assert out["p_ill"].between(0.1, 0.5).any()
    total = out.filter(regex="^contribution.*(base|value|rest)").sum(axis=1)
    np.testing.assert_allclose(total, out["p_ill"].where(out["p_ill"] >= 0.1, out["p_well"]))


@pytest.mark.parametrize("written", [0.1, {"sensitivity": 80}])
def test_judging_again_equals_a_run_with_that_threshold(tmp_path, written):
    expected = results_of(spec_with(tmp_path, written))
    for first in (None, {"specificity": 95}):
        again = rescore(results_of(spec_with(tmp_path, first)), None, Threshold.parse(written))
        pd.testing.assert_frame_equal(again.summary, expected.summary)
        assert again.details == expected.details
        assert "set after the results were known" in methods_paragraph(again)
    assert "after the results" not in methods_paragraph(expected)


@pytest.mark.figures
def test_report_takes_a_threshold_and_says_why_a_model_has_no_result(tmp_path):
    models = {"Linear": {}, "Margins": {"model": "linear", "loss": "squared"}}
    spec = spec_with(tmp_path, None, models, metrics=["sensitivity"])
    assert "0.5 may be the wrong one" in cli("run", spec, "--jobs", 1).stdout
    folder = Path("results/spec")
    before = Results.load(folder).summary
    assert not (folder / "decision_curve.png").exists()
    shown = cli("report", folder, "--threshold", "sensitivity=80").stdout
    assert "wrong one" not in shown
    assert "write “threshold: {sensitivity: 80}” there before you save" in shown
    assert "sensitivity cannot tell them apart" in shown
    assert "it gives no probabilities, so no threshold" in shown
    after = Results.load(folder).summary
    assert after["sensitivity"][0] > before["sensitivity"][0] + 20
    assert after["status"].tolist() == ["ok", "failed"]
    assert (folder / "decision_curve-test.png").exists()
    assert "report FOLDER --threshold sensitivity=80" in (folder / "report.html").read_text()
    assert "between 0 and 1" in refusal("report", folder, "--threshold", "5")


def test_a_model_too_coarse_for_the_goal_is_named(tmp_path):
    models = {"KNN": {"neighbors": 1}, "Linear": {}}
    notes = score_tables(results_of(spec_with(tmp_path, {"sensitivity": 90}, models)))[0].notes
    assert "To reach the goal, KNN must give every row the same class" in " ".join(notes)


def test_balanced_classes_get_no_word_on_the_threshold(tmp_path):
    results = results_of(write_spec(tmp_path, {"KNN": {}}))
    assert "threshold" not in " ".join([*score_tables(results)[0].notes, *results.summary])


def test_importance_is_by_auc_if_the_threshold_would_change_the_metric(tmp_path):
    by_auc, by_class = (
        results_of(spec_with(tmp_path, 0.1, {"Linear": {}}, metrics=[name], importance=True))
        for name in ("roc_auc", "sensitivity")
    )
    pd.testing.assert_frame_equal(by_class.importance, by_auc.importance)
    assert "importance is the worsening of ROC AUC" in methods_paragraph(by_class)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"threshold": 5}, "a probability lies between 0 and 1"),
        ({"threshold": "5%"}, "expected a probability such as 0.05"),
        ({"threshold": [0.1, 0.2]}, "expected a probability such as 0.05"),
        ({"threshold": {"sensitivity": 0.9}}, "threshold.sensitivity: expected a percentage"),
        ({"threshold": {"recall": 90}}, "or {sensitivity: 90}"),
        ({"threshold": {"sensitivity": 90, "specificity": 90}}, "or {sensitivity: 90}"),
        ({"threshold": {"sensitivity": 90}, "metrics": "net_benefit"}, "one threshold for all"),
        ({"threshold": 0.1, "models": {"Perceptron": {}}}, "there are none from Perceptron"),
    ],
)
def test_a_threshold_that_cannot_work_is_refused(tmp_path, keys, message):
    spec = write_spec(tmp_path, {"Linear": {}})
    spec.write_text(json.dumps(json.loads(spec.read_text()) | keys))
    assert message in refusal("check", spec)


def test_a_threshold_needs_two_classes(tmp_path):
    frame, _ = rare_outcome()
    spec = write_spec(tmp_path, {"Linear": {}}, frame, frame.index % 3, threshold=0.1)
    assert "for two classes, and this target has 3" in refusal("check", spec)
    assert "is a number" in refusal(
        "check", write_regression(tmp_path, {"Linear": {}}, threshold=0.1)
    )


def test_a_goal_that_says_nothing_or_cannot_be_promised_draws_a_warning(tmp_path):
    spec = spec_with(tmp_path, {"sensitivity": 99}, metrics=["sensitivity"])
    said = cli("check", spec).stderr
    assert "sensitivity cannot tell them apart" in said
    assert "cannot promise a sensitivity above 9" in said
    assert not cli("check", spec_with(tmp_path, {"sensitivity": 90})).stderr
