import errno
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import (
    FEATURES,
    ThisProcess,
    cli,
    experiment_of,
    mixed_frame,
    refusal,
    results_of,
    snapshot,
    write_spec,
)

from dsnn_bench import run_experiment
from dsnn_bench.learning.snn import similarity_layer
from dsnn_bench.runner import cache, execution
from dsnn_bench.runner.evaluation import evaluate, evaluate_job
from dsnn_bench.runner.plan import make_jobs, plan_fits

MODELS = {
    "SNN": {"prototypes": [5, "30%"]},
    "DSNN": {"prototypes": [5, "30%"], "hidden": 16, "epochs": 10},
    "RF": {"trees": [25, 7, 10]},
    "SVM": {"C": [1, 10]},
}


def computed(spec, **options):
    return run_experiment(spec, "out", jobs=1, quiet=True, **options).run["timings"]["computed"]


def test_the_files_of_a_run(tmp_path):
    reported = {"mean": {"SNN": 10, "SVM": 100}}
    spec = write_spec(
        tmp_path, MODELS, imputation=["mean", "closest"], metrics=["log_loss"], reported=reported
    )
    assert "Majority class" in cli("run", spec, "--jobs", 1).stdout
    summary, folds = (pd.read_csv(f"results/spec/{name}.csv") for name in ("summary", "folds"))
    assert " ".join(summary) == (
        "experiment imputation model parameters accuracy std reported verdict status leaky "
        "log_loss rank accuracy_corrected accuracy_low accuracy_high log_loss_corrected "
        "log_loss_low log_loss_high p_vs_best may_be_best difference difference_low difference_high"
    )
    assert " ".join(folds) == "imputation model parameters repeat fold accuracy log_loss"
    assert len(folds) == 2 * 9 * 3
    assert summary["verdict"].dropna().tolist() == ["higher", "lower"]
    for row in summary.itertuples():
        own = folds[(folds["model"] == row.model) & (folds["imputation"] == row.imputation)]
        best = own.loc[own["parameters"] == row.parameters, "accuracy"]
        assert (row.accuracy, row.std) == pytest.approx((best.mean(), best.std(ddof=1)))
        if row.model != "SVM":
            assert row.log_loss == pytest.approx(own.groupby("parameters")["log_loss"].mean().min())
    stored = np.load("results/spec/predictions.npz")
    in_fold = stored["fold"][0] == 0
    hits = stored["predicted_0"][0] == stored["truth"]
    assert 100 * hits[in_fold].mean() == pytest.approx(folds["accuracy"][0])


def test_the_resolved_spec_runs_again_to_the_same_numbers(tmp_path):
    first = results_of(write_spec(tmp_path, {"SNN": MODELS["SNN"]}), seed=4)
    Path("again.yaml").write_text(json.dumps(first.run["spec"]))
    pd.testing.assert_frame_equal(results_of("again.yaml").folds, first.folds)


def test_sharing_changes_no_number_and_saves_the_work(tmp_path, monkeypatch):
    experiment = experiment_of(write_spec(tmp_path, MODELS, imputation="closest"))
    fits, choose, calls = plan_fits(experiment).fits, similarity_layer.choose_prototypes, []
    alone = {fit.key: evaluate(experiment.dataset, fit) for fit in fits}
    monkeypatch.setattr(
        similarity_layer, "choose_prototypes", lambda *a: calls.append(1) or choose(*a)
    )
    for job in make_jobs(fits):
        for fit, outcome in zip(
            job, evaluate_job(experiment.dataset, None, False, job), strict=True
        ):
            np.testing.assert_array_equal(outcome.scores, alone[fit.key].scores)
    assert len(calls) == 2 * 3  # for 12 fits of the SNN and the DSNN


def test_labels_and_the_choice_of_models_change_no_number(tmp_path):
    whole = results_of(write_spec(tmp_path, MODELS, metrics=["log_loss"])).folds
    renamed = {"Other": {"model": "rf", "trees": 10}}
    part = results_of(write_spec(tmp_path, renamed, metrics=["log_loss"])).folds
    assert (
        part["log_loss"].tolist()
        == whole.loc[whole["parameters"] == '{"trees": 10}', "log_loss"].tolist()
    )


def test_a_change_recomputes_exactly_the_fits_it_touches(tmp_path, monkeypatch):
    spec = write_spec(tmp_path, {"KNN": {"neighbors": [3, 5]}})
    assert (computed(spec), computed(spec), computed(spec, fresh=True)) == (6, 0, 6)
    wider = {"KNN": {"neighbors": [3, 7]}, "Same": {"model": "knn"}}
    assert computed(write_spec(tmp_path, wider)) == 3
    assert computed(spec, seed=1) == 9
    pd.read_csv("data.csv").to_csv("data.csv", sep="\t", index=False)
    assert computed(spec) == 0
    frame, y = mixed_frame()
    frame.loc[0, "age"] = 1
    assert computed(write_spec(tmp_path, wider, frame, y, {"features": FEATURES})) == 9
    assert (
        computed(write_spec(tmp_path, wider, dataset={"features": FEATURES | {"hour": "numeric"}}))
        == 9
    )
    monkeypatch.setattr(cache, "code_fingerprint", lambda: "0" * 16)
    assert computed(spec) == 9
    assert [path.name for path in Path("out/spec/.cache").iterdir() if path.is_dir()] == ["0" * 16]


