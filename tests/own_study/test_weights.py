"""`dataset.weights`, from the file to the report."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics
from support import (
    IN_SCIKIT_LEARN,
    by_scikit_learn,
    cli,
    experiment_of,
    refusal,
    results_of,
    write_regression,
    write_spec,
)

from dsnn_bench.results.run_results import Results
from dsnn_bench.scoring.prediction_intervals import PredictionIntervals
from dsnn_bench.scoring.stacking import stacked_weights
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.metrics import metrics_of
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

WEIGHTED = {"weights": "w"}


def of_risks(y, risk, weights=None):
    scores = np.column_stack([1 - risk, risk])
    return Predictions(Outcomes(y, sample_weight=weights), scores.argmax(axis=1), scores, True, 1)


def case_control(rows=600, seed=0):
    """All the cases of a cohort with a risk of about 12%, and a fifth of its other rows."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(4 * rows, 2)).round(3), columns=["a", "b"])
    is_ill = rng.random(len(frame)) < expit(frame["a"] * 1.5 - 2.7)
    kept = np.flatnonzero(is_ill | (rng.random(len(frame)) < 0.2))[:rows]
    frame["w"] = np.where(is_ill, 1, 5)
    return frame.iloc[kept].reset_index(drop=True), np.where(is_ill, "ill", "well")[kept]


@given(st.integers(0, 999))
def test_whole_weights_give_the_scores_of_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    y, risk, times = rng.integers(2, size=40), rng.random(40).round(1), rng.integers(4, size=40)
    numbers = Predictions(Outcomes(y + risk, sample_weight=times * 1.0), rng.random(40))
    fold = np.arange(40) % 2 if seed % 2 else np.zeros(40, dtype=int)
    cases = {
        "classification": (
            of_risks(y, risk, times * 1.0),
            of_risks(*np.repeat([y], times, 1), risk.repeat(times)),
        ),
        "regression": (
            numbers,
            Predictions(Outcomes(numbers.truth.repeat(times)), numbers.predicted.repeat(times)),
        ),
    }
    for task, (weighted, repeated) in cases.items():
        weighted, repeated = (
            replace(weighted, fold=fold),
            replace(repeated, fold=fold.repeat(times)),
        )
        for metric in metrics_of(task):
            expected = pytest.approx(metric.of(repeated), abs=1e-6, nan_ok=True)
            assert metric.of(weighted) == expected, metric.name


def test_a_run_scores_each_fold_as_scikit_learn_does(tmp_path):
    frame, y = case_control()
    dataset = WEIGHTED | {"target": {"column": "y", "positive": "ill"}}
    spec = write_spec(tmp_path, {"Linear": {}}, frame, y, dataset, metrics=IN_SCIKIT_LEARN)
    results = results_of(spec)
    rows = results.predictions.assign(w=lambda rows: frame["w"].to_numpy()[rows["row"]])
    for name in IN_SCIKIT_LEARN:
        expected = [
            by_scikit_learn(
                name,
                *(fold[side] == "ill" for side in ("truth", "prediction")),
                fold["p_ill"],
                sample_weight=fold["w"],
            )
            for _, fold in rows.groupby("repeat" if name in ("precision", "npv") else "fold")
        ]
        assert results.summary[name].item() == pytest.approx(np.mean(expected), abs=1e-6)
    assert rows["weight"].tolist() == rows["w"].tolist()
    share = np.average(y == "ill", weights=frame["w"])
    assert np.average(rows["p_ill"], weights=rows["w"]) == pytest.approx(share, abs=0.005)
    assert results.details["baseline"]["accuracy"] == pytest.approx(100 - 100 * share, abs=0.1)
    assert np.sum(results.details["models"][0]["confusion"]) == frame["w"].sum()
    assert list(results.spec.dataset.features) == ["a", "b"]


def test_a_regression_scores_as_scikit_learn_does_in_any_unit_of_weight(tmp_path):
    frame, _ = case_control(90)
    y, scores = (frame["a"] + frame["w"]).round(3), []
    for unit in (1, 1000):
        table = frame.assign(w=frame["w"] * unit)
        spec = write_regression(tmp_path, {"Linear": {}}, table, y, WEIGHTED, metrics=["r2"])
        results = results_of(spec)
        scores.append(results.summary["r2"].item())
    expected = [
        metrics.r2_score(fold["truth"], fold["prediction"], sample_weight=frame["w"][fold["row"]])
        for _, fold in results.predictions.groupby("fold")
    ]
    assert scores == pytest.approx([np.mean(expected)] * 2)


def test_rows_of_weight_zero_are_as_if_absent_and_one_huge_weight_is_reported(tmp_path):
    frame, _ = case_control(90)
    y, is_kept = frame["a"] + frame["b"] ** 2, np.arange(90) % 3 > 0
    tables = [
        (frame.assign(w=frame["w"] * is_kept), y.where(is_kept, 999)),
        (frame[is_kept], y[is_kept]),
    ]
    with_zeros, without = (
        results_of(write_regression(tmp_path, {"Linear": {}}, *table, WEIGHTED)) for table in tables
    )
    pd.testing.assert_frame_equal(with_zeros.summary, without.summary)
    assert with_zeros.run["data"]["rows_left_out"] == 30

    frame.loc[6, "w"] = 10**6
    (finding,) = experiment_of(
        write_regression(tmp_path, {"Linear": {}}, frame, y, WEIGHTED)
    ).findings
    assert "count as only 1; check the largest, at line 8" in finding


