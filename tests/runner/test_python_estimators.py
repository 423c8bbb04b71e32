"""Classes and estimators that a script or a notebook puts in a spec."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from support import TESTS, rare_outcome

from dsnn_bench import InputError, run_experiment
from dsnn_bench.models.foreign.description import pack

CELL = """
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

POWER = 2
UNUSED = 1

def raised(X, shift=0):
    return [X**POWER + shift for name in ["a"] if name in {"a", "b", "c"}][0]

class Squares(TransformerMixin, BaseEstimator):
    scale = 1.0

    def __init__(self, keep=True):
        super().__init__()
        self.keep = keep

    @property
    def sign(self):
        return +1

    @staticmethod
    def joined(parts):
        return np.hstack(parts)

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return self.joined([X, self.sign * self.scale * raised(X)])

model = make_pipeline(Squares(), LogisticRegression(C=1))
"""
SCRIPT = """
import pandas as pd
from dsnn_bench import run_experiment
from support import empty_figures

class Mine(LogisticRegression):
    pass

models = {"Pipe": {"estimator": model}, "Class": {"estimator": Mine}}
models["Library"] = {"estimator": LogisticRegression(C=2)}
spec = {"dataset": {"target": "y"}, "cv": {"folds": 2, "repeats": 1}, "models": models}
with empty_figures():
    results = run_experiment(spec, data=pd.read_csv("data.csv"), jobs=2, quiet=True)
