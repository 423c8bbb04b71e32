"""What the committed results must show, so that regenerating them cannot hide a regression."""

import functools
import hashlib
import json

import pandas as pd
import pytest
from every_model import MODELS
from support import ROOT, TESTS, results_of

from benchmarks.race import held_out_tables
from dsnn_bench.results.study_results import STUDY_FILE, StudyResults
from dsnn_bench.spec.document import read_yaml, typed
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_experiment, specs_by_dataset
from dsnn_bench.spec.spec_files import bundled_specs
from scripts import date_and_text_tables, held_out_scores, noise_search, race_tables, stored

THESIS = pd.read_csv(TESTS / "oracles/thesis_accuracies.csv")


@pytest.mark.parametrize(
    "cell", list(THESIS.itertuples()), ids=lambda c: f"{c.experiment}-{c.imputation}-{c.model}"
)
def test_floors(cell):
    row = stored.row(cell.experiment, cell.imputation, cell.model)
    assert row["accuracy"] >= cell.floor
    assert row["reported"] == cell.reported
    assert not row["leaky"]


def test_the_runs_as_written_have_the_thesis_folds_grids_and_figures():
    written = stored.runs_in("as_written")
    assert {run.name for run in written} == set(THESIS["experiment"])
    for run in written:
        ours = stored.run(run.name)
        assert run.run["data"]["content"] == ours.run["data"]["content"]
        assert run.spec.cv.model_dump() == ours.spec.cv.model_dump()
        for row in run.summary.itertuples():
            assert row.reported == stored.row(run.name, row.imputation, row.model)["reported"]
            (axis,) = run.varied(row.model)
            grids = [found.run["spec"]["models"][row.model][axis] for found in (run, ours)]
            assert grids[0] == grids[1]


@pytest.mark.parametrize("model", ["DSNN", "MLP"])
def test_the_settings_as_written_are_the_pilots_best(model):
    names = [f"pilot/{run.name}" for run in stored.runs_in("pilot")]
    fits = pd.concat(stored.grid_folds(name, "none", model, "log_loss") for name in names)
    losses = fits.groupby(["learning_rate", "initial_sd"])["log_loss"].mean()
    written = stored.run("as_written/car").run["spec"]["models"][model]
    # Which of two near ties is lower depends on the processor.
    assert losses[written["learning_rate"], written["initial_sd"]] <= losses.min() + 0.005


def test_the_mlp_at_the_tied_rate_differs_in_nothing_else():
    written, other = (
        stored.run(f"{study}/car").run["spec"]["models"]["MLP"]
        for study in ("as_written", "mlp_rate")
    )
    assert other == written | {"learning_rate": 0.1}


def test_no_pima_accuracy_suggests_a_leak():
    assert (
        stored.run("pima")
        .folds.groupby(["imputation", "model", "parameters"])["accuracy"]
        .mean()
        .max()
        <= 80
    )


def test_the_weighted_snn_is_level_with_the_best_of_the_benchmark():
    accuracy, loss = (
        stored.by_dataset("benchmark").mean(),
        stored.by_dataset("benchmark", "log_loss").mean(),
    )
    assert accuracy["WSNN"] >= accuracy[["RF", "Boosting", "Logistic", "SVM"]].max() + 0.5
    assert accuracy["WSNN"] >= accuracy["CatBoost"]
    assert accuracy["WSNN"] >= accuracy.max() - 0.25
    assert loss["WSNN"] <= loss["RF"]


def test_the_weighted_snn_leads_on_the_held_out_tables():
    runs, loss = stored.runs_in("held_out"), stored.by_dataset("held_out", "log_loss")
    ratios, is_large = (
        loss["WSNN"] / loss["CatBoost"],
        [r.run["data"]["rows"] >= 3000 for r in runs],
    )
    written = read_yaml(ROOT / "benchmarks/held_out.yaml").plain()
    assert len(runs) == len(written["datasets"])
    assert all(run.run["spec"]["models"] == as_stored(written["models"]) for run in runs)
    assert ratios[is_large].median() <= 0.98
    assert stored.by_dataset("held_out").mean().idxmax() == "WSNN"


def test_and_on_the_held_out_numeric_targets():
    errors = stored.by_dataset("held_out_regression", "rmse")
    assert (errors["WSNN"] / errors["CatBoost"]).median() <= 1
    assert 87 <= pd.read_csv(ROOT / "results/interval_coverage.csv")["coverage"].median() <= 93


