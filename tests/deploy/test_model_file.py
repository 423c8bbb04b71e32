import re
import subprocess
import zipfile
from fractions import Fraction
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from every_model import EVERY_MODEL, EVERY_REGRESSOR, fitted
from support import (
    COMMAND,
    FEATURES,
    TESTS,
    cli,
    experiment_of,
    mixed_costs,
    mixed_frame,
    rare_outcome,
    refusal,
    write_spec,
)

from dsnn_bench import WeightedSNNClassifier, load_model
from dsnn_bench.deploy import fitting
from dsnn_bench.deploy.final_model import FinalModel
from dsnn_bench.deploy.model_file import load_file, to_bytes
from dsnn_bench.deploy.training import Winner, stored
from dsnn_bench.learning.wsnn import training
from dsnn_bench.learning.wsnn.experts import Experts
from dsnn_bench.runner.execution import RunOptions
from dsnn_bench.runner.plan import plan_final_fit
from dsnn_bench.table.dataset import Conventions


def new_rows(path="new.csv", **changes):
    rows = mixed_frame(20, seed=5)[0].assign(**changes)
    rows.to_csv(path, index=False, na_rep="?")
    return rows


def fit(spec, label):
    experiment = experiment_of(spec, models=[label])
    fitting.fit_model(
        experiment, Path("m.skops"), RunOptions(jobs=1, quiet=True), include_rows=True
    )
    return load_file(Path("m.skops"))


@pytest.mark.parametrize("model", EVERY_MODEL, ids=lambda model: type(model).__name__)
def test_every_model_survives_its_file(model):
    model, rows = fitted(model, *mixed_frame(60)), new_rows()
    Path("m.skops").write_bytes(
        to_bytes(FinalModel(model, [], [], None, Conventions(), [], "y", {}, {}))
    )
    loaded = load_file(Path("m.skops")).estimator
    np.testing.assert_array_equal(
        loaded.predict_with_scores(rows)[1], model.predict_with_scores(rows)[1]
    )


@pytest.mark.parametrize("model", EVERY_REGRESSOR, ids=lambda model: type(model).__name__)
def test_every_regressor_survives_its_file(model):
    frame, y = mixed_costs(60)
    model, rows = fitted(model, frame, np.exp(y / 100)), new_rows()
    Path("m.skops").write_bytes(
        to_bytes(FinalModel(model, [], [], None, Conventions(), [], "y", {}, {}))
    )
    loaded = load_file(Path("m.skops")).estimator
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))


def test_the_best_point_is_saved_and_predicts_identically_in_a_new_process(tmp_path):
    spec = write_spec(tmp_path, {"SNN": {"prototypes": [1, 40]}}, imputation=["mean", "closest"])
    model, rows = fit(spec, "SNN"), new_rows()
    assert model.origin["parameters"] == {"prototypes": 40}
    subprocess.run([*COMMAND, "predict", "m.skops", "new.csv", "-o", "out.csv"], check=True)
    found = pd.read_csv("out.csv", converters={"p_ill": float, "p_well": float})
    assert list(found) == ["prediction", "p_ill", "p_well"]
    np.testing.assert_array_equal(found.iloc[:, 1:], model.estimator.predict_proba(rows))
    assert found["prediction"].tolist() == [model.classes[c] for c in model.estimator.predict(rows)]


def test_what_new_rows_may_and_may_not_hold(tmp_path):
    fit(write_spec(tmp_path, {"Linear": {}}), "Linear")
    rows, plain = new_rows(), cli("predict", "m.skops", "new.csv").stdout
    rows.iloc[:, ::-1].assign(extra=1).rename(columns=str.upper).to_csv(
        "new.csv", sep=";", decimal=",", index=False
    )
    assert cli("predict", "m.skops", "new.csv").stdout == plain
    new_rows(region="moon", age=900)
    assert "training never saw 'moon'" in cli("predict", "m.skops", "new.csv").stderr
    new_rows(stage="huge")
    assert "line 2, column 'stage'" in refusal("predict", "m.skops", "new.csv")
    rows.drop(columns="age").to_csv("new.csv", index=False)
    assert "'age'" in refusal("predict", "m.skops", "new.csv")
    assert "also an input" in refusal("predict", "m.skops", "data.csv", "-o", "data.csv")


