from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import calibration, metrics
from support import (
    IN_SCIKIT_LEARN,
    by_scikit_learn,
    cli,
    experiment_of,
    mixed_frame,
    rare_outcome,
    results_of,
    write_spec,
)

from dsnn_bench.tasks.curves import GRID, curves_of
from dsnn_bench.tasks.metrics import METRICS, Metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions, pooled


def coarse_predictions(seed, classes, positive=None):
    """Few distinct scores, so that many tie; and a weight for each row."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 5, (40, classes))
    scores = counts / counts.sum(axis=1, keepdims=True)
    found = Predictions(
        Outcomes(np.arange(40) % classes), scores.argmax(axis=1), scores, True, positive
    )
    return found, rng.integers(1, 4, 40).astype(float)


def ours(found, weights):
    return {name: METRICS[name].weighted(found, weights[None])[0] for name in IN_SCIKIT_LEARN}


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(0, 1))
def test_every_metric_of_two_classes_equals_scikit_learns(seed, positive):
    found, weights = coarse_predictions(seed, 2, positive)
    said = found.truth == positive, found.predicted == positive, found.scores[:, positive]
    expected = {
        name: by_scikit_learn(name, *said, sample_weight=weights) for name in IN_SCIKIT_LEARN
    }
    assert ours(found, weights) == pytest.approx(expected)


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(3, 4))
def test_every_metric_of_more_classes_equals_scikit_learns(seed, classes):
    found, weights = coarse_predictions(seed, classes)
    truth, predicted, scores = found.truth, found.predicted, found.scores

    def against_the_rest(name, index):
        said = truth == index, predicted == index, scores[:, index]
        return by_scikit_learn(name, *said, sample_weight=weights)

    def of_labels(f, **more):
        return 100 * f(truth, predicted, sample_weight=weights, **more)

    expected = {
        "accuracy": of_labels(metrics.accuracy_score),
        "balanced_accuracy": of_labels(metrics.balanced_accuracy_score),
        "macro_f1": of_labels(metrics.f1_score, average="macro"),
        "mcc": of_labels(metrics.matthews_corrcoef),
        "log_loss": metrics.log_loss(truth, scores, sample_weight=weights),
        "brier": metrics.brier_score_loss(truth, scores, sample_weight=weights, scale_by_half=True),
    }
    by_class = {
        name: [against_the_rest(name, index) for index in range(classes)]
        for name in set(IN_SCIKIT_LEARN) - expected.keys()
    }
    averaged = {name: np.mean(values) for name, values in by_class.items()}
    assert ours(found, weights) == pytest.approx(expected | averaged)
    last = {name: values[-1] for name, values in by_class.items()}
    assert ours(*coarse_predictions(seed, classes, classes - 1)) == pytest.approx(expected | last)


def test_auc_never_compares_the_scores_of_two_fits():
    def constant(truth, score):
        return Predictions(
            Outcomes(np.array(truth)), np.zeros(3, int), np.full((3, 2), score), True, 1
        )

    assert METRICS["roc_auc"].of(pooled([constant([0, 0, 0], 0.6), constant([0, 1, 1], 0.4)])) == 50


@given(st.integers(0, 999))
def test_the_curves_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    risk = rng.random(200)
    ill = rng.random(200) < risk
    curves = curves_of(
        Predictions(Outcomes(ill * 1), (risk > 0.5) * 1, np.c_[1 - risk, risk], True, 1)
    )
    false_alarms, hits, _ = metrics.roc_curve(ill, risk)
    assert curves["roc"] == pytest.approx(
        [hits[false_alarms <= x + 1e-9].max() for x in GRID], abs=1e-4
    )
    precision, recall, _ = metrics.precision_recall_curve(ill, risk)
    expected = [precision[recall >= max(x, 1e-6) - 1e-9][-1] for x in GRID]
    assert curves["precision_recall"] == pytest.approx(expected, abs=1e-4)
    observed, said = calibration.calibration_curve(ill, risk, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(curves["calibration"], [said, observed], atol=1e-4)


def test_a_metric_that_a_model_cannot_give_is_blank_and_earns_no_rank(tmp_path):
    models = {
        "SVM": {"C": [1, 2]},
        "Votes": {"estimator": "faulty.LabelsOnlyClassifier"},
        "KNN": {},
    }
    summary = results_of(write_spec(tmp_path, models, metrics=["log_loss", "roc_auc"])).summary
    blank = summary[["accuracy", "roc_auc", "log_loss"]].isna().values.tolist()
    assert blank == [[False, False, True], [False, True, True], [False, False, False]]
    assert summary["rank"].isna().tolist() == [True, True, False]


def test_a_rare_class_pools_the_folds_and_keeps_its_column(tmp_path, caplog):
    frame, y = mixed_frame(gaps=0)
    y = np.where(np.arange(len(y)) == 0, "a rare one", y)
    names = ["accuracy", "roc_auc", "balanced_accuracy"]
    folds = results_of(write_spec(tmp_path, {"Linear": {}}, frame, y, metrics=names)).folds
    assert "'a rare one' (1)" in caplog.text
    assert folds["balanced_accuracy"].nunique() == 1 < folds["accuracy"].nunique()
    assert 55 < folds["balanced_accuracy"][0] <= 200 / 3
    assert folds["roc_auc"].mean() > 65


@pytest.mark.parametrize(("positive", "sensitivity"), [(None, 0), ("ill", 0), ("well", 100)])
def test_the_positive_class_is_the_rarer_unless_named(tmp_path, positive, sensitivity):
    models = {"Never": {"estimator": "sklearn.dummy.DummyClassifier"}}
    dataset = {"target": {"column": "y", "positive": positive}}
    spec = write_spec(tmp_path, models, *rare_outcome(), dataset, metrics=["sensitivity"])
    assert results_of(spec).summary["sensitivity"][0] == sensitivity


@pytest.mark.parametrize(("names", "warns"), [(["sensitivity"], True), (["roc_auc"], False)])
def test_a_rarer_class_that_sounds_negative_is_a_warning_where_it_matters(
    tmp_path, caplog, names, warns
):
    frame, y = rare_outcome()
    experiment_of(write_spec(tmp_path, {"KNN": {}}, frame, (y == "well") * 1, metrics=names))
    assert ("the positive class is '0'" in caplog.text) == warns


def test_a_new_record_goes_through_a_run_and_its_report(tmp_path, monkeypatch):
    def miss_cost(predictions, weights):
        is_missed = predictions.is_positive & (predictions.predicted != predictions.truth)
        return 5 * (weights @ is_missed) / weights.sum(axis=1)

    definition = "Five for each case that is missed, per row."
    fields = {"unit": "", "higher_is_better": False, "limits": (0, 5), "note": "Misses cost 5."}
    metric = Metric("miss_cost", "cost of misses", miss_cost, definition, **fields)
    monkeypatch.setitem(METRICS, metric.name, metric)
    models = {"Never": {"estimator": "sklearn.dummy.DummyClassifier"}, "Linear": {}}
    frame, y = rare_outcome()
    cli("run", write_spec(tmp_path, models, frame, y, metrics=["miss_cost"]), "--jobs", 1)
    cli("report", folder := Path("results/spec"))

    never, linear = pd.read_csv(folder / "summary.csv").to_dict("records")
    assert never["miss_cost_corrected"] == pytest.approx(5 * np.mean(y == "ill"), abs=1e-4)
    assert (linear["rank"], never["rank"]) == (1, 2)
    assert (folder / "miss_cost.png").exists()
    page = (folder / "report.html").read_text()
    for text in ("Linear has the lowest cost of misses", definition, metric.note):
        assert text in page