def test_weights_do_not_cancel_out_under_leave_one_out(tmp_path):
    frame, y = case_control(30)
    spec = write_spec(tmp_path, {"Linear": {}}, frame, y, WEIGHTED, cv={"folds": 30, "repeats": 1})
    results = results_of(spec)
    rows = results.predictions
    expected = np.average(rows["truth"] == rows["prediction"], weights=frame["w"][rows["row"]])
    assert results.summary["accuracy"].item() == pytest.approx(100 * expected)


def test_thresholds_ensembles_and_prediction_intervals_serve_the_weighted_rows():
    rng = np.random.default_rng(0)
    is_heavy = rng.random(4000) < 0.5
    weights, y = np.where(is_heavy, 99.0, 1.0), rng.integers(2, size=4000)
    sharp = expit(2 * y - 1 + rng.normal(size=4000))
    members = [of_risks(y, np.where(is_heavy == side, sharp, 0.5), weights) for side in (0, 1)]
    assert stacked_weights(members, 2000)[1] > 0.9

    decided = Threshold("sensitivity", 90).applied_to(of_risks(y, sharp ** (1 + is_heavy), weights))
    assert np.average(decided.predicted[y == 1], weights=weights[y == 1]) == pytest.approx(
        0.9, 0.01
    )

    errors = rng.normal(size=4000) * np.where(is_heavy, 1, 10)
    folds = [Predictions(Outcomes(sharp + errors, sample_weight=weights), sharp)]
    low, high = PredictionIntervals.of(folds).around(sharp).T - sharp
    covered = np.average((low <= errors) & (errors <= high), weights=weights)
    assert covered == pytest.approx(0.9, abs=0.015)


def test_the_report_the_test_file_and_a_second_judgement_keep_the_weights(tmp_path):
    frame, y = case_control(200)
    later, truth = case_control(100, seed=1)
    later.assign(y=truth).to_csv("later.csv", index=False)
    dataset = WEIGHTED | {"test": "later.csv"}
    cli("run", write_spec(tmp_path, {"Linear": {}}, frame, y, dataset, metrics=["brier"]))
    effective = frame["w"].sum() ** 2 / (frame["w"] ** 2).sum()
    for file in ("report.html", "methods.txt"):
        text = Path("results/spec", file).read_text()
        assert f"The effective number of rows is {effective:.0f}" in text
    before = Results.load(Path("results/spec")).summary
    cli("report", "results/spec", "--metric", "accuracy")
    columns = ["brier_corrected", "brier_low", "test_brier"]
    pd.testing.assert_frame_equal(
        Results.load(Path("results/spec")).summary[columns], before[columns]
    )

    cli("fit", "spec.yaml", "-o", "model.skops")
    later.drop(columns="w").to_csv("new.csv", index=False)
    cli("predict", "model.skops", "new.csv", "-o", "risks.csv")
    risks = pd.read_csv("risks.csv")["p_ill"]
    expected = metrics.brier_score_loss(truth == "ill", risks, sample_weight=later["w"])
    assert before["test_brier"].item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("-1", "cannot be negative"),
        ("", "no weight"),
        ("NA", "no weight"),
        ("heavy", "not a finite number"),
    ],
)
def test_a_bad_weight_is_refused_by_its_line(tmp_path, cell, problem):
    frame, y = case_control(30)
    frame["w"] = frame["w"].astype(str).mask(frame.index == 6, cell)
    message = refusal("check", write_spec(tmp_path, {"Linear": {}}, frame, y, WEIGHTED))
    assert "line 8, column 'w'" in message
    assert problem in message


def test_a_model_that_takes_no_weights_is_refused_by_name(tmp_path):
    models = {"Linear": {}, "Near": {"estimator": "sklearn.neighbors.KNeighborsClassifier"}}
    spec = write_spec(tmp_path, models, *case_control(30), WEIGHTED)
    assert "Near cannot be trained on weighted rows" in refusal("run", spec)
    assert not Path("results").exists()
    assert experiment_of(spec, models=["Linear"]).labels == ["Linear"]


def test_init_takes_weights_and_marks_a_column_that_may_be_them():
    frame, y = case_control(200)
    frame = frame.assign(weight=np.random.default_rng(0).normal(70, 10, 200).round(), y=y)
    frame.rename(columns={"w": "SampleWeight"}).to_csv("data.csv", index=False)
    lines = cli("init", "data.csv", "--target", "y").stdout.splitlines()
    (marked,) = [line for line in lines if "sampling weight" in line]
    assert "SampleWeight" in marked

    written = cli("init", "data.csv", "--target", "y", "--weights", "SampleWeight").stdout
    dataset = yaml.safe_load(written)["dataset"]
    assert dataset["weights"] == "SampleWeight"
    assert list(dataset["features"]) == ["a", "b", "weight"]