def test_a_model_of_a_headerless_file_takes_rows_with_or_without_the_target(tmp_path):
    spec = write_spec(tmp_path, {"KNN": {}}, dataset={"columns": [*FEATURES, "y"]})
    table = pd.read_csv("data.csv")
    table.to_csv("data.csv", header=False, index=False)
    table.iloc[:, :-1].to_csv("new.csv", header=False, index=False)
    fit(spec, "KNN")
    labelled = cli("predict", "m.skops", "data.csv").stdout
    assert len(labelled.splitlines()) == 121
    assert cli("predict", "m.skops", "new.csv").stdout == labelled


def test_explain_names_real_training_rows_by_the_learned_weights(tmp_path):
    frame, y = mixed_frame(200, gaps=0)
    model = fit(write_spec(tmp_path, {"WSNN": {}}, frame, y, {"features": FEATURES}), "WSNN")
    cli("predict", "m.skops", "data.csv", "--explain", "-o", "out.csv")
    found = pd.read_csv("out.csv")
    assert found["prototype1_line"].tolist() == list(range(2, 202))
    assert found["prototype1_class"].tolist() == y.tolist()
    assert found["prototype1_similarity"].eq(1).all()
    second = frame.iloc[found["prototype2_line"] - 2]
    assert all(
        f"region={r};" in row
        for r, row in zip(second["region"], found["prototype2_row"], strict=True)
    )
    assert (second["smoker"].values == frame["smoker"]).mean() > 0.95
    assert (second["region"].values == frame["region"]).mean() < 0.8
    assert found["prototype2_agrees_on"].str.contains("smoker").mean() > 0.9
    weights = model.estimator.feature_weights_
    assert set(sorted(weights, key=weights.get)[-3:]) == {"age", "smoker", "stage"}


@pytest.mark.parametrize("sample", [None, "models-1", "models-4"])
def test_explain_gives_the_strongest_contributions(tmp_path, sample):
    model = TESTS / f"samples/{sample}/wsnn.skops" if sample else Path("m.skops")
    if not sample:
        fit(write_spec(tmp_path, {"WSNN": {}}), "WSNN")
    new = TESTS / "samples/new_rows.csv"
    cli("predict", model, new, "--explain", "-o", "out.csv")
    found = pd.read_csv("out.csv")
    total = found.filter(regex="^contribution.*(base|value|rest)").sum(axis=1)
    np.testing.assert_allclose(total, found.filter(regex="^p_").max(axis=1), atol=1e-5)
    assert (found["contribution1_value"].abs() >= found["contribution2_value"].abs()).all()
    assert found["contribution1_column"].isin(["age", "smoker", "stage"]).mean() > 0.8


def test_local_experts_survive_their_file(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "MOST_EXACT_ROWS", 50)
    experiment, rows = experiment_of(write_spec(tmp_path, {"WSNN": {}})), new_rows()
    model = WeightedSNNClassifier(features=FEATURES).fit(
        experiment.dataset.frame, experiment.dataset.y
    )
    winner = Winner("WSNN", [plan_final_fit(experiment, "none", "WSNN", 0)])
    Path("m.skops").write_bytes(stored(experiment, winner, [model])[0])
    assert any(isinstance(layer, Experts) for layer in model.stack_.layers)
    loaded = load_file(Path("m.skops")).estimator
    np.testing.assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))


def test_fit_refuses_a_diagnostic_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_train", lambda *_: pytest.fail("trained"))
    spec = write_spec(tmp_path, {"leaky_mlp": {}}, allow_leakage=True)
    assert "diagnostic" in refusal("fit", spec, "--model", "leaky_mlp", "-o", "m.skops")
    assert not Path("m.skops").exists()