def test_the_ensemble_beats_a_tuned_lightgbm_that_is_a_real_rival():
    losses = pd.concat(map(held_out_scores.losses, held_out_scores.LOSSES))
    tuned = losses["Tuned LightGBM"]
    assert (losses["Ensemble"] / tuned).median() <= 0.99
    assert (losses["Ensemble"] < tuned).mean() >= 2 / 3
    assert (tuned / losses["CatBoost"]).median() <= 1


def test_the_saved_model_is_level_with_autogluons():
    races = race_tables.races()
    assert set(races.query("limit == 60")["table"]) == set(held_out_tables())
    assert (races.groupby("limit")["ratio"].median() <= 1.01).all()


def test_the_runs_of_the_races_kept_to_their_budgets():
    races = race_tables.races()
    assert (races["run_seconds"] <= 1.15 * races["budget"]).all()


def test_searches_and_their_ensembles_score_as_chance_on_noise():
    measured = pd.read_csv(noise_search.FILE)
    margins = 3 * measured["standard_error"]
    assert ((measured["mean"] - noise_search.CHANCE).abs() <= margins).all()
    # This control shows that the choice among draws does flatter a plain mean.
    assert (measured["at_best"] - noise_search.CHANCE > margins)[
        measured["model"] == "Search"
    ].all()


@pytest.mark.parametrize(("kind", "ceiling"), [("dates", 1.0), ("text", 0.96)])
def test_the_weighted_snn_beside_skrub(kind, ceiling):
    losses = date_and_text_tables.losses(kind)
    assert (losses["WSNN"] / losses["skrub"]).median() <= ceiling


def test_a_date_predicts_later_hotel_prices():
    assert stored.row("dates_and_text/hotel", "none", "WSNN")["test_rmse"] < 22


def test_random_dates_and_texts_cost_little():
    assert (date_and_text_tables.cost_of_noise() < 2).all(axis=None)


def test_unchanged_data_keeps_the_hash_that_an_earlier_run_stored():
    dataset = load_experiment(Request(str(ROOT / "experiments/pima.yaml"))).dataset
    run = json.loads((ROOT / "results/pima/run.json").read_text())
    assert dataset.fingerprint == run["data"]["content"]


def as_stored(models):
    """A run also records the default `weights` of an ensemble."""
    return {
        label: {"weights": "equal"} | settings if "members" in settings else settings
        for label, settings in typed(models).items()
    }


@pytest.mark.parametrize("spec", bundled_specs().values(), ids=list(bundled_specs()))
def test_every_bundled_spec_has_whole_results_of_its_own_grid(spec):
    written, command = read_yaml(spec), f"dsnn-bench run {spec.relative_to(ROOT)}"
    expected = {command: written}
    if "datasets" in written.entries:
        each = specs_by_dataset(written)
        expected = {f"{command} --datasets {name}": own for name, own in each.items()}
    for command, own in expected.items():
        run = runs_by_command()[command]
        assert run["spec"]["models"] == as_stored(own.plain()["models"])
        assert (run["spec"]["cv"]["seed"], run["failures"]) == (0, [])


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob(f"results/*/{STUDY_FILE}")), ids=lambda f: f.parent.name
)
def test_every_study_opens_with_all_its_runs(file):
    study = StudyResults.load(file.parent)
    assert study.runs
    assert (study.absent, study.errors) == ([], {})


@functools.cache
def runs_by_command():
    runs = [json.loads(path.read_text()) for path in ROOT.glob("results/**/run.json")]
    return {run["command"].partition(" --data ")[0]: run for run in runs}


def test_checksums():
    listed = dict(
        line.split()[::-1] for line in (ROOT / "datasets/SHA256SUMS").read_text().splitlines()
    )
    assert listed == {
        p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in ROOT.glob("datasets/*.csv*")
    }


@pytest.mark.slow
@pytest.mark.parametrize(("dataset", "chance"), [("horse_colic", 50), ("annealing", 20)])
def test_every_model_beats_chance_by_15_points_with_empty_settings(tmp_path, dataset, chance):
    spec = {
        "dataset": dataset,
        "cv": {"folds": 3, "repeats": 1},
        "metrics": ["balanced_accuracy"],
        "models": {name: {} for name in MODELS},
    }
    if dataset == "annealing":
        del spec["models"]["catboost"]  # With five classes, its defaults take over a minute.
    (tmp_path / "all.yaml").write_text(json.dumps(spec))
    assert (results_of(tmp_path / "all.yaml").summary["balanced_accuracy"] >= chance + 15).all()
