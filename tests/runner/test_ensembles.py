"""An ensemble is the average of stored predictions, chosen without the fold that scores it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from support import (
    cli,
    experiment_of,
    mixed_costs,
    mixed_frame,
    refusal,
    results_of,
    write_regression,
    write_spec,
)

from dsnn_bench import load_model, run_experiment
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.summary import rescore
from dsnn_bench.scoring.choices import choose
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.selection import ROUNDS, greedy_weights
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions

MEMBERS = {"Linear": {"C": [0.01, 0.1, 10]}, "KNN": {"neighbors": [1, 5, 25]}}
EQUAL = {"members": list(MEMBERS)}
GREEDY = EQUAL | {"weights": "greedy"}
STACKED = EQUAL | {"weights": "stacked"}
BROKEN = {"estimator": "faulty.RaisingClassifier"}
both_tasks = pytest.mark.parametrize("write", [write_spec, write_regression])


def answers(predictions, model=None):
    rows = predictions if model is None else predictions[predictions["model"] == model]
    probabilities = rows.filter(regex="^p_")
    return (rows[["prediction"]] if probabilities.empty else probabilities).to_numpy()


@both_tasks
@pytest.mark.parametrize("selection", ["best", "nested"])
def test_it_is_the_mean_of_its_members_and_trains_nothing(tmp_path, write, selection):
    cv = {"folds": 3, "repeats": 2, "selection": selection}
    alone = experiment_of(write(tmp_path, MEMBERS, cv=cv)).fit_count
    results = results_of(write(tmp_path, {"Mean": EQUAL} | MEMBERS | {"Greedy": GREEDY}, cv=cv))
    found = results.corrected_predictions
    expected = (answers(found, "Linear") + answers(found, "KNN")) / 2
    np.testing.assert_allclose(answers(found, "Mean"), expected)
    assert results.run["timings"]["computed"] == alone
    assert results.summary["model"].tolist() == ["Mean", "Linear", "KNN", "Greedy"]
    assert results.summary["rank"].notna().all()
    assert results.summary["p_vs_best"].notna().all()
    assert ("inner folds of its" in methods_paragraph(results)) == (selection == "nested")


def test_an_ensemble_of_one_member_has_its_estimate_and_interval(tmp_path):
    results = results_of(write_spec(tmp_path, MEMBERS | {"One": {"members": ["knn"]}}))
    _, member, ensemble = results.summary[
        ["accuracy_corrected", "accuracy_low", "accuracy_high"]
    ].values
    np.testing.assert_allclose(ensemble, member)
    sds = [results.label("none", label).selection_sd for label in ("One", "KNN")]
    assert sds[0] == pytest.approx(sds[1])


def test_the_luck_of_greedy_weights_counts_without_any_grid(tmp_path):
    frame, y = mixed_frame()
    models = {name: {"model": "linear", "columns": [name]} for name in frame}
    models["E"] = {"members": list(frame), "weights": "greedy"}
    results = results_of(
        write_spec(tmp_path, models, frame, np.random.default_rng(0).permutation(y))
    )
    assert results.makes_choices
    assert results.label("none", "E").selection_sd > 0


def test_weights_that_cannot_be_nested_say_so(tmp_path):
    cv = {"folds": 3, "repeats": 1, "selection": "nested"}
    results = results_of(write_spec(tmp_path, MEMBERS | {"KNN": {}, "E": GREEDY}, cv=cv))
    assert "chosen on the other test folds" in results.findings[-1]
    assert "accuracy on the other folds" in methods_paragraph(results)


@pytest.mark.parametrize("seed", range(3))
def test_greedy_weights_are_those_of_the_slow_obvious_method(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=80)
    logits = rng.normal(size=(6, 80, 3)) + np.eye(3)[y] * rng.uniform(0, 2, (6, 1, 1))
    tables = np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)

    def loss(chosen):
        return metrics.log_loss(y, tables[chosen].mean(axis=0))

    chosen = []
    for _ in range(ROUNDS):
        chosen.append(min(range(6), key=lambda index: loss([*chosen, index])))
    kept = min((chosen[:size] for size in range(1, ROUNDS + 1)), key=lambda c: round(loss(c), 9))
    candidates = [Predictions(Outcomes(y), table.argmax(axis=1), table, True) for table in tables]
    weights = greedy_weights(candidates, METRICS["log_loss"], METRICS["log_loss"])
    np.testing.assert_allclose(weights, np.bincount(kept, minlength=6) / len(kept))


def test_a_stacked_ensemble_is_the_geometric_mean_of_its_members(tmp_path):
    results = results_of(write_spec(tmp_path, MEMBERS | {"E": STACKED}))
    found = results.corrected_predictions
    for fold, weights in enumerate(results.label("none", "E").fold_weights):
        rows = found[found["fold"] == fold]
        members = [answers(rows, one.model).clip(1e-8) for one in weights]
        mean = stats.gmean(members, weights=np.reshape([w.weight for w in weights], (-1, 1, 1)))
        np.testing.assert_allclose(answers(rows, "E"), mean / mean.sum(axis=1, keepdims=True))
    assert len(weights) == 2
    assert "learned by stacking" in methods_paragraph(results)


@pytest.mark.parametrize("selection", ["best", "nested"])
def test_the_scores_of_a_folds_rows_do_not_move_its_weights(tmp_path, selection):
    outer = {"members": ["Mean", "Greedy", "KNN"], "weights": "greedy"}
    models = MEMBERS | {"Mean": EQUAL, "Greedy": GREEDY, "Stacked": STACKED, "Outer": outer}
    cv = {"folds": 3, "repeats": 2, "selection": selection}
    results = results_of(write_spec(tmp_path, models, cv=cv))

    def weights(run, fold):
        ensembles = choose(Scorer(run, ["brier"], 0))[2:]
        mixtures = [one.final if fold is None else one.by_fold[fold] for one in ensembles]
        return [{(p.label.name, p.number): w for p, w in one.items()} for one in mixtures]

    run, changed = results.out_of_fold(), results.out_of_fold()
    for point in (point for search in changed.labels for point in search.points):
        for fold, split in enumerate(run.splits):
            is_held_out, found = np.isin(split.test, run.splits[0].test), point.outer[fold]
            truth = np.where(is_held_out, 1 - found.truth, found.truth)
            point.outer[fold] = replace(found, outcomes=Outcomes(truth))
    assert weights(changed, 0) == weights(run, 0)
    assert weights(changed, None) != weights(run, None)


@both_tasks
@pytest.mark.parametrize("ensemble", [EQUAL, GREEDY, STACKED], ids=lambda one: one.get("weights"))
def test_fit_saves_the_model_that_the_test_file_scores(tmp_path, write, ensemble):
    new, y = (mixed_frame if write is write_spec else mixed_costs)(60, seed=1)
    new.assign(y=y).to_csv("later.csv", index=False)
    few = {"Few": {"model": "boosting", "columns": ["smoker", "age"], "params": {"max_iter": 9}}}
    models = MEMBERS | few | {"E": ensemble | {"members": [*MEMBERS, "Few"]}}
    spec = write(tmp_path, models, dataset={"test": "later.csv"})
    results = results_of(spec)
    assert len(results.label("none", "E").weights) > 1

    said = cli("fit", spec, "--model", "E", "-o", "m.skops", "--include-rows", "--jobs", 1).stderr
    assert "m.skops: E, " in said
    assert "--trust" not in said
    cli("predict", "m.skops", "later.csv", "-o", "said.csv")
    on_test = results.out_of_fold().labels[-1].points[0].test
    expected = on_test.predicted[:, None] if on_test.scores is None else on_test.scores
    np.testing.assert_allclose(answers(pd.read_csv("said.csv")), expected, rtol=1e-6)
    score = metrics.accuracy_score if write is write_spec else metrics.root_mean_squared_error
    found = score(y, load_model("m.skops").predict(new)) * (100 if write is write_spec else 1)
    assert results.summary[f"test_{results.metric.name}"].iloc[-1] == pytest.approx(found)


def test_fit_saves_an_ensemble_of_rank_1_and_asks_only_for_its_columns(tmp_path):
    models = {name: {"model": "linear", "columns": [name]} for name in ("age", "smoker")}
    spec = write_spec(tmp_path, models | {"E": {"members": list(models)}}, metrics=["roc_auc"])
    assert results_of(spec).summary["rank"].tolist()[-1] == 1
    assert (
        "E, 50% age, 50% smoker"
        in cli("fit", spec, "-o", "m.skops", "--include-rows", "--jobs", 1).stderr
    )
    rows = mixed_frame(5)[0][["smoker", "age"]]
    assert load_model("m.skops").predict_proba(rows).shape == (5, 2)


def test_another_metric_chooses_the_weights_again(tmp_path):
    models = MEMBERS | {"E": GREEDY}
    first = run_experiment(write_spec(tmp_path, models), jobs=1, quiet=True)
    again = rescore(Results.load(first.folder), "log_loss")
    direct = results_of(write_spec(tmp_path, models, metrics=["log_loss", "accuracy"]))
    pd.testing.assert_frame_equal(again.summary, direct.summary)
    weights = [one.label("none", "E").fold_weights for one in (first, again, direct)]
    assert weights[0] != weights[1] == weights[2]
    verified = cli("verify", write_spec(tmp_path, models), "--jobs", 1)
    assert "0 of 10 accuracies moved" in verified.stdout


def test_asking_for_an_ensemble_brings_its_members(tmp_path):
    models = MEMBERS | {"RF": {}, "Inner": {"members": ["KNN"]}, "E": {"members": ["Inner"]}}
    results = results_of(write_spec(tmp_path, models), models=["E"])
    assert results.summary["model"].tolist() == ["KNN", "Inner", "E"]


def test_each_imputation_has_its_own_ensemble(tmp_path):
    spec = write_spec(tmp_path, MEMBERS | {"E": EQUAL}, imputation=["mean", "closest"])
    for _, found in results_of(spec).corrected_predictions.groupby("imputation"):
        expected = (answers(found, "Linear") + answers(found, "KNN")) / 2
        np.testing.assert_allclose(answers(found, "E"), expected)


def test_if_a_member_fails_an_ensemble_of_equal_weights_says_so(tmp_path):
    models = {"Linear": {}, "Bad": BROKEN, "E": {"members": ["Linear", "Bad"]}}
    spec = write_spec(tmp_path, models | {"Outer": {"members": ["E"]}})
    said = cli("run", spec, "--jobs", 1, status=1)
    assert "E has no result, as its member Bad failed" in said.stderr
    summary = pd.read_csv("results/spec/summary.csv")
    assert summary["status"].tolist() == ["ok", "failed", "failed", "failed"]
    for file in ("table.md", "methods.txt"):  # Each names it for E, and again for Outer.
        assert Path("results/spec", file).read_text().count("its member Bad failed") == 2
    said = cli("fit", spec, "--model", "E", "-o", "m.skops", "--jobs", 1, status=1)
    assert "its member Bad failed: RuntimeError" in said.stderr


@pytest.mark.parametrize("ensemble", [GREEDY, STACKED], ids=lambda one: one["weights"])
def test_learned_weights_do_without_a_member_that_fails(tmp_path, ensemble):
    with_bad = ensemble | {"members": ["Bad", *MEMBERS]}
    spec = write_spec(tmp_path, MEMBERS | {"Bad": BROKEN, "E": with_bad, "Without": ensemble})
    results = results_of(spec)
    found = results.corrected_predictions
    np.testing.assert_array_equal(answers(found, "E"), answers(found, "Without"))
    assert "favoured Bad" not in methods_paragraph(results)
    said = cli("fit", spec, "--model", "E", "-o", "m.skops", "--include-rows", "--jobs", 1).stderr
    assert "Bad failed in cross-validation" in said
    assert load_model("m.skops").label == "E"


def test_a_member_that_fails_only_on_the_test_file_is_named(tmp_path):
    frame, y = mixed_frame(121)
    later, later_y = mixed_frame(20, seed=1)
    later.assign(y=later_y).to_csv("later.csv", index=False)
    models = {"Bad": {"estimator": "faulty.SmallTablesClassifier"}, "E": {"members": ["Bad"]}}
    spec = write_spec(tmp_path, models, frame, y, {"test": "later.csv"})
    assert "its member Bad: 1 failed" in cli("run", spec, "--jobs", 1, status=1).stdout


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ({"E": {"members": ["Linaer"]}}, "did you mean 'Linear'"),
        ({"E": {"members": []}}, "expected labels of this spec"),
        ({"E": {"members": [["Linear"]]}}, "expected labels of this spec"),
        ({"E": {"members": ["Linear", "linear"]}}, "listed twice"),
        ({"E": {"members": ["E"]}}, "a cycle, E -> E"),
        ({"E": {"members": ["F"]}, "F": {"members": ["Linear", "E"]}}, "a cycle, E -> F -> E"),
        ({"E": {"members": ["Linear"], "weights": [1]}}, "equal, greedy"),
        ({"E": {"members": ["Linear"], "search": 5}}, "trains nothing"),
        ({"E": {"model": "ensemble"}}, "expected labels of this spec"),
        ({"Ensemble": {}}, "`members:`"),
        ({"SVM": {}, "E": {"members": ["SVM"]}}, "E.members: SVM gives no probabilities"),
        (
            {"S": {"estimator": "sklearn.svm.LinearSVC"}, "E": {"members": ["S"]}},
            "S gives no probabilities",
        ),
        (
            {"Linear": {"loss": ["logistic", "squared"]}, "E": {"members": ["Linear"]}},
            "no probabilities at some of its grid points",
        ),
        ({"leaky_mlp": {}, "E": {"members": ["leaky_mlp"]}}, "sees test targets"),
    ],
)
def test_a_wrong_ensemble_is_refused_before_training(tmp_path, models, words):
    assert words in refusal(
        "run", write_spec(tmp_path, {"Linear": {}} | models, allow_leakage=True)
    )
    assert not Path("results").exists()
