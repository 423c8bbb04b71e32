"""Regression, from a raw file to a report and a saved model."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import (
    FEATURES,
    cli,
    experiment_of,
    mixed_costs,
    mixed_frame,
    refusal,
    results_of,
    write_regression,
)

from dsnn_bench import InputError, load_model, run_experiment
from dsnn_bench.report.opening import conclusion
from dsnn_bench.results.run_results import Results

BY_SCIKIT_LEARN = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}
ALL = list(BY_SCIKIT_LEARN)
PAIR = {"Linear": {"C": [1e-4, 1]}, "KNN": {}}


@pytest.mark.figures
@pytest.mark.slow
def test_a_raw_file_goes_from_init_to_a_report_and_every_model_beats_the_mean():
    frame, y = mixed_costs(200)
    frame.assign(cost=[f"${cost:,.2f}" for cost in 10 * y]).to_csv("raw.csv", index=False)
    cli("init", "raw.csv", "--target", "cost", "-o", "costs.yaml")
    assert "regression" in cli("check", "costs.yaml").stdout
    spec = Path("costs.yaml")
    spec.write_text(re.sub(r"folds: \d+, repeats: \d+", "folds: 3, repeats: 1", spec.read_text()))
    shown = cli("run", "costs.yaml", "--jobs", 1).stdout
    results = Results.load(Path("results/costs"))
    assert len(results.summary) == 10
    summary, baseline = results.summary.set_index("model"), results.details["baseline"]["rmse"]
    assert (summary["rmse_corrected"] < baseline).all()
    assert summary.loc["Ensemble", "rmse_high"] < baseline
    page, paragraph = (
        Path("results/costs", name).read_text() for name in ("report.html", "methods.txt")
    )
    for words in ("Predicted against observed", "Residuals", "the training mean gets", "R²"):
        assert words in page
    for text in (shown, paragraph, page.partition("To run it again")[0].partition("</style>")[2]):
        assert not any(word in text for word in (" class ", "classes", "ccuracy", "onfusion"))
    assert {"predicted.png", "residuals.pdf", "rmse.png"} <= {
        p.name for p in results.folder.iterdir()
    }


def test_fold_scores_and_the_baseline_are_scikit_learns(tmp_path):
    spec = write_regression(tmp_path, PAIR, metrics=ALL)
    results, experiment = results_of(spec), experiment_of(spec)
    summary, y = results.summary.set_index("model"), experiment.dataset.y
    for name, metric in BY_SCIKIT_LEARN.items():
        for model, rows in results.predictions.groupby("model"):
            folds = [metric(own["truth"], own["prediction"]) for _, own in rows.groupby("fold")]
            assert summary.loc[model, name] == pytest.approx(np.mean(folds))
            low, high = summary.loc[model, [f"{name}_low", f"{name}_high"]]
            assert low < np.mean(folds) < high
        by_mean = [
            metric(y[s.test], np.full(len(s.test), y[s.train].mean())) for s in experiment.splits
        ]
        assert results.details["baseline"][name] == pytest.approx(np.mean(by_mean), abs=1e-7)
    assert summary.loc["Linear", ["rank", "parameters"]].tolist() == [1, '{"C": 1}']
    assert "accuracy" not in [*summary, *results.folds]


@pytest.mark.parametrize("scale", [1e-12, 1e9])
def test_the_targets_unit_changes_no_choice_rank_or_test(tmp_path, scale):
    frame, y = mixed_costs()
    plain, scaled = (
        results_of(write_regression(tmp_path, PAIR, frame, own, metrics=ALL))
        for own in (y, y * scale)
    )
    same = ["parameters", "rank", "r2", "r2_low"]
    pd.testing.assert_frame_equal(scaled.summary[same], plain.summary[same])
    np.testing.assert_allclose(
        scaled.summary["rmse_high"], plain.summary["rmse_high"] * scale, 1e-6
    )
    np.testing.assert_allclose(scaled.summary["p_vs_best"], plain.summary["p_vs_best"], 1e-4)
    assert f"{plain.summary['rmse'][0] * scale:.3e}" in conclusion(scaled)


def test_mae_must_also_beat_the_median(tmp_path):
    frame, _ = mixed_costs(300)
    y = np.random.default_rng(1).lognormal(0, 1.5, 300)
    results = results_of(write_regression(tmp_path, {"Linear": {}}, frame, y, metrics=["mae"]))
    assert "may be no better than the training median, which gets" in conclusion(results)


def test_a_drift_between_blocks_of_time_is_no_credit_to_r2(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"year": np.arange(400) // 40, "noise": rng.normal(size=400)})
    keys = {"cv": {"order": "year", "folds": 9}, "metrics": ["r2"]}
    table = (
        frame,
        10 * frame["year"] + rng.normal(size=400),
        {"features": dict.fromkeys(frame, "numeric")},
    )
    found = results_of(write_regression(tmp_path, {"Linear": {"C": 1e6}}, *table, **keys)).summary
    assert found["r2_low"][0] < found["r2"][0] < found["r2_high"][0] < 0.1


def test_folds_of_one_row_are_pooled(tmp_path):
    frame, y = mixed_costs(25)
    keys = {"cv": {"folds": 25, "repeats": 1}, "metrics": ["r2", "rmse"]}
    spec = write_regression(tmp_path, {"Linear": {}}, frame, y, **keys)
    results = results_of(spec)
    pairs = results.predictions[["truth", "prediction"]].T.values
    for name in ("r2", "rmse"):
        assert results.summary[name][0] == pytest.approx(BY_SCIKIT_LEARN[name](*pairs))
    assert "folds are pooled" in " ".join(cli("run", spec, "--jobs", 1).stdout.split())


def test_the_mean_itself_never_beats_the_baseline_however_the_folds_differ(tmp_path):
    rng, fold = np.random.default_rng(0), np.arange(400) % 4
    frame = pd.DataFrame({"x": rng.normal(size=400), "fold": fold})
    y = np.where(fold == 0, 5 + rng.normal(0, 0.05, 400), rng.normal(0, 3, 400))
    mean = {"Mean": {"estimator": "sklearn.dummy.DummyRegressor"}}
    for metric in ALL:
        keys = {"cv": {"fold_column": "fold"}, "metrics": [metric]}
        results = results_of(write_regression(tmp_path, mean, frame, y, **keys))
        assert "may be no better than the training" in conclusion(results)


@pytest.mark.parametrize("power", [0, 1.5])
def test_a_tweedie_model_can_be_saved(tmp_path, power):
    model = {"estimator": "sklearn.linear_model.TweedieRegressor", "params": {"power": power}}
    cli(
        "fit",
        write_regression(tmp_path, {"T": model}),
        "--model",
        "T",
        "-o",
        "m.skops",
        "--include-rows",
    )
    frame, y = mixed_costs()
    assert metrics.r2_score(y, load_model("m.skops").predict(frame)) > 0.3


def test_groups_nesting_a_test_file_importance_and_judging_again(tmp_path):
    (frame, y), (later, truth) = mixed_costs(150), mixed_costs(60, seed=1)
    later.assign(y=truth, ward=100 + later.index // 3).to_csv("later.csv", index=False)
    spec = write_regression(
        tmp_path,
        PAIR,
        frame.assign(ward=frame.index // 5),
        y,
        {"features": FEATURES, "test": "later.csv"},
        cv={"folds": 3, "repeats": 1, "group": "ward", "selection": "nested"},
        importance=True,
    )
    results = run_experiment(spec, jobs=1, quiet=True)
    cli("fit", spec, "--model", "Linear", "-o", "m.skops", "--jobs", 1)
    expected = metrics.root_mean_squared_error(truth, load_model("m.skops").predict(later))
    assert results.summary["test_rmse"][0] == pytest.approx(expected)
    assert (results.folder / "residuals-test.png").exists()
    strongest = results.importance.query("model == 'Linear'").nlargest(2, "importance")
    assert set(strongest["column"]) == {"age", "smoker"}

    cli("report", results.folder, "--metric", "r2", "--out", "again")
    again = Results.load(Path("again", results.folder.name))
    assert again.summary["r2"][0] > 0.5
    assert again.importance["importance"].max() < 2 < results.importance["importance"].max()
    assert "rmse, mae, r2" in refusal("report", results.folder, "--metric", "accuracy")

    assert "0 of 7 RMSEs moved" in cli("verify", spec, "--jobs", 1).stdout
    pd.read_csv("data.csv").assign(y=y * 1.1).to_csv("data.csv", index=False)
    cli("verify", spec, "--jobs", 1, status=1)


def test_a_study_ranks_but_never_averages_across_units_or_tasks():
    datasets = []
    for seed, scale in enumerate([1e-9, 1e3]):
        frame, y = mixed_costs(seed=seed)
        frame.assign(y=y * scale).to_csv(f"d{seed}.csv", index=False)
        datasets.append({"path": f"d{seed}.csv", "target": {"column": "y", "task": "regression"}})
    spec = {"datasets": datasets, "cv": {"folds": 3, "repeats": 1}, "models": PAIR}
    study = run_experiment(spec, jobs=1, quiet=True)
    assert study.ranks["mean_rank"].tolist() == [1, 2]
    table = (study.folder / "comparison/table.md").read_text()
    assert "Mean RMSE" not in table
    assert f"{study.runs['d0'].summary['rmse'][1]:.3e}" in table

    frame, y = mixed_frame()
    frame.assign(y=y).to_csv("classes.csv", index=False)
    datasets.append({"path": "classes.csv", "target": "y"})
    mixed = run_experiment(spec, jobs=1, quiet=True)
    assert (len(mixed.runs), mixed.ranks) == (3, None)


@pytest.mark.parametrize(
    ("models", "keys", "told"),
    [
        ({"SOM": {}}, {}, "SOM is no model for regression; choose from snn, dsnn, mlp"),
        ({"leaky_mlp": {}}, {"allow_leakage": True}, "no model for regression"),
        ({"RF": {"class_weight": "balanced"}}, {}, "`class_weight` is no setting for regression"),
        ({"MLP": {"loss": "cross_entropy"}}, {}, "squared"),
        ({"T": {"estimator": "sklearn.svm.SVC"}}, {}, "is a classifier, but this task needs a"),
        (PAIR, {"metrics": ["rmse", "roc_auc"]}, "no metric for regression; choose from rmse, mae"),
        (PAIR, {"reported": {"none": {"KNN": 80}}}, "accuracies"),
        (PAIR, {"imputation": "leaky_class_mean", "allow_leakage": True}, "needs classes"),
        (PAIR, {"dataset": {"target": {"column": "y", "task": "regression", "bins": 2}}}, "`bins`"),
        (PAIR, {"dataset": {"target": "y"}}, "task: regression"),
    ],
)
def test_what_does_not_fit_the_task_is_refused_before_training(tmp_path, models, keys, told):
    message = refusal("run", write_regression(tmp_path, models, **keys))
    assert told in " ".join(message.split())
    assert "spec.yaml, line" in message
    assert not Path("results").exists()


@pytest.mark.parametrize("cell", ["high", "inf", "-Infinity", "1e999", "<5"])
def test_a_target_that_is_no_finite_number_is_refused_with_its_line(tmp_path, cell):
    frame, y = mixed_costs()
    y = [cell if row == 7 else value for row, value in enumerate(y)]
    told = "line 9, column 'y'"
    assert told in refusal("check", write_regression(tmp_path, PAIR, frame, y))
    assert told in refusal("init", "data.csv", "--target", "y", "--task", "regression")


def test_an_infinite_target_in_a_frame_is_refused_too():
    frame, y = mixed_costs()
    spec = {"dataset": {"target": {"column": "y", "task": "regression"}}, "models": PAIR}
    with pytest.raises(InputError, match="not a finite number"):
        run_experiment(spec, data=frame.assign(y=np.r_[y[1:], np.inf]))


def test_rows_with_no_target_are_left_out_and_the_report_counts_them(tmp_path, caplog):
    frame, y = mixed_costs()
    source = {"target": {"column": "y", "task": "regression", "missing": [-999]}}
    spec = write_regression(tmp_path, PAIR, frame, ["", "NA", "?", -999, *y[4:]], source)
    assert experiment_of(spec).dataset.y.tolist() == y[4:].tolist()
    assert "left out 4 rows with no 'y'" in caplog.text
    cli("run", spec, "--jobs", 1)
    words = "120 rows, 4 were left out (3.3%), as the target, y, was missing."
    for name in ("methods.txt", "report.html"):
        assert words in Path("results/spec", name).read_text()


def test_a_column_that_restates_the_target_is_a_finding(tmp_path):
    frame, y = mixed_costs()
    spec = write_regression(tmp_path, PAIR, frame.assign(log_cost=np.log(y)), y)
    assert "ignore: [log_cost]" in refusal("check", spec)


def test_predict_gives_intervals_and_reasons(tmp_path):
    spec = write_regression(tmp_path, {"WSNN": {}, "RF": {"trees": 5}})
    rows = mixed_costs(20, seed=1)[0]
    rows.to_csv("new.csv", index=False)
    cli("fit", spec, "--model", "WSNN", "-o", "m.skops", "--include-rows")
    cli("predict", "m.skops", "new.csv", "--explain", "-o", "out.csv")
    found, model = pd.read_csv("out.csv"), load_model("m.skops")
    np.testing.assert_allclose(found["prediction"], model.predict(rows))
    np.testing.assert_allclose(
        found[["prediction_low", "prediction_high"]], model.predict_interval(rows)
    )
    total = found.filter(regex="^contribution.*(base|value|rest)").sum(axis=1)
    np.testing.assert_allclose(total, found["prediction"])
    np.testing.assert_allclose(
        found["prototype1_target"], mixed_costs()[1][found["prototype1_line"] - 2]
    )

    cli("fit", spec, "--model", "RF", "-o", "m.skops")
    header = cli("predict", "m.skops", "new.csv").stdout.split()[0]
    assert header == "prediction,prediction_low,prediction_high"
    low, high = load_model("m.skops").predict_interval(rows).T
    assert (low < high).all()
