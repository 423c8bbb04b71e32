"""What earlier releases stored must still open. Add samples; never regenerate them."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import TESTS, cli, experiment_of, mixed_frame, results_of, snapshot, write_spec

from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.results.columns import AGAINST_BEST, corrected_columns
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.summary import rescore

SAMPLES = TESTS / "samples"


@pytest.mark.parametrize("spec", sorted(SAMPLES.glob("spec-*.yaml")), ids=lambda path: path.name)
def test_specs(spec):
    features = 3 if "reviews" in spec.name else 8
    assert f"{features} features" in cli("check", spec).stdout


@pytest.mark.parametrize("folder", sorted(SAMPLES.glob("results-*")), ids=lambda path: path.name)
def test_result_folders(folder):
    shutil.copytree(folder, "run")
    shown = cli("report", "run").stdout
    summary = pd.read_csv(folder / "summary.csv")
    metric, style = ("rmse", ".3f") if "rmse" in summary else ("accuracy", ".2f")
    for score in summary[metric]:
        assert format(score, style) in shown
    assert len(Results.load(Path("run")).folds) == len(pd.read_csv(folder / "folds.csv"))
    figure = "residuals.png" if metric == "rmse" else "map-som-closest.png"
    assert Path("run", figure).exists()
    assert list(Path("run").glob("weights-wsnn*.png"))


@pytest.mark.parametrize(
    "model",
    sorted(SAMPLES.glob("models-*/*.skops")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_model_files(model):
    expected = pd.read_csv(model.with_suffix(".csv"))
    rows = SAMPLES / ("new_reviews.csv" if model.stem.startswith("reviews") else "new_rows.csv")
    cli(
        "predict",
        model,
        rows,
        "-o",
        "out.csv",
        *(["--explain"] if "prototype1_line" in expected else []),
    )
    found = pd.read_csv("out.csv")
    pd.testing.assert_frame_equal(found.iloc[:, : expected.shape[1]], expected, atol=1e-6)
    assert found.columns[expected.shape[1] :].str.startswith("contribution").all()


@pytest.mark.parametrize("folder", sorted(SAMPLES.glob("study-*")), ids=lambda path: path.name)
def test_studies_with_their_dataset_files_and_folders(folder):
    assert "on 2 datasets" in cli("check", folder / "study.yaml").stdout
    cli("report", folder / "study", "--out", "out")
    ranks = Path("study/comparison/ranks.csv")
    pd.testing.assert_frame_equal(pd.read_csv("out" / ranks), pd.read_csv(folder / ranks))


@pytest.mark.parametrize(
    ("name", "folder", "label"),
    [
        ("pima", "pima", "SNN"),
        ("audit/pima_imputation", "audit_pima_imputation", "SNN"),
        ("slides/servo", "slides_servo", "SVM Gower"),
    ],
)
def test_bundled_names(name, folder, label):
    assert experiment_of(name, models=[label]).name == folder


def without_uncertainty(table):
    """An earlier release had other intervals and tests."""
    return table.drop(columns=table.filter(regex="_(low|high|best)$").columns)


@pytest.mark.parametrize("sample", ["results-4", "decisions-4", "decisions-5"])
def test_stored_predictions_give_the_stored_tables(sample):
    stored = Results.load(SAMPLES / sample)
    again = rescore(stored, stored.metric.name)
    assert again.file_names == stored.file_names
    for name in ("summary", "folds", "importance", "subgroups", "coefficients"):
        if (expected := getattr(stored, name)) is not None:
            tables = getattr(again, name), expected
            if stored.record.earlier_tests:
                tables = map(without_uncertainty, tables)
            pd.testing.assert_frame_equal(*tables, check_dtype=False)


def test_an_earlier_folder_keeps_the_test_that_it_was_published_with():
    stored = Results.load(SAMPLES / "decisions-4")
    assert stored.summary["p_vs_best"].tolist() == pytest.approx(
        [1, 0.439888], abs=1e-6
    )  # By 0.1.0.
    assert "Nadeau and Bengio" in methods_paragraph(stored)
    assert "Nadeau and Bengio" not in methods_paragraph(rescore(stored, stored.metric.name))


def test_a_folder_that_lacks_its_rows_times_is_judged_by_its_blocks(tmp_path):
    frame, y = mixed_frame()
    table = frame.assign(day=frame.index), y, {"ignore": ["day"]}
    results = results_of(write_spec(tmp_path, {"Linear": {}}, *table, cv={"order": "day"}))
    arrays, content = dict(np.load(io.BytesIO(results.archive))), io.BytesIO()
    del arrays["times"]
    np.savez(content, **arrays)
    again = rescore(replace(results, archive=content.getvalue()), "accuracy")
    blocks = again.out_of_fold().rows.outcomes.times
    assert (np.diff(blocks) >= 0).all()
    assert blocks.max() == results.spec.cv.folds


@pytest.mark.parametrize("sample", ["predictions-1", "results-3-classes", "results-3"])
def test_an_earlier_folder_gets_the_estimates_that_its_predictions_give(sample):
    written, opened = pd.read_csv(SAMPLES / sample / "summary.csv"), Results.load(SAMPLES / sample)
    again = rescore(opened, opened.metric.name)
    assert (opened.record.earlier_intervals, again.record.earlier_intervals) == (True, False)
    pd.testing.assert_frame_equal(again.folds, opened.folds, check_dtype=False)
    summaries = map(without_uncertainty, (again.summary, opened.summary))
    pd.testing.assert_frame_equal(*summaries, check_dtype=False)
    kept = [m.name for m in opened.metrics] + ["std", *written.filter(like="test_")]
    pd.testing.assert_frame_equal(opened.summary[kept], written[kept], check_dtype=False)
    _, low, high = corrected_columns(opened.task.default_metric)
    widths = [
        opened.summary[high] - opened.summary[low],
        written.eval("corrected_high - corrected_low"),
    ]
    is_unclipped = opened.summary[high] != 100
    pd.testing.assert_series_equal(*(width[is_unclipped] for width in widths))
    for entry in opened.details["models"]:
        if "confusion" in entry:
            assert np.sum(entry["confusion"]) == opened.run["data"]["rows"]


def test_where_an_earlier_folder_pooled_its_folds_all_labels_keep_their_stored_values():
    folder = shutil.copytree(SAMPLES / "predictions-1", Path("run"))
    cli("report", folder, "--metric", "f1")
    # Pass it off as a folder of format 3 whose primary metric was pooled.
    for name, change in (("run", {"format_version": 3}), ("details", {"pooled_metrics": ["f1"]})):
        content = json.loads((folder / f"{name}.json").read_text())
        (folder / f"{name}.json").write_text(json.dumps(content | change))
    written = pd.read_csv(folder / "summary.csv").assign(f1_corrected=[11.0, 22.0])
    written.to_csv(folder / "summary.csv", index=False)
    summary = Results.load(folder).summary
    assert (summary["f1_corrected"].tolist(), summary["rank"].tolist()) == ([11, 22], [2, 1])
    assert "22.00" in cli("report", folder).stdout


@pytest.mark.parametrize("sample", ["results-4", "decisions-4"])
def test_a_folder_of_format_4_loses_only_what_it_repeated(sample):
    shutil.copytree(SAMPLES / sample, "old")
    cli("report", "old", "--out", "new")

    def both(name, read):
        return [read(Path(folder, name)) for folder in ("old", "new/old")]

    def read_json(path):
        return json.loads(path.read_text())

    for name in ("summary.csv", "folds.csv"):
        old, new = both(name, pd.read_csv)
        new = new.drop(columns=AGAINST_BEST, errors="ignore")
        pd.testing.assert_frame_equal(new, old[new.columns])
        for column in old.columns.difference(new.columns):
            assert column.startswith("corrected") or old[column].isna().all()
    old, new = both("details.json", read_json)
    for entry in old["models"]:
        entry.pop("fold_rmses" if "target" in old else "fold_accuracies")
        entry["artifacts"] = entry.pop("exhibits")
    assert new == old
    old, new = both("run.json", read_json)
    assert {key: new[key] for key in old} == old | {"format_version": 5}


def test_an_earlier_folder_says_how_to_bring_it_up_to_date():
    shutil.copytree(SAMPLES / "results-3", "run")
    assert "An earlier release stored this run" in cli("report", "run").stdout
    assert snapshot(SAMPLES / "results-3").items() <= snapshot(Path("run")).items()
    cli("report", "run", "--out", "copy")
    pd.testing.assert_frame_equal(*(Results.load(Path(f)).summary for f in ("run", "copy/run")))
    assert "earlier release" in cli("report", "copy/run").stdout
    assert "earlier release" not in cli("report", "run", "--metric", "rmse").stdout
