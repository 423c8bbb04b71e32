from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import (
    cli,
    experiment_of,
    mixed_costs,
    rare_outcome,
    refusal,
    repeated_measures,
    results_of,
    write_regression,
    write_spec,
)

from dsnn_bench.results.run_results import Results
from dsnn_bench.results.summary import rescore

LINEAR = {"Linear": {}}


def with_wards(rows, seed):
    frame, y = rare_outcome(rows, seed)
    frame["ward"] = np.where(frame.index < 8, "=tiny & $new", np.where(frame.index % 2, "01", "NA"))
    return frame, y


def spec_with(folder, **keys):
    later, y = with_wards(300, 1)
    later["site"] = later["site"].str.upper().mask(later.index < 3, "west")
    later.assign(y=y).to_csv(folder / "later.csv", index=False)
    keys = {"subgroups": ["site", "ward"], "metrics": ["brier", "sensitivity", "roc_auc"]} | keys
    source = {"test": "later.csv", "ignore": ["ward"]}
    return write_spec(folder, LINEAR, *with_wards(400, 0), source, threshold=0.2, **keys)


def test_each_level_has_the_scores_of_its_own_rows(tmp_path):
    results = results_of(spec_with(tmp_path, cv={"folds": 3, "repeats": 2}))
    table, (frame, y) = results.subgroups.set_index(["column", "level"]), with_wards(400, 0)
    later = pd.read_csv("later.csv", keep_default_na=False, dtype={"ward": str})
    on_test = results.out_of_fold().labels[0].points[0].test
    for column, level in [("site", "north"), ("ward", "01"), ("ward", "NA")]:
        row, is_member = table.loc[column, level], frame[column] == level
        assert (row["rows"], row["events"]) == (is_member.sum(), (y[is_member] == "ill").sum())
        own = results.predictions[is_member[results.predictions["row"]].to_numpy()]
        ill = own["truth"] == "ill"
        assert row["brier"] == pytest.approx(metrics.brier_score_loss(ill, own["p_ill"]))
        assert row["sensitivity"] == pytest.approx(100 * (own["p_ill"][ill] >= 0.2).mean())
        assert row["roc_auc"] == pytest.approx(
            100 * metrics.roc_auc_score(ill, own["p_ill"]), abs=2
        )
        assert row["brier_low"] < row["brier"] < row["brier_high"]
        tested = on_test.take((later[column].str.casefold() == level.casefold()).to_numpy())
        auc = 100 * metrics.roc_auc_score(tested.is_positive, tested.positive_scores)
        assert row["test_roc_auc_low"] < row["test_roc_auc"] == pytest.approx(auc)
        assert row["test_rows"] == len(tested.truth)
    assert table.loc["site", "west"][["rows", "test_rows"]].tolist() == [0, 3]
    tiny = table.loc["ward", "=tiny & $new"]
    assert (tiny["rows"], tiny["too_small"], tiny["test_too_small"]) == (8, True, True)
    assert tiny.filter(regex="brier|sensitivity|roc_auc").isna().all()


def test_they_are_in_every_file_and_come_back_from_the_stored_predictions(tmp_path):
    assert "too small" in cli("run", spec_with(tmp_path), "--jobs", 1).stdout
    folder = Path("results/spec")
    escaped = {"table.md": r"=tiny &amp; \$new", "table.tex": r"=tiny \& \$new"}
    escaped |= {"report.html": "=tiny &amp; $new", "subgroups.csv": "'=tiny & $new"}
    for name, text in (escaped | {"methods.txt": "within the levels of site and ward"}).items():
        assert text in (folder / name).read_text()
    stored = Results.load(folder)
    again = rescore(stored, "brier")
    pd.testing.assert_frame_equal(again.subgroups, stored.subgroups, check_dtype=False)
    assert replace(again, record=stored.record).files() == stored.files()


def test_regression_with_numbers_cut_at_their_quartiles_and_missing_cells(tmp_path):
    frame, y = mixed_costs(300)
    keys = {"subgroups": ["age", "stage"], "metrics": ["rmse", "r2"]}
    features = {"stage": {"type": "ordinal", "levels": ["low", "med", "high"]}}
    source = {"features": features, "infer_rest": True}
    results = results_of(write_regression(tmp_path, LINEAR, frame, y, source, **keys))
    table = results.subgroups.set_index(["column", "level"])
    assert table.loc["stage"].index.tolist() == ["low", "med", "high", "(missing)"]
    assert table.loc["age", "rows"].sum() == 300
    assert table["events"].isna().all()
    first = table.loc["age"].iloc[0]
    is_member = frame["age"] <= float(first.name.removeprefix("up to "))
    own = results.predictions[is_member[results.predictions["row"]].to_numpy()]
    assert first["rows"] == len(own) == pytest.approx(frame["age"].count() / 4, abs=2)
    pair = own["truth"], own["prediction"]
    assert first["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert first["r2"] == pytest.approx(metrics.r2_score(*pair))


def test_a_level_of_all_rows_has_the_runs_own_interval_and_draws_whole_groups(tmp_path):
    frame, y, subject = repeated_measures(30)
    frame = frame.assign(subject=subject, everyone="all")
    keys = {"cv": {"folds": 3, "repeats": 1, "group": "subject"}, "subgroups": "everyone"}
    results = results_of(write_spec(tmp_path, LINEAR, frame, y, {"ignore": ["everyone"]}, **keys))
    ends = ["accuracy", "accuracy_low", "accuracy_high"]
    np.testing.assert_allclose(results.subgroups[ends], results.summary[ends], atol=1)


def test_an_ignored_measurement_is_cut_and_a_sites_number_is_not(tmp_path):
    frame, y = rare_outcome()
    frame["clinic"], names = frame.index % 20 + 1, ["noise", "clinic"]
    spec = write_spec(tmp_path, LINEAR, frame, y, {"ignore": names}, subgroups=names)
    subgroups = experiment_of(spec).dataset.subgroups
    assert [len(subgroups[name].categories) for name in names] == [4, 20]


def test_rows_with_no_target_keep_the_levels_in_step(tmp_path):
    frame, y = with_wards(60, 0)
    y = np.where(frame.index % 5, y, "?")
    dataset = experiment_of(write_spec(tmp_path, LINEAR, frame, y, subgroups="site")).dataset
    assert dataset.subgroups["site"].tolist() == frame["site"][y != "?"].tolist()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["y"], "the target cannot be a subgroup"),
        (["sight"], "has no such column"),
        (["site", "SITE"], "listed twice"),
        (["name"], "a subgroup column may have 100"),
    ],
)
def test_a_column_that_cannot_be_one_is_refused(tmp_path, names, message):
    frame, y = rare_outcome()
    frame["name"] = "n" + frame.index.astype(str)
    spec = write_spec(tmp_path, LINEAR, frame, y, {"ignore": ["name"]}, subgroups=names)
    assert message in refusal("check", spec)


def test_the_test_file_must_have_the_column(tmp_path):
    spec = spec_with(tmp_path)
    pd.read_csv("later.csv").drop(columns="ward").to_csv("later.csv", index=False)
    assert "later.csv has no such column" in refusal("check", spec)
