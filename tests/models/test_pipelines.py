"""`steps`, and estimators within `params`, are the objects that one would build by hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from support import cli, experiment_of, rare_outcome, refusal, results_of, write_spec

from dsnn_bench import load_model
from dsnn_bench.report.methods_paragraph import methods_paragraph

LOGISTIC = {"estimator": "sklearn.linear_model.LogisticRegression"}
SELECT = {"estimator": "sklearn.feature_selection.SelectKBest"}
SVM = {"estimator": "sklearn.svm.SVC"}
TREE = {"estimator": "sklearn.tree.DecisionTreeClassifier"}
BAGGING = {"estimator": "sklearn.ensemble.BaggingClassifier"}
STACKING = {"estimator": "sklearn.ensemble.StackingClassifier"}
SPLITTER = {"estimator": "sklearn.model_selection.StratifiedKFold"}
SCALER = {"estimator": "sklearn.preprocessing.MinMaxScaler"}
VOTING = {"estimator": "sklearn.ensemble.VotingClassifier"}


def given(description, **params):
    return description | {"params": params}


def spec_of(label, **keys):
    frame, y = rare_outcome(120)
    return write_spec(
        Path(), {"X": label | {"scale": "none"}}, frame[["marker", "noise"]], y, **keys
    )


@pytest.mark.parametrize(
    ("label", "by_hand"),
    [
        (
            {"steps": [given(SELECT, k=[1, 2]), given(LOGISTIC, C=[0.1, 10])]},
            [
                make_pipeline(SelectKBest(k=k), LogisticRegression(C=C))
                for k in (1, 2)
                for C in (0.1, 10)
            ],
        ),
        (
            {"steps": [["passthrough", given(SELECT, k=[1, 2])], LOGISTIC["estimator"]]},
            [
                make_pipeline(first, LogisticRegression())
                for first in ("passthrough", SelectKBest(k=1), SelectKBest(k=2))
            ],
        ),
        (
            given(BAGGING, estimator=given(SVM, C=[1, 100]), random_state=0),
            [BaggingClassifier(SVC(C=C), random_state=0) for C in (1, 100)],
        ),
        (
            given(
                BAGGING,
                estimator={"steps": [given(SELECT, k=1), given(LOGISTIC, class_weight={"ill": 9})]},
                random_state=0,
            ),
            [
                BaggingClassifier(
                    make_pipeline(SelectKBest(k=1), LogisticRegression(class_weight={0: 9, 1: 1})),
                    random_state=0,
                )
            ],
        ),
        (
            given(
                VOTING,
                voting="soft",
                estimators=[
                    [["a", LOGISTIC], ["b", given(TREE, max_depth=[1, 2], random_state=0)]]
                ],
            ),
            [
                VotingClassifier(
                    [
                        ("a", LogisticRegression()),
                        ("b", DecisionTreeClassifier(max_depth=depth, random_state=0)),
                    ],
                    voting="soft",
                )
                for depth in (1, 2)
            ],
        ),
        (
            {"steps": [given(SELECT, k=1), LOGISTIC], "class_weight": {"ill": 9}},
            [make_pipeline(SelectKBest(k=1), LogisticRegression(class_weight={0: 9, 1: 1}))],
        ),
        (
            given(STACKING, estimators=[[["a", LOGISTIC]]], cv=given(SPLITTER, n_splits=3)),
            [StackingClassifier([("a", LogisticRegression())], cv=StratifiedKFold(3))],
        ),
        (
            {"steps": [given(SCALER, feature_range=[[-3, 3]]), LOGISTIC]},
            [make_pipeline(MinMaxScaler((-3, 3)), LogisticRegression())],
        ),
    ],
    ids=[
        "steps",
        "a choice of steps",
        "nested",
        "nested steps",
        "named members",
        "class_weight",
        "a splitter",
        "a tuple",
    ],
)
def test_each_grid_point_scores_as_the_object_built_by_hand(label, by_hand):
    experiment = experiment_of(spec := spec_of(label, metrics=["brier"]))
    X, y, split = experiment.dataset.frame.to_numpy(), experiment.dataset.y, experiment.splits[0]
    expected = []
    for model in by_hand:
        probability = model.fit(X[split.train], y[split.train]).predict_proba(X[split.test])[:, 1]
        expected.append(np.mean((probability - y[split.test]) ** 2))
    found = results_of(spec).folds.query("fold == 0")["brier"]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_an_estimator_at_any_depth_gets_the_folds_seed():
    random = {"estimator": "sklearn.kernel_approximation.RBFSampler", "params": {"n_components": 3}}
    spec = spec_of({"steps": [random, LOGISTIC]}, metrics=["brier"])
    pd.testing.assert_frame_equal(results_of(spec).folds, results_of(spec).folds)


def test_the_tables_and_the_methods_name_a_nested_axis_and_the_winner_is_saved():
    spec = spec_of({"steps": [given(SELECT, k=[1, 2]), given(LOGISTIC, C=3)]})
    assert "steps=SelectKBest(k 2)+LogisticRegression(C 3)" in " ".join(
        cli("check", spec).stdout.split()
    )
    assert "step1.k=" in cli("run", spec, "--jobs", 1).stdout
    assert (
        "X (a pipeline of sklearn.feature_selection.SelectKBest (k 1 or 2), then "
        "sklearn.linear_model.LogisticRegression (C 3); scale none)"
    ) in Path("results/spec/methods.txt").read_text()
    cli("fit", spec, "-o", "m.skops")
    rows = pd.read_csv("data.csv")
    assert np.corrcoef(load_model("m.skops").predict_proba(rows)[:, 0], rows["marker"])[0, 1] > 0.8


def test_a_stack_takes_class_weight_and_its_file_needs_no_trust():
    stack, sensitivities = given(STACKING, estimators=[[["a", LOGISTIC]]]), []
    for weights in (None, "balanced"):
        spec = spec_of(stack | {"class_weight": weights}, metrics=["sensitivity"])
        sensitivities.append(results_of(spec).summary["sensitivity_corrected"].item())
    assert sensitivities[1] > sensitivities[0]
    cli("fit", spec, "-o", "m.skops")
    assert len(load_model("m.skops").predict(pd.read_csv("data.csv"))) == 120


def test_the_resolved_spec_runs_again_to_the_same_numbers():
    first = results_of(spec_of(given(BAGGING, estimator=[given(SVM, C=[1, 10]), TREE])))
    assert "estimator sklearn.svm.SVC (C 1 or 10) or sklearn.tree" in methods_paragraph(first)
    Path("again.yaml").write_text(json.dumps(first.run["spec"]))
    pd.testing.assert_frame_equal(results_of("again.yaml").folds, first.folds)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ({"steps": []}, "X.steps: expected a list of steps"),
        ({"steps": [SELECT]}, "steps.0: the last step is not a scikit-learn-compatible classifier"),
        ({"steps": [SVM, LOGISTIC]}, "steps.0: SVC has no `transform`"),
        ({"steps": [given(SELECT, kk=1), SVM]}, "steps.0.params.kk: unknown parameter 'kk'"),
        ({"steps": [given(SELECT, k=-1), SVM]}, "steps.0.params: The 'k' parameter"),
        ({"steps": [SELECT | {"parms": {}}, SVM]}, "did you mean 'params'"),
        ({"steps": [{"params": {"k": 1}}, SVM]}, "add the required key 'estimator'"),
        ({"steps": [SVM], "params": {"C": 1}}, "each step has its own `params`"),
        ({"steps": [SVM], "model": "svm"}, "either `model` or `steps`"),
        ({"steps": ["sklearn.svm.SVR"]}, "is a regressor, but this task needs a classifier"),
        ({"steps": ["subprocess.Popen", SVM]}, "not a scikit-learn-compatible class"),
        (given(BAGGING, estimator={"estimator": "faulty.NoClassifier"}), "not a scikit-learn"),
        (given(BAGGING, estimator=given(SVM, C=[1, 1])), "params.estimator.params.C: a grid axis"),
        (given(BAGGING, estimator=given(SVM, class_weight={"sick": 2})), "unknown class 'sick'"),
    ],
)
def test_a_wrong_description_is_refused_at_its_key(label, words):
    assert words in refusal("check", spec_of(label))


def test_the_maps_own_steps_are_no_pipeline(tmp_path):
    models = {"SOM": {"steps": [0, 50]}, "Short": {"model": "som", "steps": 10}}
    spec = write_spec(tmp_path, models)
    assert "pipeline" not in cli("check", spec).stdout
    results = results_of(spec)
    points = map(json.loads, results.folds["parameters"].unique())
    assert [point["steps"] for point in points] == [0, 50, 10]
    assert "; steps 0 or 50)" in methods_paragraph(results)


def test_a_nested_grid_too_large_is_refused_before_it_is_expanded():
    axes = {name: list(range(1, 100)) for name in ("C", "degree", "coef0", "tol", "gamma")}
    assert "1,000,000" in refusal("check", spec_of(given(BAGGING, estimator=[given(SVM, **axes)])))
