"""`dataset.test`."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap
from support import (
    IN_SCIKIT_LEARN,
    by_scikit_learn,
    cli,
    experiment_of,
    rare_outcome,
    refusal,
    results_of,
    write_spec,
)

from dsnn_bench import InputError
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.opening import opening_warnings
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.tables import to_markdown
from dsnn_bench.results.summary import rescore

MODELS = {
    "Linear": {"class_weight": [None, "balanced"]},
    "SNN": {"prototypes": [5, 20]},
    "RF": {"trees": 20},
}
TEST = {"test": "later.csv"}


def later_rows(seed=1):
    frame, y = rare_outcome(150, seed)
    return frame.assign(y=y)


def spec_with(folder, later, models=MODELS, **keys):
    later.to_csv(folder / "later.csv", index=False)
    return write_spec(folder, models, *rare_outcome(), TEST, **keys)


@pytest.mark.parametrize("selection", ["best", "nested"])
def test_its_scores_equal_those_of_fit_predict_and_scikit_learn(tmp_path, selection):
    later, names = later_rows(), list(dict.fromkeys(["f1", *IN_SCIKIT_LEARN]))
    later.loc[:9, ["site", "noise"]] = "abroad", np.nan
    cv = {"folds": 3, "repeats": 1, "selection": selection}
    spec = spec_with(tmp_path, later, metrics=names, cv=cv)
    for row in results_of(spec).summary.to_dict("records"):
        cli(
            "fit", spec, "--model", row["model"], "-o", "model.skops", "--include-rows", "--jobs", 1
        )
        cli("predict", "model.skops", "later.csv", "-o", "said.csv")
        said = pd.read_csv("said.csv")
        found = (
            later["y"] == "ill",
            said["prediction"] == "ill",
            said["p_ill"].clip(1e-15, 1 - 1e-15),
        )
        for name in names:
            low, value, high = (row[f"test_{name}{part}"] for part in ("_low", "", "_high"))
            assert value == pytest.approx(by_scikit_learn(name, *found), abs=1e-3)
            assert low <= value <= high


def test_nothing_is_chosen_or_learned_on_it(tmp_path):
    keys = {"metrics": ["roc_auc"], "imputation": "mean"}
    first = results_of(spec_with(tmp_path, later_rows(), **keys))
    changed = later_rows().assign(y=lambda rows: rows["y"].map({"ill": "well", "well": "ill"}))
    changed.loc[20:, ["marker", "noise", "site"]] = 1e6, np.nan, "abroad"
    second = results_of(spec_with(tmp_path, changed, **keys))
    alone = results_of(write_spec(tmp_path, MODELS, *rare_outcome(), **keys))
    for results in (first, second):
        pd.testing.assert_frame_equal(results.summary[alone.summary.columns], alone.summary)
    assert (first.summary["test_roc_auc"] > second.summary["test_roc_auc"] + 10).all()
    before, after = (
        [p.test.scores[:20] for s in results.out_of_fold().labels for p in s.points if p.test]
        for results in (first, second)
    )
    assert len(before) == len(MODELS)
    np.testing.assert_allclose(before, after, atol=1e-9)


def test_it_is_read_with_what_the_training_file_settled(tmp_path):
    later = later_rows()
    plain = results_of(spec_with(tmp_path, later)).summary
    spec = spec_with(tmp_path, later)
    saved = pd.concat([later, later[:1].assign(y="?")]).assign(note="more")
    saved[saved.columns[::-1]].to_csv("later.csv", sep=";", decimal=",", index=False)
    pd.testing.assert_frame_equal(results_of(spec).summary, plain)


def test_a_binned_target_keeps_the_training_files_cuts(tmp_path):
    pd.DataFrame({"x": range(3), "y": [1, 60, 500]}).to_csv("later.csv", index=False)
    dataset = TEST | {"target": {"column": "y", "bins": 2}}
    spec = write_spec(
        tmp_path, {"KNN": {}}, pd.DataFrame({"x": np.arange(100) % 9}), range(100), dataset
    )
    assert experiment_of(spec).test_set.y.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(y=rows["y"] + "."), "remove the full stop"),
        (
            lambda rows: rows.replace("ill", "unwell"),
            "'unwell' is not a class of the training file",
        ),
        (lambda rows: rows.drop(columns="marker"), "'marker'"),
        (lambda rows: rows.assign(marker="high"), "line 2"),
        (lambda rows: rows.assign(y="?"), "use `predict`"),
    ],
)
def test_a_mismatch_names_the_file_and_the_remedy(tmp_path, change, message):
    said = refusal("check", spec_with(tmp_path, change(later_rows())))
    assert message in said
    assert "later.csv" in said


def test_its_intervals_draw_whole_groups_and_shared_groups_stop_a_run(tmp_path):
    frame, y = rare_outcome()
    later = later_rows()[:30].assign(patient=range(235, 265))
    pd.concat([later] * 16).to_csv("later.csv", index=False)

    def width(reviewed=("later.csv",), **cv):
        source = TEST | {"ignore": ["patient"], "reviewed": reviewed}
        table = frame.assign(patient=frame.index), y, source
        row = results_of(write_spec(tmp_path, {"KNN": {}}, *table, cv={"folds": 3} | cv)).summary
        return (row["test_accuracy_high"] - row["test_accuracy_low"])[0]

    assert width(group="patient") > 3 * width()
    with pytest.raises(InputError, match="5 of its 30 groups are also in the training file"):
        width(reviewed=(), group="patient")


def test_another_metrics_choice_was_never_scored_and_says_so(tmp_path):
    results = rescore(results_of(spec_with(tmp_path, later_rows())), "sensitivity")
    summary = results.summary.set_index("model")["test_sensitivity"]
    assert np.isnan(summary["Linear"])
    assert summary["RF"] > 0
    assert "the run chose another grid point" in to_markdown(score_tables(results)[-1])
    assert "no such score for Linear" in methods_paragraph(results)


@pytest.mark.parametrize(
    ("sites", "note"), [(1, "hold for that group alone"), (3, "only 3 groups")]
)
def test_an_interval_from_few_sites_says_what_it_is_worth(tmp_path, sites, note):
    frame, y = rare_outcome()
    later_rows().assign(site=np.arange(150) % sites).to_csv("later.csv", index=False)
    cv, table = {"group": "site", "folds": 3}, frame.assign(site=10 + frame.index % 12)
    results = results_of(write_spec(tmp_path, {"KNN": {}}, table, y, TEST, cv=cv))
    assert results.summary["test_accuracy_low"][0] < results.summary["test_accuracy_high"][0]
    assert note in " ".join(opening_warnings(results))


def test_copied_rows_stop_a_run_and_a_missing_class_is_a_note(tmp_path, caplog):
    experiment_of(spec_with(tmp_path, later_rows()))
    assert not caplog.text
    copied = pd.read_csv("data.csv").query("y == 'well'")[:30]
    assert "30 of its 30 rows are also in the training file" in refusal(
        "run", spec_with(tmp_path, copied)
    )
    results = results_of(
        spec_with(tmp_path, later_rows().query("y == 'well'"), metrics=["roc_auc"])
    )
    assert "no row of class ill" in to_markdown(score_tables(results)[-1])


def test_verify_sees_a_changed_test_file(tmp_path):
    spec = spec_with(tmp_path, later_rows(), {"KNN": {}})
    cli("run", spec, "--jobs", 1)
    cli("verify", spec, "--jobs", 1)
    later_rows().assign(y="ill").to_csv("later.csv", index=False)
    assert "(test file)" in cli("verify", spec, "--jobs", 1, status=1).stdout


def test_differences_are_from_the_best_of_the_folds_and_are_paired(tmp_path):
    models = {"Noise": {"model": "linear", "columns": ["noise"]}, "Linear": {"C": 1}}
    models["Twin"] = {"model": "linear", "C": 0.5}
    results = results_of(spec_with(tmp_path, later_rows(), models, metrics=["brier", "roc_auc"]))
    summary = results.summary.set_index("model")
    best, twin, noise = summary["rank"].sort_values().index
    assert "differences" not in results.label("none", best).test.as_json()
    tests = {search.name: search.points[0].test for search in results.out_of_fold().labels}
    losses = {
        model: np.square(own.is_positive - own.positive_scores) for model, own in tests.items()
    }
    for model in (twin, noise):
        stored = results.label("none", model).test.as_json()
        value, *ends = stored["differences"]["brier"]
        paired = losses[model] - losses[best]
        assert (stored["against"], value) == (best, pytest.approx(paired.mean(), abs=1e-8))
        expected = bootstrap([paired], np.mean, method="percentile", rng=0).confidence_interval
        assert ends == pytest.approx(expected, abs=0.1 * np.ptp(expected))
    table = to_markdown(score_tables(results)[-1])
    assert f"differences from {best} on the test file" in table
    assert f"In Brier score, a difference above 0 favours {best}" in table
    assert "paired jackknife" in methods_paragraph(results)