def test_foreign_damaged_and_newer_files_are_refused(tmp_path):
    fit(write_spec(tmp_path, {"KNN": {}}), "KNN")
    files = {
        "not a whole model file": Path("m.skops").read_bytes()[:900],
        "untrusted types: fractions.Fraction": skops.io.dumps({"estimator": Fraction(1, 3)}),
        "untrusted types: builtins.print": skops.io.dumps({"estimator": partial(print, "ran")}),
        "run `fit` again": skops.io.dumps({"format": "dsnn-bench model", "format_version": 3}),
        "upgrade": skops.io.dumps({"format": "dsnn-bench model", "format_version": 99}),
    }
    for message, content in files.items():
        Path("bad.skops").write_bytes(content)
        assert message in refusal("predict", "bad.skops", "data.csv")


def test_new_rows_are_not_misread_for_want_of_context():
    Path("t.csv").write_text(
        "".join(f"{'uv'[n % 2]};{n % 2 * 5000},5;{n % 3}\n" for n in range(30))
    )
    source = "{path: t.csv, target: y, columns: [y, a, b], reviewed: [a]}"
    Path("s.yaml").write_text(f"dataset: {source}\nmodels: {{RF: {{trees: 9}}}}")
    assert "also an input" in refusal("fit", "s.yaml", "--model", "RF", "-o", "t.csv")
    fit("s.yaml", "RF")

    def classes(text, *options):
        Path("new.csv").write_text(text)
        result = cli("predict", "m.skops", "new.csv", *options)
        return [line[0] for line in result.stdout.splitlines()[1:]], result.stderr

    assert classes("u;5000,5;\n")[0] == classes("1e40;\n")[0] == ["v"]
    assert "empty rows at line 2" in classes("0;1\n;\n0;2\n")[1]
    assert classes("5.000\t1\n", "--decimal", ",")[0] == ["v"]
    assert "could be 5 or 5000" in refusal("predict", "m.skops", "new.csv")


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        ("neighbors.KNeighborsClassifier", {"p": 1}),
        ("neighbors.KNeighborsClassifier", {"p": 3, "algorithm": "ball_tree"}),
        ("calibration.CalibratedClassifierCV", {}),
        ("gaussian_process.GaussianProcessClassifier", {}),
    ],
)
def test_scikit_learns_classifiers_are_saved(tmp_path, estimator, params):
    frame, y = rare_outcome()
    models = {"X": {"estimator": f"sklearn.{estimator}", "params": params}}
    saved = fit(write_spec(tmp_path, models, frame, y), "X")
    found = load_model("m.skops").predict_proba(frame)
    np.testing.assert_array_equal(found, saved.estimator.predict_proba(frame))


def rewritten(*changes):
    """The model file as another version would have written it."""
    with zipfile.ZipFile("m.skops") as old, zipfile.ZipFile("other.skops", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in changes if name == "schema.json" else ():
                assert re.search(before.encode(), content)
                content = re.sub(before.encode(), after.encode(), content)
            new.writestr(name, content)
    return "other.skops"


def test_a_file_of_another_version_names_the_versions(tmp_path):
    fit(write_spec(tmp_path, {"RF": {"trees": 2}}), "RF")
    older, moved = (
        (re.escape(sklearn.__version__), "0.9.9"),
        (r"sklearn\.tree\._tree", "sklearn.old"),
    )
    both = f"saved with scikit-learn 0.9.9, and this is {sklearn.__version__}"
    assert both in cli("predict", rewritten(older), "data.csv").stderr
    assert both in refusal("predict", rewritten(older, moved), "data.csv")
    unreadable = rewritten(older, ("TreeNode", "LaterNode"))
    assert both in cli("predict", unreadable, "data.csv", status=2).stderr
    assert (
        both
        in cli("predict", rewritten(older, ("estimators_", "trees_")), "data.csv", status=2).stderr
    )
    later = (r'(?s)("format_version".*?"content": )"\d+"', r'\1"99"')
    assert "in format 99" in refusal("predict", rewritten(later, moved), "data.csv")


def test_an_interrupted_fit_gets_its_own_advice(tmp_path):
    spec = write_spec(tmp_path, {"X": {"estimator": "sklearn.dummy.DummyClassifier"}})
    with mock.patch.object(fitting, "_train", side_effect=KeyboardInterrupt):
        said = cli("fit", spec, "--model", "X", "-o", "m.skops", status=130).stderr
    assert said == "Interrupted. No model was saved, and `fit` starts again from the beginning.\n"
