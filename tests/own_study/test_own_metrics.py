"""A metric that a spec names by its function."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import cli, mixed_frame, refusal, results_of, write_regression, write_spec

from dsnn_bench import run_experiment
from dsnn_bench.results.run_results import Results

MODULE = """
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import recall_score

Path("imported").touch()
of_the_well = partial(recall_score, pos_label="well")


def cost(truth, risk, missed={missed}):
    return np.mean(np.where(truth == "ill", missed * (1 - risk), risk))


def tiny(truth, predicted):
    return 1e-12 * np.abs(truth - predicted).mean()


def broken(truth, predicted):
    return truth.nothing


def fragile(truth, predicted):
    return 1 / (len(truth) > 100)


def of_the_last_class(truth, risk):
    return np.mean(((truth == "well") - risk) ** 2)
"""
COST = {"name": "cost", "function": "mine.cost", "needs": "probabilities", "better": "lower"}
GRID = {"Linear": {"C": [0.001, 1]}, "KNN": {}}
ILL = {"target": {"column": "y", "positive": "ill"}}
FOLDER = Path("results/spec")


@pytest.fixture(autouse=True)
def _module(tmp_path):
    (tmp_path / "mine.py").write_text(MODULE.format(missed=5))


def of_scikit_learn(name, function, **keys):
    return {"name": name, "function": f"sklearn.metrics.{function}", "better": "higher"} | keys


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_scikit_learns_functions_equal_the_built_in_metrics_on_weighted_rows(tmp_path, positive):
    frame, y = mixed_frame(60, gaps=0)
    frame = frame.select_dtypes("number").assign(w=1 + np.arange(60) % 4)
    of_risks = {"needs": "probabilities", "better": "lower"}
    own = {
        "f1": of_scikit_learn("f", "fbeta_score", params={"beta": 1}),
        "log_loss": of_scikit_learn("entropy", "log_loss", **of_risks),
        "brier": of_scikit_learn("squares", "brier_score_loss", **of_risks),
    }
    dataset = {"weights": "w", "target": {"column": "y", "positive": positive}}
    spec = write_spec(tmp_path, {"Linear": {}}, frame, y, dataset, metrics=[*own, *own.values()])
    (row,) = results_of(spec).summary.to_dict("records")
    for built_in, metric in own.items():
        unit = 100 if built_in == "f1" else 1
        assert unit * row[metric["name"]] == pytest.approx(row[built_in], abs=1e-5)
    for end in ("low", "high"):
        assert row[f"entropy_{end}"] == pytest.approx(row[f"log_loss_{end}"], abs=0.03)


def test_a_partial_keeps_its_own_positive_class(tmp_path):
    own = {"name": "well", "function": "mine.of_the_well", "better": "higher"}
    spec = write_spec(tmp_path, {"KNN": {}}, dataset=ILL, metrics=[own, "specificity"])
    summary = results_of(spec).summary
    assert 100 * summary["well"].item() == pytest.approx(summary["specificity"].item())


def test_the_probabilities_of_many_classes_come_in_sorted_order(tmp_path):
    frame, _ = mixed_frame(45, gaps=0)
    frame = frame.select_dtypes("number")
    y = np.tile(["b", "C", "a"], 15)
    own = of_scikit_learn("entropy", "log_loss", needs="probabilities", better="lower")
    summary = results_of(
        write_spec(tmp_path, {"Linear": {}}, frame, y, metrics=[own, "log_loss"])
    ).summary
    assert summary["entropy"].item() == pytest.approx(summary["log_loss"].item())


def test_tiny_values_choose_and_rank_as_the_built_in_metric_does(tmp_path):
    tiny = {"name": "tiny", "function": "mine.tiny", "better": "lower"}
    own, built_in = (
        results_of(write_regression(tmp_path, GRID, metrics=[metric])).summary
        for metric in (tiny, "mae")
    )
    same = ["rank", "parameters", "p_vs_best"]
    pd.testing.assert_frame_equal(own[same], built_in[same], atol=1e-3)
    np.testing.assert_allclose(own["tiny_high"] * 1e12, built_in["mae_high"], rtol=1e-5)


def test_an_edit_scores_again_and_trains_nothing(tmp_path):
    spec = write_spec(tmp_path, GRID, dataset=ILL, metrics=[COST], importance="best")
    found = []
    for missed in (5, 9):
        Path("mine.py").write_text(MODULE.format(missed=missed))
        found.append(results := run_experiment(spec))
        rows = results.corrected_predictions.query("model == 'KNN'")
        costs = np.where(rows["truth"] == "ill", missed * (1 - rows["p_ill"]), rows["p_ill"])
        expected = pd.Series(costs).groupby(rows["fold"].to_numpy()).mean().mean()
        assert results.summary["cost_corrected"].iloc[1] == pytest.approx(expected)
    assert [results.run["timings"]["computed"] for results in found] == [9, 0]
    assert found[1].importance["importance"].max() > found[0].importance["importance"].max() > 0
    assert "mine" not in sys.modules


def test_report_shows_the_stored_figures_and_imports_only_what_is_trusted(tmp_path):
    cli("run", write_spec(tmp_path, GRID, dataset=ILL, metrics=["accuracy", COST]))
    before = Results.load(FOLDER).summary
    Path("mine.py").write_text(MODULE.format(missed=9))
    Path("imported").unlink()

    assert f"{before['cost_corrected'][0]:.3f}" in cli("report", FOLDER).stdout
    assert "computed by mine.cost" in (FOLDER / "methods.txt").read_text()
    assert "add --trust mine.cost" in refusal("report", FOLDER, "--metric", "cost")
    assert not Path("imported").exists()

    again = ["report", FOLDER, "--metric", "cost", "--trust", "mine.cost"]
    assert "mine.cost has changed since this run" in refusal(*again)
    Path("mine.py").write_text(MODULE.format(missed=5))
    cli(*again)
    after = Results.load(FOLDER)
    assert after.metric.name == "cost"
    assert after.summary["cost_low"][1] == before["cost_low"][1]
    assert Path("imported").exists()


def test_from_python_it_may_be_the_function_itself(tmp_path):
    def found(truth, predicted):
        return metrics.recall_score(truth, predicted, pos_label="ill")

    spec = json.loads(write_spec(tmp_path, {"KNN": {}}, dataset=ILL).read_text())
    spec["metrics"] = [{"name": "found", "function": found, "better": "higher"}, "sensitivity"]
    results = run_experiment(spec)
    assert 100 * results.summary["found"].item() == pytest.approx(
        results.summary["sensitivity"].item()
    )
    assert "came from Python" in refusal("report", results.folder, "--metric", "accuracy")


def test_a_study_ranks_by_it_and_fit_needs_it_only_to_choose(tmp_path):
    spec = json.loads(write_spec(tmp_path, GRID, dataset=ILL, metrics=[COST]).read_text())
    assert (
        "cost"
        in cli("fit", "spec.yaml", "--model", "Linear", "-o", "m.skops").output
        + cli("check", "m.skops").stdout
    )
    cli("predict", "m.skops", "data.csv")
    frame, y = mixed_frame(seed=1)
    frame.assign(y=y).to_csv("other.csv", index=False, na_rep="?")
    dataset = spec.pop("dataset")
    Path("study.yaml").write_text(
        json.dumps(spec | {"datasets": [dataset, dataset | {"path": "other.csv"}]})
    )
    cli("run", "study.yaml")
    assert "mean_cost" in pd.read_csv("results/study/comparison/ranks.csv")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"function": "mine.costs"}, "did you mean 'cost'"),
        ({"function": "absent.cost"}, "cannot import absent"),
        ({"function": "cost"}, "expected an import path"),
        ({"function": "os.system"}, "is not a function"),
        ({"function": "mine.Path"}, "is not a function"),
        ({"function": "mine.broken"}, "'broken' failed with AttributeError"),
        ({"function": "mine.of_the_last_class"}, "the probability of the positive class, 'ill'"),
        ({"params": {"mised": 2}}, "unexpected keyword argument 'mised'"),
        ({"better": None}, "add the required key 'better'"),
        ({"name": "accuracy"}, "has this name"),
        ({"name": "rank"}, "has this name"),
        ({"name": "../cost"}, "metrics.0.name"),
    ],
)
def test_a_metric_that_cannot_work_is_refused_before_training(tmp_path, keys, problem):
    own = {key: value for key, value in (COST | keys).items() if value}
    assert problem in refusal("run", write_spec(tmp_path, GRID, dataset=ILL, metrics=[own]))
    assert not Path("results").exists()


def test_a_function_that_fails_later_is_named_and_its_fits_are_kept(tmp_path):
    fragile = {"name": "fragile", "function": "mine.fragile", "better": "lower"}
    message = refusal("run", write_spec(tmp_path, GRID, metrics=[fragile]), "--quiet")
    assert "'fragile' failed with ZeroDivisionError" in message
    assert run_experiment(write_spec(tmp_path, GRID)).run["timings"]["computed"] == 0
