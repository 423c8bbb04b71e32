"""The first metric decides everything, in a run and when its predictions are judged again."""

import re
import shutil
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
from support import (
    IN_SCIKIT_LEARN,
    TESTS,
    by_scikit_learn,
    cli,
    rare_outcome,
    refusal,
    results_of,
    snapshot,
    write_spec,
)

from dsnn_bench.report.opening import conclusion
from dsnn_bench.report.run_page import run_page
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.tables import to_markdown
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.summary import rescore
from dsnn_bench.tasks.metrics import METRICS

WEIGHTS = [None, "balanced", {"ill": 40}]
RIVALS = {
    "Never": {"estimator": "sklearn.dummy.DummyClassifier"},
    "Neighbours": {"model": "knn", "neighbors": 15},
    **{f"Linear {n}": {"model": "linear", "class_weight": w} for n, w in enumerate(WEIGHTS)},
}
GRID = {"Grid": {"model": "linear", "class_weight": WEIGHTS}}


def scores_by_scikit_learn(name, predictions):
    def of_fold(rows):
        said = (
            rows["truth"] == "ill",
            rows["prediction"] == "ill",
            rows["p_ill"].clip(1e-15, 1 - 1e-15),
        )
        is_silent = {"precision": not said[1].any(), "npv": said[1].all()}.get(name)
        return float("nan") if is_silent else by_scikit_learn(name, *said)

    by_fold = predictions.groupby(["model", "fold"], sort=False).apply(of_fold)
    return by_fold.groupby("model", sort=False).mean().fillna(0)


@pytest.mark.parametrize("name", IN_SCIKIT_LEARN)
def test_it_ranks_selects_and_is_the_only_metric_named(tmp_path, name):
    results = results_of(write_spec(tmp_path, RIVALS | GRID, *rare_outcome(), metrics=[name]))
    summary = results.summary.set_index("model")
    expected = scores_by_scikit_learn(name, results.predictions)
    assert summary[name].tolist() == pytest.approx(expected.tolist(), abs=1e-3)

    sign = -1 if name in ("log_loss", "brier") else 1
    at_best = sign * expected.round(6)
    assert at_best["Grid"] == at_best.filter(like="Linear").max()

    expected = scores_by_scikit_learn(name, results.corrected_predictions)
    assert summary[f"{name}_corrected"].tolist() == pytest.approx(expected.tolist(), abs=1e-3)
    merit = sign * expected.round(6)
    assert summary["rank"].tolist() == merit.rank(method="min", ascending=False).tolist()
    (table,) = map(to_markdown, score_tables(results))
    assert re.findall(r"\| \*\*([A-Z].*?)\*\*", table) == merit.index[merit == merit.max()].tolist()
    assert conclusion(results).startswith(merit.idxmax())

    page = run_page(results).html(defaultdict(bytes)).decode().partition("<body")[2]
    page = page.replace("Precision-recall", "").replace(name, "")
    assert METRICS[name].noun in page or name == METRICS[name].noun
    rest = re.sub(METRICS[name].noun, "", page, flags=re.IGNORECASE).lower()
    assert [m.noun for m in METRICS.values() if re.search(rf"\b{m.noun.lower()}\b", rest)] == []


def test_never_naming_a_rare_class_wins_by_specificity_and_loses_by_balanced_accuracy(tmp_path):
    models = {label: RIVALS[label] for label in ("Never", "Linear 1")}
    spec = write_spec(tmp_path, models, *rare_outcome(600), metrics=["balanced_accuracy"])
    results = results_of(spec)
    assert re.match("Linear 1 has the highest.*better than every other", conclusion(results))
    other = conclusion(rescore(results, "specificity"))
    assert re.match("Never has the highest specificity.*may be no better than ", other)


def test_a_fold_with_no_positive_answer_has_no_precision(tmp_path):
    models = {f"Weight {w}": {"model": "linear", "class_weight": {"ill": w}} for w in (0.3, 20)}
    cv = {"folds": 10, "repeats": 1}
    results = results_of(
        write_spec(tmp_path, models, *rare_outcome(), metrics=["precision"], cv=cv)
    )
    assert 3 < results.folds["precision"].isna().sum() < 10
    assert results.summary["rank"].tolist() == [1, 2]
    assert "has no precision" in to_markdown(score_tables(results)[0])


