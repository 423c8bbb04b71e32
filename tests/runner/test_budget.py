"""A budget of time, on a simulated clock unless a test needs real workers."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import cli, experiment_of, mixed_frame, refusal, results_of, write_spec

from dsnn_bench import run_experiment
from dsnn_bench.deploy.model_file import load_file
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.parallel.worker import Lost
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.runner import budget
from dsnn_bench.runner.evaluation import FitResult
from dsnn_bench.runner.execution import Executor, RunOptions
from dsnn_bench.runner.finishing import FinishingTime
from dsnn_bench.runner.run import run_into

FOLDS = 3


class SimulatedPool:
    """One worker, in which a fit takes as many seconds as its `pace`."""

    workers = 1

    def __init__(self):
        self.now, self.fits = 0.0, 0

    def map(self, function, batches, *common, time_limit, deadline):
        for batch in batches:
            (fit,), (result,) = batch, function(*common, batch)
            seconds = abs(fit.model.params["pace"])
            self.now, self.fits = self.now + min(seconds, time_limit or seconds), self.fits + 1
            if self.now > deadline:
                self.now, result = deadline, Lost.PAST_DEADLINE
            elif time_limit and seconds > time_limit:
                result = Lost.TIMED_OUT
            elif isinstance(result, FitResult):
                result = replace(result, seconds=seconds)
            yield batch, [result]


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.setattr(FinishingTime, "rehearse", lambda *_: None)

    def run(models, seconds, y=None, **keys):
        pool, (frame, usual_y) = SimulatedPool(), mixed_frame()
        monkeypatch.setattr(budget, "time", SimpleNamespace(time=lambda: pool.now))
        spec = write_spec(tmp_path, models, frame, usual_y if y is None else y, **keys)
        experiment = replace(experiment_of(spec, budget=seconds), seconds_to_load=0)
        executor = Executor(RunOptions(jobs=1), pool, Progress("", 0, "fits", quiet=True))
        results = run_into(tmp_path / ("out" if y is None else "other"), experiment, executor)
        return results, pool

    return run


def paced(pace, draws=100):
    params = {"pace": pace, "salt": {"range": [0, 10**6]}}
    return {"estimator": "faulty.PacedClassifier", "search": draws, "params": params}


def paces(results, label):
    points = results.folds.query("model == @label")["parameters"].unique()
    return [json.loads(point)["params"]["pace"] for point in points]


def test_the_searches_share_the_time_equally_and_draw_in_order(simulate):
    results, pool = simulate({"Quick": paced(2), "Slow": paced(10), "Few": paced(1, 2)}, 400)
    assert 370 < pool.now < 400
    quick, slow, few = results.summary["draws"]
    assert (quick * 2, few) == (pytest.approx(slow * 10, abs=10), 2)
    assert results.run["draws"]["Quick"] == list(range(quick))
    assert len(results.folds) == FOLDS * (quick + slow + few)
    assert "budget of 400 seconds" in methods_paragraph(results)


def test_the_draws_do_not_depend_on_the_scores(simulate):
    models = {"A": paced([1, 3, 9]), "B": paced([2, 5])}
    real, shuffled = (simulate(models, 200, y)[0] for y in (None, np.arange(120) % 2))
    assert real.run["draws"] == shuffled.run["draws"]


def test_a_draw_that_would_take_much_of_the_budget_is_skipped(simulate):
    results, pool = simulate({"A": paced([1, 1.1, 1.2, 1.3, 1.4, 900])}, 200)
    numbers = results.run["draws"]["A"]
    assert max(paces(results, "A")) < 2
    assert max(numbers) >= len(numbers) > 10
    assert pool.now < 200
    assert not results.run["failures"]


def test_the_same_budget_repeats_a_run_and_a_larger_one_adds_to_it(simulate):
    models = {"A": paced([1, 2, 4]), "B": paced([2, 3])}
    first, _ = simulate(models, 100)
    again, pool = simulate(models, 100)
    assert (pool.fits, again.run["draws"]) == (0, first.run["draws"])
    larger, pool = simulate(models, 200)
    assert 80 < pool.now < 115
    for label in models:
        assert set(larger.run["draws"][label]) > set(first.run["draws"][label])
    smaller, pool = simulate(models, 50)
    assert smaller.summary["draws"].sum() < first.summary["draws"].sum()


def test_a_rerun_tries_the_failed_draws_again(simulate):
    models = {"A": paced([1, 1.5, 3], 8)}
    first, _ = simulate(models, 200, time_limit=2)
    assert simulate(models, 200, time_limit=2)[0].run["warnings"] == first.run["warnings"] != []
    mended, _ = simulate(models, 200)
    assert first.summary["draws"][0] < mended.summary["draws"][0] == 8


def test_fits_that_reach_their_time_limit_count_towards_the_warning(simulate, caplog):
    simulate({"Slow": paced(50)}, 60, time_limit=40)
    assert "The slowest label is Slow, with 120 s" in caplog.text


def test_a_first_round_over_the_budget_is_announced_after_one_fold(simulate, caplog):
    results, pool = simulate({"Quick": paced(1), "Slow": paced(40)}, 60)
    (message,) = [text for text in caplog.messages if "budget" in text]
    needed = int(message.partition("need about ")[2].split()[0])
    assert pool.now < needed < pool.now + 10
    assert "The slowest label is Slow, with 120 s" in message
    assert results.summary["draws"].tolist() == [1, 1]


@pytest.mark.parametrize(
    "keys", [{"imputation": ["none", "mean"]}, {"cv": {"folds": 2, "selection": "nested"}}]
)
def test_a_draw_has_every_imputation_and_inner_fold(simulate, keys):
    results, pool = simulate({"A": paced(1)}, 150, **keys)
    assert results.summary["draws"].min() == results.summary["draws"].max() > 3
    assert (results.summary["status"] == "ok").all()
    assert pool.now < 150


@pytest.mark.parametrize("seconds", [None, 3600])
def test_a_failed_draw_costs_only_itself(tmp_path, seconds):
    frame, y = mixed_frame()
    frame.assign(y=y, age=frame["age"] + 0.05)[:40].to_csv(tmp_path / "test.csv", index=False)
    models = {"Some": paced([-1, 1, 2], 9), "All": paced(-1, 2)}
    spec = write_spec(tmp_path, models, frame, y, {"test": "test.csv", "reviewed": ["test.csv"]})
    results = results_of(spec, budget=seconds)
    some, every = results.summary.to_dict("records")
    assert (some["status"], every["status"]) == ("ok", "failed")
    assert min(paces(results, "Some")) > 0
    assert some["test_accuracy"] > 0
    (warning,) = results.run["warnings"]
    assert warning.startswith(f"Some: {9 - some['draws']} of 9 draws failed")
    assert warning.endswith("no such pace")
    assert {failure["model"] for failure in results.run["failures"]} == {"All"}


def test_a_hanging_draw_is_stopped_and_verify_and_fit_take_the_runs_own_draws(tmp_path):
    models = {"Linear": {"search": 4}, "Hangs": paced([1, 3600], 2), "KNN": {}}
    spec = write_spec(tmp_path, models, budget=30, cv={"folds": 8, "repeats": 1, "seed": 1})
    assert [point["params"]["pace"] for point in experiment_of(spec).grids[1].points] == [1, 3600]
    results = run_experiment(spec, jobs=2, quiet=True)
    assert results.run["draws"]["Hangs"] == [0]

    # A quicker machine than the one that made the run must not take more draws.
    file = results.folder / "run.json"
    file.write_text(json.dumps(results.run | {"draws": {"Linear": [2], "Hangs": [0]}}))
    cli("fit", spec, "--model", "Linear", "-o", "model.skops")
    chosen = experiment_of(spec).grids[0].points[2]
    assert load_file(tmp_path / "model.skops", ()).origin["parameters"] == chosen
    file.write_text(json.dumps(results.run))
    assert "0 of" in cli("verify", spec).stdout
    stored = pd.read_csv(results.folder / "summary.csv", dtype=str)["draws"]
    assert stored.fillna("").tolist()[1:] == ["1", ""]


def test_importances_wait_for_a_second_run_if_the_budget_is_spent(tmp_path):
    spec = write_spec(tmp_path, {"Linear": {}}, importance="best")
    first, second = (run_experiment(spec, jobs=1, quiet=True, budget=0.01) for _ in range(2))
    assert first.importance is None
    assert "no importances, as the budget was spent" in first.record.warnings[-1]
    assert (second.record.timings.computed, second.record.warnings) == (0, [])
    in_time = run_experiment(spec, "other", jobs=1, quiet=True, budget=1000)
    pd.testing.assert_frame_equal(second.importance, in_time.importance)


def test_init_writes_a_budget_with_a_search_to_spend_it_on(tmp_path):
    write_spec(tmp_path, {})
    cli("init", "data.csv", "--target", "y", "--budget", "90", "-o", "first.yaml")
    experiment = experiment_of("first.yaml")
    assert experiment.spec.budget == 90
    assert {grid.label: grid.size for grid in experiment.grids}["LightGBM"] == 200
    assert "the budget of 90 s" in " ".join(cli("check", "first.yaml").stdout.split())


@pytest.mark.parametrize("seconds", ["0", "-5", "nan", "inf", "soon"])
def test_a_budget_is_a_positive_number(tmp_path, seconds):
    spec = write_spec(tmp_path, {"Linear": {}})
    assert "budget" in refusal("run", spec, "--budget", seconds)
    assert "budget" in refusal("init", "data.csv", "--target", "y", "--budget", seconds)
    assert "budget" in refusal("run", write_spec(tmp_path, {"Linear": {}}, budget=seconds))
