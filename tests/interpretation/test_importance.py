import numpy as np
import pandas as pd
import pytest
from every_model import MODELS, SMALL
from sklearn.inspection import permutation_importance
from support import (
    cli,
    experiment_of,
    rare_outcome,
    results_of,
    typed,
    write_regression,
    write_spec,
)

from dsnn_bench.interpretation.association import Associations
from dsnn_bench.runner import interpreting, kept_models
from dsnn_bench.runner.plan import plan_fits


def test_it_agrees_with_scikit_learn_on_the_test_folds(tmp_path):
    spec = write_spec(
        tmp_path, {"Linear": {}}, *rare_outcome(900), metrics=["brier"], importance=True
    )
    experiment, expected = experiment_of(spec), []
    frame, y = experiment.dataset.frame, experiment.dataset.y
    for fit in plan_fits(experiment).fits:
        train, test = fit.split.train, fit.split.test
        model = fit.estimator(experiment.dataset).fit(frame.iloc[train], y[train])
        options = {"scoring": "neg_brier_score", "n_repeats": 10, "random_state": 0}
        found = permutation_importance(model, frame.iloc[test], y[test], **options)
        expected.append(found.importances_mean)
    importance = results_of(spec).importance
    assert importance["column"].tolist() == ["marker", "noise", "site"]
    assert importance["importance"][0] > 0.05
    assert importance["importance"].tolist() == pytest.approx(np.mean(expected, axis=0), abs=0.01)


def test_every_model_finds_the_column_that_matters_and_scores_as_without(tmp_path):
    frame, _ = rare_outcome()
    small = {name: {"epochs": 60, "hidden": 16, "learning_rate": 0.02} for name in ("dsnn", "mlp")}
    small["catboost"] = SMALL["catboost"]
    models = {name: small.get(name, {}) for name in MODELS} | {"rf": {"trees": 20}}
    table = (
        frame.mask(np.eye(*frame.shape, dtype=bool)),
        frame["site"].str.upper(),
        {"reviewed": "site"},
    )
    results = results_of(write_spec(tmp_path, models, *table, importance=True))
    by_model = results.importance.pivot(index="model", columns="column", values="importance")
    assert by_model.idxmax(axis=1).to_dict() == dict.fromkeys(MODELS, "site")
    plain = results_of(write_spec(tmp_path, models, *table))
    pd.testing.assert_frame_equal(results.summary, plain.summary)


def test_its_files_come_and_go_with_the_setting(tmp_path):
    folder = tmp_path / "results/spec"
    cli("run", write_spec(tmp_path, {"KNN": {}}, importance=True), "--jobs", 1)
    cli("report", folder)
    columns = pd.read_csv(folder / "importance.csv").columns
    assert columns.tolist() == ["imputation", "model", "column", "importance", "std"]
    assert (folder / "importance-knn.png").exists()
    cli("run", write_spec(tmp_path, {"KNN": {}}), "--jobs", 1)
    assert not list(folder.glob("importance*"))


@pytest.mark.parametrize("cv", [{"group": "site"}, {"fold_column": "site"}, {"order": "site"}])
def test_a_column_that_is_constant_within_each_fold_has_its_true_importance(tmp_path, cv):
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(9), 60)
    frame = pd.DataFrame({"altitude": (site % 3 - 1.0), "x": rng.normal(size=540), "site": site})
    frame.loc[:30, "altitude"] = rng.normal(size=31).clip(-1, 1)  # The first block can learn it.
    y = 3 * frame["altitude"] + frame["x"] + rng.normal(0, 0.01, 540)
    cv = cv | {"folds": 8 if "order" in cv else 9, "repeats": 1}
    keys = {"cv": cv, "importance": True, "metrics": ["mae"]}
    results = results_of(write_regression(tmp_path, {"Linear": {"C": 1000}}, frame, y, **keys))
    importance = results.importance.set_index("column")["importance"]
    for column, slope in (("altitude", 3), ("x", 1)):
        mean_gap = np.abs(np.subtract.outer(*[frame[column].to_numpy()] * 2)).mean()
        assert importance[column] == pytest.approx(slope * mean_gap, rel=0.1)


def test_the_folds_models_are_not_trained_again_and_give_what_new_ones_would(tmp_path, monkeypatch):
    models = {
        "RF": {"trees": 10},
        "Linear": {"C": [0.01, 1]},
        "Both": {"members": ["RF", "Linear"]},
    }
    spec = write_spec(tmp_path, models, importance=True)
    with monkeypatch.context() as patch:
        patch.setattr(interpreting, "train", lambda *_: pytest.fail("trained again"))
        of_kept = results_of(spec)
    monkeypatch.setattr(kept_models, "_MOST_BYTES_OF_A_MODEL", 10)
    of_new = results_of(spec)
    assert set(of_new.importance["model"]) == set(models)
    pd.testing.assert_frame_equal(of_kept.importance, of_new.importance)
    pd.testing.assert_frame_equal(of_kept.effects, of_new.effects)


def test_by_default_the_best_label_is_measured_even_under_leave_one_out(tmp_path):
    models = {"Blind": {"model": "linear", "columns": ["noise"]}, "Linear": {}}
    keys = {"cv": {"folds": 60, "repeats": 1}, "metrics": ["brier"]}
    spec = write_spec(tmp_path, models, *rare_outcome(60), **keys)
    spec.write_text(spec.read_text().replace('"importance": false,', ""))
    importance = results_of(spec).importance
    assert set(importance["model"]) == {"Linear"}
    assert importance.set_index("column")["importance"].idxmax() == "marker"


def test_missing_cells_neither_make_nor_hide_a_correlation():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["no", "yes"], (500, 2)), columns=["smokes", "married"])
    frame["mother"] = rng.normal(size=500)
    frame["father"] = (frame["mother"] + rng.normal(0, 0.7, 500)).mask(rng.random(500) < 0.4)
    expected = pytest.approx(frame["mother"].corr(frame["father"], "spearman"), abs=0.01)
    for first_row in (np.nan, "unknown"):
        frame.loc[0, ["smokes", "married"]] = first_row
        pairs = Associations(typed(frame)).close_pairs(list(frame))
        assert pairs == [("mother", "father", expected)]
