"""`fit` saves the winner or any other label, and a foreign type loads only when it is named."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from every_model import SMALL, fitted
from skops.io import get_untrusted_types
from support import (
    COMMAND,
    cli,
    mixed_costs,
    mixed_frame,
    refusal,
    results_of,
    write_regression,
    write_spec,
)

from dsnn_bench import InputError, load_model
from dsnn_bench.deploy.final_model import FinalModel
from dsnn_bench.deploy.model_file import from_bytes, load_file, to_bytes
from dsnn_bench.deploy.trusted_types import SHARED_TYPES
from dsnn_bench.kinds.catalogue import KINDS
from dsnn_bench.models.external import ExternalClassifier
from dsnn_bench.table.dataset import Conventions

OWN = """
from pathlib import Path
from sklearn.linear_model import LogisticRegression

Path("imported").touch()

class Note:
    pass

class Own(LogisticRegression):
    def fit(self, X, y):
        self.note_ = Note()
        return super().fit(X, y)

class Unsaveable(LogisticRegression):
    def fit(self, X, y):
        self.link_ = lambda x: x
        return super().fit(X, y)
"""


def as_file(estimator):
    return to_bytes(FinalModel(estimator, [], [], None, Conventions(), [], "y", {}, {}))


@pytest.mark.parametrize("selection", ["best", "nested"])
def test_without_a_label_it_saves_the_run_s_rank_one(tmp_path, selection):
    models = {
        "SVM": {},
        "Broken": {"estimator": "faulty.RaisingClassifier"},
        "KNN": {"neighbors": [1, 15]},
        "Linear": {"C": [1e-4, 1]},
        "leaky_mlp": {"hidden": 4, "epochs": 2},
    }
    cv = {"folds": 3, "repeats": 1, "selection": selection}
    spec = write_spec(tmp_path, models, cv=cv, metrics=["log_loss"], allow_leakage=True)
    summary = results_of(spec).summary
    said = cli("fit", spec, "-o", "m.skops", "--include-rows", "--jobs", 1).stderr
    assert "Broken failed in cross-validation" in said
    assert load_model("m.skops").label == summary.query("rank == 1")["model"].item() == "Linear"
    assert load_file(Path("m.skops")).origin["parameters"] == {"C": 1}


def test_it_takes_the_fits_of_an_earlier_run_and_adds_none(tmp_path):
    spec = write_spec(tmp_path, {"KNN": {}, "Linear": {}})
    cli("run", spec, "--jobs", 1)
    before = sorted(Path("results").rglob("*.npz"))
    write_spec(tmp_path, {"KNN": {}, "Linear": {}, "SVM": {}})
    assert (
        "3 fits to run, 6 reused"
        in cli("fit", spec, "-o", "m.skops", "--include-rows", "--jobs", 1).stderr
    )
    assert sorted(Path("results").rglob("*.npz")) == before


def test_a_users_class_is_not_imported_until_every_type_is_named(tmp_path):
    Path("own.py").write_text(OWN)
    spec = write_spec(tmp_path, {"Own": {"estimator": "own.Own"}})
    assert "--trust own.Note --trust own.Own" in cli("fit", spec, "-o", "m.skops").stderr
    Path("imported").unlink()

    with pytest.raises(InputError, match=r"untrusted types: own\.Note, own\.Own\."):
        load_model("m.skops")
    partly = refusal("predict", "m.skops", "data.csv", "--trust", "own.Own")
    assert "untrusted types: own.Note." in partly
    assert not Path("imported").exists()
    assert "own" not in sys.modules

    words = ["predict", "m.skops", "data.csv", "--trust", "own.Own", "--trust", "own.Note"]
    subprocess.run([*COMMAND, *words, "-o", "said.csv"], check=True)
    assert (pd.read_csv("said.csv")["prediction"] == mixed_frame()[1]).mean() > 0.8
    Path("own.py").unlink()
    assert "it needs the module own" in refusal(*words)


def test_a_path_among_a_files_settings_is_never_imported(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("own.py").write_text(OWN)
    frame, y = mixed_frame()
    model = fitted(ExternalClassifier(class_weight="balanced"), frame, y)
    model.estimator = "own.Own"
    loaded = from_bytes(as_file(model), "m.skops", []).estimator
    assert loaded.score(frame, y) > 0.8
    assert not Path("imported").exists()


def test_what_a_file_cannot_hold_is_refused_and_nothing_is_written(tmp_path):
    Path("own.py").write_text(OWN)
    spec = write_spec(tmp_path, {"Own": {"estimator": "own.Unsaveable"}})
    assert "Own cannot be saved" in cli("fit", spec, "-o", "m.skops", status=2).stderr
    assert not Path("m.skops").exists()


@pytest.mark.parametrize("kind", [k for k in KINDS.values() if not k.leaks], ids=lambda k: k.name)
def test_a_record_lists_the_types_of_its_own_file(kind):
    for task in kind.class_names:
        table = mixed_costs(60) if task == "regression" else mixed_frame(60)
        model = fitted(kind.class_for(task)(**SMALL.get(kind.name, {})), *table)
        assert set(get_untrusted_types(data=as_file(model))) <= SHARED_TYPES | kind.stored_types


def test_a_loaded_model_explains_as_the_command_does(tmp_path):
    cli("fit", write_spec(tmp_path, {"WSNN": {}}), "-o", "m.skops", "--include-rows")
    rows = mixed_frame(6, seed=1)[0].set_axis(list("abcdef"))
    rows.to_csv("new.csv", index=False)
    cli("predict", "m.skops", "new.csv", "--explain", "-o", "said.csv")
    said, model = pd.read_csv("said.csv"), load_model("m.skops")

    nearest = model.explain(rows, top=2).query("rank == 1")
    assert nearest["line"].tolist() == said["prototype1_line"].tolist()
    assert nearest["class"].tolist() == said["prototype1_class"].tolist()
    shares = model.contributions(rows)
    assert shares.index.equals(rows.index)
    probabilities = model.predict_proba(rows)
    bases = model.base_values_[probabilities.argmax(axis=1)]
    np.testing.assert_allclose(bases + shares.sum(axis=1), probabilities.max(axis=1), atol=1e-6)


@pytest.mark.parametrize(
    ("write", "name", "offered"),
    [
        (write_spec, "SVM", "classes_ contributions base_values_"),
        (write_spec, "SNN", "classes_ predict_proba explain contributions base_values_"),
        (write_regression, "WSNN", "predict_interval explain contributions base_value_"),
        (write_regression, "Linear", "predict_interval contributions base_value_"),
    ],
)
def test_a_loaded_model_offers_only_what_it_has(tmp_path, write, name, offered):
    cli("fit", write(tmp_path, {name: {}}), "-o", "m.skops", "--include-rows")
    model = load_model("m.skops")
    every = "classes_ predict_proba predict_interval explain contributions base_value_ base_values_"
    assert [name for name in every.split() if hasattr(model, name)] == offered.split()
    with pytest.raises(InputError, match=f"{name} gives no"):
        _ = model.base_value_ if write is write_spec else model.base_values_


def test_a_lone_nested_label_s_file_has_the_report_s_score(tmp_path):
    cv = {"folds": 3, "repeats": 1, "selection": "nested"}
    spec = write_spec(tmp_path, {"KNN": {"neighbors": [5, 7, 9, 11, 13]}}, cv=cv, metrics=["brier"])
    estimate = results_of(spec).summary["brier_corrected"].item()
    cli("fit", spec, "-o", "m.skops", "--include-rows", "--jobs", 1)
    assert f"Brier score {estimate:.3f}" in load_file(Path("m.skops")).origin["score"]