def test_a_corrected_figure_that_mixes_unlike_grid_points_says_so(tmp_path):
    models = {
        "Mixed": {"model": "linear", "C": [0.001, 1]},
        "Alike": {"model": "linear", "C": [9, 10]},
    }
    spec = write_spec(tmp_path, models, *rare_outcome(), metrics=["roc_auc", "sensitivity"])
    _, note = score_tables(results_of(spec))[1].notes
    assert note.startswith("Mixed: the folds choose grid points that differ in sensitivity")


def test_the_baseline_is_the_constant_answer_that_the_metric_prefers(tmp_path):
    results = results_of(write_spec(tmp_path, GRID, *rare_outcome(), metrics=["sensitivity"]))
    assert results.baseline("sensitivity") == ("Always ill", 100)
    assert rescore(results, "accuracy").baseline("sensitivity") == ("Majority class", 0)


@pytest.mark.parametrize(
    "cv",
    [{"repeats": 2}, {"selection": "nested", "group": "patient"}, {"order": "patient"}],
    ids=str,
)
def test_judging_again_equals_a_fresh_run(tmp_path, cv):
    frame, y = rare_outcome()
    table = frame.assign(patient=frame.index // 3), y, {"ignore": "patient", "reviewed": "patient"}
    keys = {"cv": {"folds": 3, "repeats": 1} | cv, "importance": True}
    models = GRID | {"Bad": {"estimator": "faulty.RaisingClassifier"}, "SVM": {}}
    first, fresh = (
        results_of(write_spec(tmp_path, models, *table, metrics=names, **keys))
        for names in (["accuracy"], ["sensitivity", "accuracy"])
    )
    again = rescore(first, "sensitivity")
    assert first.summary["parameters"][0] != again.summary["parameters"][0]
    for part in ("summary", "folds", "data", "predictions"):
        pd.testing.assert_frame_equal(getattr(again, part), getattr(fresh, part))
    # Importances stay at the first run's grid points, so only a label of one point has equal ones.
    of_one_point = [one.importance.query("model == 'SVM'") for one in (again, fresh)]
    pd.testing.assert_frame_equal(*of_one_point)
    assert again.importance["importance"][0] != first.importance["importance"][0]
    # The first run trained only its own best point on all rows, so the new one has no coefficients.
    assert "equation" not in again.details["models"][0]
    del fresh.details["models"][0]["equation"]
    assert again.details == fresh.details


def test_the_command_trains_nothing_and_can_be_undone(tmp_path):
    cli("run", write_spec(tmp_path, GRID, *rare_outcome()), "--jobs", 1)
    (tmp_path / "data.csv").unlink()
    folder, before = Path("results/spec"), Results.load(Path("results/spec")).summary
    assert "Lower Brier score is better" in cli("report", folder, "--metric", "brier").stdout
    assert Results.load(folder).metric.name == "brier"
    assert (folder / "brier.png").exists()
    assert "replaced accuracy after the results" in (folder / "methods.txt").read_text()
    cli("report", folder, "--metric", "accuracy")
    pd.testing.assert_frame_equal(Results.load(folder).summary[before.columns], before)

    kept = snapshot(folder)
    cli("report", folder, "--metric", "f1", "--out", "elsewhere")
    assert Results.load(Path("elsewhere/spec")).metric.name == "f1"
    assert "did you mean 'roc_auc'" in refusal("report", folder, "--metric", "rocauc").lower()
    assert snapshot(folder) == kept
    (folder / "predictions.npz").write_bytes(kept["predictions.npz"][:999])
    assert "predictions.npz: damaged" in refusal("report", folder, "--metric", "f1")
    (folder / "predictions.npz").unlink()
    assert "run the spec again" in refusal("report", folder, "--metric", "f1")


def test_a_folder_of_format_1_is_judged_again_from_its_predictions():
    folder = shutil.copytree(TESTS / "samples/predictions-1", Path("run"))
    stored = pd.read_csv(folder / "summary.csv")
    cli("report", folder, "--metric", "accuracy")
    columns = ["accuracy", "std", "roc_auc"]
    pd.testing.assert_frame_equal(Results.load(folder).summary[columns], stored[columns])
    cli("report", folder, "--metric", "sensitivity")
    results = Results.load(folder)
    expected = scores_by_scikit_learn("sensitivity", results.predictions)
    assert results.summary["sensitivity"].tolist() == pytest.approx(expected.tolist())
