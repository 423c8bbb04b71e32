"""Draws are ordinary grid points: cached, corrected for selection, reported and saved."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import cli, experiment_of, results_of, write_spec

from dsnn_bench import run_experiment
from dsnn_bench.deploy.model_file import load_file
from dsnn_bench.kinds.catalogue import KINDS
from dsnn_bench.parallel import progress
from dsnn_bench.report.methods_paragraph import methods_paragraph


def test_more_draws_train_only_the_new_ones(tmp_path):
    def timings(models):
        return run_experiment(write_spec(tmp_path, models), jobs=1, quiet=True).run["timings"]

    timings({"Linear": {}})
    counts = [timings({"Linear": {"search": draws}}) for draws in (3, 5)]
    assert [(one["reused"], one["computed"]) for one in counts] == [(3, 6), (9, 6)]


def test_a_search_scores_as_the_grid_of_its_draws(tmp_path):
    label = {"model": "linear", "C": {"range": [0.001, 10], "log": True}, "search": 6}
    (grid,) = experiment_of(write_spec(tmp_path, {"Drawn": label})).grids
    listed = {"model": "linear", "C": [point["C"] for point in grid.points]}
    summary = results_of(write_spec(tmp_path, {"Drawn": label, "Listed": listed})).summary
    assert summary["draws"].fillna(0).tolist() == [6, 0]
    # The first of the two ranks as the best, which has no interval against itself.
    summary = summary.drop(columns=["model", "draws", "difference_low", "difference_high"])
    drawn, listed = summary.fillna(0).to_dict("records")
    assert drawn == listed


@pytest.mark.parametrize("selection", ["best", "nested"])
def test_the_curve_gives_the_estimates_of_shorter_searches(tmp_path, selection):
    models = {f"K{count}": {"model": "knn", "search": count} for count in (1, 2, 12)}
    cv = {"folds": 3, "repeats": 1, "selection": selection}
    results = results_of(write_spec(tmp_path, models, cv=cv, metrics=["roc_auc"]))
    curve = results.label("none", "K12").draw_curve.as_json()
    assert curve["draws"] == list(range(1, 13))
    shorter = results.summary["roc_auc_corrected"]
    np.testing.assert_allclose(np.array(curve["corrected"])[[0, 1, 11]], shorter)
    assert shorter.nunique() > 1
    assert curve["at_best"] == sorted(curve["at_best"])


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.space])
def test_stock_draws_train_without_a_failure(tmp_path, name):
    short = {"catboost": {"params": {"iterations": 20}}, "som": {"steps": 100}}
    short |= {kind: {"epochs": 3} for kind in ("mlp", "dsnn")}
    short |= {kind: {"params": {"n_estimators": 20}} for kind in ("lightgbm", "xgboost")}
    short |= {"boosting": {"params": {"max_iter": 10}}, "rf": {"trees": 5}}
    label = {name: {"search": 4} | short.get(name, {})}
    results = results_of(write_spec(tmp_path, label, cv={"folds": 2, "repeats": 1}))
    assert (results.run["failures"], results.run["warnings"]) == ([], [])


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("lightgbm", {"boosting_type": "goss"}),
        ("lightgbm", {"data_sample_strategy": ["goss", "bagging"]}),
        ("catboost", {"bootstrap_type": ["Bayesian", "No", "MVS"]}),
        ("catboost", {"bagging_temperature": {"range": [0.0, 1.0]}, "boosting_type": "Ordered"}),
        ("catboost", {"monotone_constraints": {"age": 1}, "od_type": "Iter"}),
    ],
)
def test_stock_settings_give_way_to_those_that_rule_them_out(tmp_path, name, params):
    label = {name: {"search": 8, "params": params | {"n_estimators": 3}}}
    results = results_of(write_spec(tmp_path, label, cv={"folds": 2, "repeats": 1}))
    assert results.run["failures"] == []


@pytest.mark.figures
def test_the_report_names_the_draw_and_fit_saves_it(tmp_path):
    label = {"search": 8, "params": {"n_estimators": 30, "num_leaves": {"range": [2, 8]}}}
    results = run_experiment(write_spec(tmp_path, {"LightGBM": label}), jobs=1, quiet=True)
    (best,) = results.summary["parameters"]
    number = results.folds["parameters"].unique().tolist().index(best) + 1
    page = (results.folder / "report.html").read_text()
    assert f"draw {number} of 8" in page
    assert f"num_leaves={json.loads(best)['params']['num_leaves']}" in page
    assert (results.folder / "draws-lightgbm.png").exists()
    methods = methods_paragraph(results)
    assert "random search, with 8 draws. Of those, 7 started from a portfolio." in methods
    assert "num_leaves from 2 to 8" in methods
    assert "chose its number of trees on a part of its training rows" in methods
    assert "learning_rate from 0.005 to 0.1 on a log scale" in methods
    cli("fit", "spec.yaml", "-o", "m.skops", "--include-rows", "--jobs", 1)
    assert load_file(Path("m.skops")).origin["parameters"] == json.loads(best)


def test_a_short_search_is_not_called_random(tmp_path):
    models = {"Linear": {"search": 2}, "KNN": {"search": 2}}
    methods = methods_paragraph(results_of(write_spec(tmp_path, models)))
    assert "Linear and KNN each took 2 draws from a portfolio." in methods
    assert "random" not in methods


def test_progress_tells_the_time_left(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    said = cli("run", write_spec(tmp_path, {"Linear": {"search": 4}}), "--jobs", 1).stderr
    assert "spec: 11/12 fits, 0:00:0" in said


def test_a_short_search_of_the_labels_own_list_is_called_random(tmp_path):
    results = results_of(write_spec(tmp_path, {"KNN": {"neighbors": [3, 9, 27], "search": 2}}))
    assert "KNN was tuned by random search, with 2 draws." in methods_paragraph(results)