def test_a_change_to_a_users_own_estimator_is_noticed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = "from sklearn.dummy import DummyClassifier\nclass Mine(DummyClassifier): pass\n"
    Path("mine.py").write_text(source)
    spec = write_spec(tmp_path, {"Mine": {"estimator": "mine.Mine"}})
    assert (computed(spec), computed(spec)) == (3, 0)
    Path("mine.py").write_text(source + "# changed\n")
    assert computed(spec) == 3


def test_a_damaged_cache_entry_is_recomputed(tmp_path):
    spec = write_spec(tmp_path, {"KNN": {}})
    computed(spec)
    before = Path("out/spec/folds.csv").read_bytes()
    cut, flipped, _ = Path("out/spec/.cache").rglob("*.npz")
    cut.write_bytes(cut.read_bytes()[:200])
    content = bytearray(flipped.read_bytes())
    content[250] ^= 1
    flipped.write_bytes(content)
    assert computed(spec) == 2
    assert Path("out/spec/folds.csv").read_bytes() == before


def test_a_failure_shows_is_not_averaged_away_and_is_not_cached(tmp_path):
    frame, y = mixed_frame(121)
    sometimes = {"estimator": "faulty.RaisingClassifier", "params": {"when_rows_are": "odd"}}
    spec = write_spec(tmp_path, {"Bad": sometimes, "KNN": {}}, frame, y)
    shown = cli("run", spec, "--out", "out", "--jobs", 1, status=1).stdout
    assert "2 failed: RuntimeError: this <model> is broken" in shown
    summary = pd.read_csv("out/spec/summary.csv")
    assert summary["status"].tolist() == ["failed", "ok"]
    assert summary["accuracy"].isna().tolist() == [True, False]
    assert computed(spec) == 2


def test_a_capped_setting_warns_once(tmp_path):
    spec = write_spec(tmp_path, {"SNN": {"prototypes": [500, 600]}})
    assert cli("run", spec, "--jobs", 1).stderr.count("asks for more") == 1


def test_overrides_get_their_own_folder_and_another_table_no_published_figure(tmp_path):
    spec = write_spec(tmp_path, {"KNN": {}, "Linear": {}}, reported={"none": {"KNN": 70}})
    pd.read_csv("data.csv").to_csv("copy.tsv", sep="\t", index=False)
    pd.read_csv("data.csv").head(90).to_csv("other.csv", index=False)
    runs = [
        run_experiment(spec, jobs=1, **override)
        for override in (
            {"seed": 3},
            {"models": ["knn"]},
            {"data": "copy.tsv"},
            {"data": "other.csv"},
        )
    ]
    names = ["spec-seed-3", "spec-models-KNN", "spec-data-copy", "spec-data-other"]
    assert [run.folder for run in runs] == [Path("results", name) for name in names]
    assert [run.summary["reported"].count() for run in runs] == [1, 1, 1, 0]


def test_every_spec_is_checked_before_any_trains(tmp_path):
    spec = write_spec(tmp_path, {"KNN": {}})
    Path("bad.yaml").write_text("models: {}")
    assert "bad.yaml" in refusal("run", spec, "bad.yaml")
    assert "would both write" in refusal("run", spec, spec)
    assert not Path("results").exists()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize("file", ["npz", "run.json"])
def test_a_refused_write_leaves_the_earlier_results_whole(tmp_path, monkeypatch, code, file):
    spec, write = write_spec(tmp_path, {"KNN": {}}), Path.write_bytes
    computed(spec)
    before = snapshot(Path("out/spec"))

    def failing(path, content):
        if file in path.name:
            write(path, content[:5])
            raise OSError(code, "the disk says no")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", failing)
    assert "the disk says no" in refusal("run", spec, "--out", "out", "--seed", 1, "--jobs", 1)
    assert snapshot(Path("out/spec")) == before


def test_verify_passes_then_catches_a_dropped_activation(tmp_path, monkeypatch):
    spec = write_spec(
        tmp_path, {"SNN": {"prototypes": ["10%", "30%"]}, "KNN": {}}, *mixed_frame(400)
    )
    computed(spec)
    before = snapshot(Path("out/spec"))
    assert "0 of 5 accuracies moved" in cli("verify", spec, "--against", "out", "--jobs", 1).stdout
    monkeypatch.setattr(execution, "LocalPool", lambda _: ThisProcess())
    monkeypatch.setattr(similarity_layer, "activation", lambda similarity, p: similarity)
    shown = cli("verify", spec, "--against", "out", "--jobs", 1, status=1).stdout
    assert "SNN" in shown
    assert "KNN" not in shown
    assert snapshot(Path("out/spec")) == before


def test_verify_compares_every_grid_point(tmp_path):
    spec = write_spec(tmp_path, {"KNN": {"neighbors": [9, 79]}})
    assert "run.json" in refusal("verify", spec)
    computed(spec)
    folds = pd.read_csv("out/spec/folds.csv")
    folds.loc[5, "accuracy"] -= 2.5
    folds.to_csv("out/spec/folds.csv", index=False)
    assert (
        '{"neighbors": 79}' in cli("verify", spec, "--against", "out", "--jobs", 1, status=1).stdout
    )
    write_spec(tmp_path, {"KNN": {"neighbors": 9}})
    assert (
        '{"neighbors": 79}' in cli("verify", spec, "--against", "out", "--jobs", 1, status=1).stdout
    )


def test_a_fold_in_which_no_column_varies(tmp_path):
    frame = pd.DataFrame({"x": [1.5, *[0] * 29]})
    spec = write_spec(
        tmp_path, {"WSNN": {}}, frame, frame.index % 2, {"features": {"x": "numeric"}}
    )
    assert "WSNN" in cli("run", spec, "--jobs", 1).stdout
