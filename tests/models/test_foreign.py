"""An `estimator:` is found, seeded, checked, and never served from stale fits."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import OWN_ESTIMATOR, cli, experiment_of, rare_outcome, results_of, write_spec

from dsnn_bench import run_experiment

LOGISTIC = "sklearn.linear_model.LogisticRegression"


def spec_of(estimator, y=None, metrics=("brier",), **settings):
    frame, ill = rare_outcome(60)
    model = {"X": {"estimator": estimator, **settings}}
    return write_spec(Path(), model, frame[["marker"]], ill if y is None else y, metrics=metrics)


def answers(spec, jobs=1):
    results = run_experiment(spec, jobs=jobs, quiet=True, out=Path(spec).parent / "out")
    return set(results.predictions["prediction"]), results.run["timings"]["computed"]


@pytest.mark.parametrize(
    ("estimator", "files", "jobs"),
    [
        ("own.Own", {"own.py": "from helper import ANSWER", "helper.py": None}, 2),
        (
            "own.Own",
            {"own.py": "from near import ANSWER", "near.py": "from far import *", "far.py": None},
            1,
        ),
        ("pack.own.Own", {"pack/own.py": "from .helper import ANSWER", "pack/helper.py": None}, 1),
    ],
    ids=["import", "chain", "package"],
)
def test_a_module_beside_the_spec_and_an_edit_to_what_it_imports(estimator, files, jobs):
    Path("study/pack").mkdir(parents=True)
    spec = write_spec(Path("study"), {"X": {"estimator": estimator}})
    (own, imports), *others = files.items()
    Path("study", own).write_text(imports + OWN_ESTIMATOR)
    for answer, expected in enumerate(["ill", "well"]):
        for name, text in others:
            Path("study", name).write_text(text or f"ANSWER = {answer}")
        assert answers(spec, jobs) == ({expected}, 3)
    Path("study/unrelated.py").write_text("ANSWER = 0")
    assert answers(spec, jobs) == ({"well"}, 0)


def test_two_specs_with_a_module_of_the_same_name():
    for answer, name in enumerate(["ill", "well"]):
        Path(name).mkdir()
        Path(name, "own.py").write_text(f"ANSWER = {answer}{OWN_ESTIMATOR}")
        write_spec(
            Path(name), {"X": {"estimator": "own.Own"}, "Y": {"estimator": LOGISTIC}}, name=name
        )
    cli("run", "ill/spec.yaml", "well/spec.yaml", "--jobs", 1)
    for answer, name in enumerate(["ill", "well"]):
        assert (np.load(f"results/{name}/predictions.npz")["predicted_0"] == answer).all()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("percent", "predict_proba gave 50, but probabilities lie in 0 to 1"),
        ("unscaled", "sum to 0.5, and not 1"),
        ("one column", "predict_proba gave an array of shape (20,)"),
        ("fractions", "predict gave 0.5, which is not a class"),
        ("nan", "predict gave NaN"),
        ("too few", "shape (19,) for 20 rows"),
        ("words", "other than numbers"),
    ],
)
def test_a_wrong_answer_fails_its_row(fault, cause):
    results = results_of(spec_of("faulty.MisansweringClassifier", params={"fault": fault}))
    assert results.summary["status"].tolist() == ["failed"]
    assert cause in results.run["failures"][0]["cause"]


def test_scores_follow_the_estimators_own_order_of_classes():
    found = [results_of(spec_of(name)).folds for name in ("faulty.BackwardsClassifier", LOGISTIC)]
    pd.testing.assert_frame_equal(*found)


@pytest.mark.parametrize("name", ["KeywordsClassifier", "SeedClassifier", "UnseededClassifier"])
def test_it_is_seeded_in_whichever_way_it_draws(name):
    spec = spec_of(f"faulty.{name}")
    first, again, other = (results_of(spec, seed=seed).predictions["p_ill"] for seed in (0, 0, 1))
    assert first.tolist() == again.tolist()
    assert first.nunique() == 3
    assert not set(first) & set(other)


def test_keywords_that_take_no_seed():
    assert results_of(spec_of("faulty.ForwardingClassifier")).summary["status"][0] == "ok"


def test_a_class_runs_though_its_get_params_fails():
    Path("forgetful.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "class Forgetful(DummyClassifier):\n"
        "    def __init__(self, unstored=0):\n"
        "        super().__init__()\n"
        "    def fit(self, X, y):\n"
        "        self.classes_ = [0, 1]\n"
        "        return self\n"
        "    def predict(self, X):\n"
        "        return [0] * len(X)\n"
        "    def predict_proba(self, X):\n"
        "        return [[1.0, 0.0]] * len(X)\n"
    )
    assert answers(spec_of("forgetful.Forgetful")) == ({"ill"}, 3)


def test_a_grid_of_whole_sets_of_params():
    sets = [{"max_depth": 1}, {"max_depth": 3, "criterion": "entropy"}]
    spec = spec_of("sklearn.tree.DecisionTreeClassifier", params=sets)
    assert "params=(max_depth 1)" in cli("run", spec, "--jobs", 1).stdout
    points = pd.read_csv("results/spec/folds.csv")["parameters"].unique()
    assert [json.loads(point)["params"] for point in points] == sets


def test_class_weights_name_their_classes():
    spec = spec_of(LOGISTIC, params={"class_weight": {"ill": 5}}, scale="none")
    experiment, found = experiment_of(spec), results_of(spec).predictions
    (X, y), split = (experiment.dataset.frame, experiment.dataset.y), experiment.splits[0]
    model = LogisticRegression(class_weight={0: 5, 1: 1}).fit(X.iloc[split.train], y[split.train])
    np.testing.assert_allclose(found["p_ill"][:20], model.predict_proba(X.iloc[split.test])[:, 0])


def test_class_weights_hold_in_a_fold_that_lacks_a_class():
    spec = spec_of(LOGISTIC, ["a", *"bc" * 29, "c"], params={"class_weight": {"b": 1000}})
    assert set(results_of(spec).predictions["prediction"]) == {"b"}


def test_no_penalty():
    models = {"A": {"model": "linear", "C": "INF"}, "B": {"model": "linear", "C": 1e9}}
    models["C"] = {"estimator": LOGISTIC, "params": {"C": "INF"}}
    spec = write_spec(Path(), models, *rare_outcome(), metrics=["brier"])
    spec.write_text(spec.read_text().replace('"INF"', ".inf"))
    results = results_of(spec)
    np.testing.assert_allclose(results.summary["brier"], results.summary["brier"][1], atol=1e-4)
    assert not [note for note in results.run["warnings"] if note.startswith(("A", "B"))]