print(*results.summary["status"], results.run["timings"]["computed"])
"""


def defined(cell):
    names = {"__name__": "__main__"}
    exec(cell, names)
    return names


def run(label, y=None):
    frame, ill = rare_outcome(120)
    spec = {"dataset": {"target": "y"}, "cv": {"folds": 2, "repeats": 1}, "metrics": ["brier"]}
    data = frame.assign(y=ill if y is None else y)
    return run_experiment(spec | {"models": {"X": label}}, data=data, jobs=1, quiet=True)


def assert_first_fold_is(results, model, X, y):
    found = results.predictions.query("fold == 0")
    test, train = found["row"], np.setdiff1d(np.arange(len(y)), found["row"])
    expected = model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])
    np.testing.assert_allclose(found.filter(regex="^p_"), expected, atol=1e-6)


def test_a_script_runs_once_on_two_workers_and_another_process_reuses_a_library_s_fits():
    frame, y = rare_outcome()
    frame.assign(y=y).to_csv("data.csv", index=False)
    Path("script.py").write_text(CELL + SCRIPT)
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": str(TESTS)}
    done = subprocess.run(
        [sys.executable, "script.py"], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "ok ok ok 6\n", done.stderr
    models = {"Library": {"estimator": LogisticRegression(C=2)}}
    spec = {"dataset": {"target": "y"}, "cv": {"folds": 2, "repeats": 1}, "models": models}
    again = run_experiment(spec, data=pd.read_csv("data.csv"), jobs=1, quiet=True)
    assert again.run["timings"]["computed"] == 0


@pytest.mark.parametrize(
    ("cell", "is_change"),
    [
        ("UNUSED = 2", False),
        ("model.fit(np.eye(2), [0, 1])", False),
        ("model = make_pipeline(Squares(), LogisticRegression(C=1))", False),
        ("POWER = 3", True),
        ("raised.__defaults__ = (1,)", True),
        ("def raised(X, shift=0): return X - shift", True),
        ("Squares.scale = 2.0", True),
        ("Squares.sign = property(lambda self: -1)", True),
        ("Squares.joined = staticmethod(np.column_stack)", True),
        ("model[0].keep = False", True),
        ("model[1].C = 2", True),
        pytest.param(CELL.replace("+ shift", "- shift"), True, id="a function, edited"),
        pytest.param(CELL.replace('"b", "c"', '"b", "d"'), True, id="a constant, edited"),
        pytest.param(CELL.replace("return +1", "return -1"), True, id="the class, edited"),
    ],
)
def test_a_further_cell_changes_the_key_only_if_it_reaches_the_estimator(cell, is_change):
    notebook = defined(CELL)
    before = pack(notebook["model"]).fingerprint
    exec(cell, notebook)
    assert (pack(notebook["model"]).fingerprint != before) == is_change


def test_a_changed_global_reaches_a_worker_that_has_run_the_old_one():
    notebook, (frame, y) = defined(CELL), rare_outcome(120)
    label = {"estimator": notebook["model"], "columns": ["marker", "noise"], "scale": "none"}
    for power, computed in ((2, 2), (2, 0), (3, 2)):
        notebook["POWER"] = power
        results = run(label)
        assert results.run["timings"]["computed"] == computed
        assert_first_fold_is(results, notebook["model"], frame[["marker", "noise"]], y)


def test_an_edit_to_a_module_that_a_notebook_s_function_uses_is_noticed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    cell = "def scaled(X):\n    import factors\n    return X * factors.FACTOR"
    model = make_pipeline(FunctionTransformer(defined(cell)["scaled"]), LogisticRegression())
    scores = []
    for factor in (1, 0):
        Path("factors.py").write_text(f"FACTOR = {factor}")
        scores.append(run({"estimator": model}).summary["brier"][0])
    assert scores[0] < scores[1]


def test_a_pipeline_that_picks_columns_gets_the_table_as_it_is():
    columns = make_column_transformer((OneHotEncoder(), ["site"]), ("passthrough", ["marker"]))
    model = make_pipeline(columns, LogisticRegression(C=0.05))
    assert_first_fold_is(run({"estimator": model}), model, *rare_outcome(120))


def test_an_ensemble_of_such_pipelines_gets_the_table_as_it_is():
    site = make_column_transformer((OneHotEncoder(), ["site"]))
    marker = make_column_transformer(("passthrough", ["marker"]))
    member = make_pipeline(make_union(site, marker), LogisticRegression(C=0.05))
    model = VotingClassifier([("kept", member), ("left out", "drop")], voting="soft")
    assert_first_fold_is(run({"estimator": model}), model, *rare_outcome(120))


@pytest.mark.parametrize(
    "types",
    [
        {"dtype_include": ["object", "string"]},
        {"dtype_include": "category"},
        {"dtype_exclude": "number"},
    ],
)
def test_a_selector_finds_the_columns_of_levels_by_any_usual_type(types):
    def pipeline(columns):
        encoder = make_column_transformer((OneHotEncoder(), columns), ("passthrough", ["marker"]))
        return make_pipeline(encoder, LogisticRegression())

    results = run({"estimator": pipeline(make_column_selector(**types))})
    assert_first_fold_is(results, pipeline(["site"]), *rare_outcome(120))


def test_params_are_set_on_a_copy_of_an_instance_and_a_search_is_a_model_too():
    model = make_pipeline(LogisticRegression())
    results = run({"estimator": model, "params": {"logisticregression__C": [1e-6, 10]}})
    assert results.summary["parameters"][0] == '{"params": {"logisticregression__C": 10}}'
    assert model[-1].C == 1
    assert not hasattr(model[-1], "coef_")
    assert run({"estimator": GridSearchCV(model, {}, cv=2)}).summary["status"][0] == "ok"


def test_an_instance_names_classes_as_the_table_does():
    frame, ill = rare_outcome(120)
    y, model = 1 + (ill == "ill"), LogisticRegression(class_weight={1: 1, 2: 9})
    results = run({"estimator": model, "columns": ["marker"], "scale": "none"}, y)
    assert_first_fold_is(results, model, frame[["marker"]], y)


def test_an_instance_keeps_its_seed_or_gets_the_folds():
    frame, y = rare_outcome(120)
    seeded = RandomForestClassifier(3, random_state=5)
    results = run({"steps": [seeded], "columns": ["marker"], "scale": "none"})
    assert_first_fold_is(results, seeded, frame[["marker"]], y)
    scores = [run({"estimator": RandomForestClassifier(3, verbose=v)}) for v in (0, False)]
    assert scores[1].run["timings"]["computed"] == 2
    assert scores[0].folds["brier"].tolist() == scores[1].folds["brier"].tolist()


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ({"estimator": print}, "print is not a scikit-learn-compatible classifier"),
        ({"estimator": OneHotEncoder()}, "not a scikit-learn-compatible classifier"),
        ({"estimator": LogisticRegression(), "params": {"c": 1}}, "did you mean 'C'"),
        ({"estimator": LogisticRegression(C=-1)}, "The 'C' parameter"),
        ({"estimator": LogisticRegression, "params": {"C": threading.Lock()}}, "C: cannot copy it"),
        ({"model": "knn", "neighbors": LogisticRegression()}, "as in YAML"),
        ({"estimator": "__main__.Mine"}, "give the class itself"),
    ],
)
def test_what_cannot_run_is_refused_at_its_key(label, words):
    with pytest.raises(InputError, match=r"models\.X") as refused:
        run(label)
    assert words in str(refused.value)
