"""A quick version of `make error_rates`, and what its committed rates must show."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from dsnn_bench.tasks.metrics import METRICS
from scripts import decision_rates, error_rates, regression_error_rates
from scripts.decision_tables import COVERAGE
from scripts.error_rate_tables import AIM, measured
from scripts.simulation.generated_run import GeneratedRun
from scripts.simulation.scenarios import CONTROLS, FIRST, ORDINARY, SCENARIOS
from scripts.simulation.sources import EFFECTS
from scripts.simulation.trial import rates, run_trials


def quick_rates(name, metric, datasets=60):
    scenario = SCENARIOS[name]._replace(metrics=[metric])
    return rates(run_trials(scenario, range(datasets))).loc[metric]


def test_with_many_rows_a_true_score_is_the_best_that_the_columns_allow():
    run = GeneratedRun(SCENARIOS["5,000 rows"], 0)
    best = 100 * special.ndtr(np.linalg.norm(EFFECTS[FIRST]) / np.sqrt(2))
    assert run.truth_of_saved_model(0, 2, METRICS["roc_auc"]) == pytest.approx(best, abs=0.4)


@pytest.mark.parametrize(
    ("name", "metric"),
    [("Groups", "sensitivity"), ("Time order, drift", "roc_auc"), ("A number, groups", "mae")],
)
@pytest.mark.slow
def test_intervals_cover_and_only_unequal_labels_are_often_called_worse(name, metric):
    found = quick_rates(name, metric)
    assert min(found["covers"], found["covers_on_test_file"]) >= 88
    assert found["called_worse"] <= 12 < found["power"]


@pytest.mark.slow
def test_the_same_bounds_catch_groups_that_are_ignored():
    assert quick_rates(*CONTROLS, "accuracy")["covers"] < 88


def test_the_committed_rates():
    found = measured()
    assert set(found["design"]) == set(SCENARIOS)
    found = found[~found["design"].isin(CONTROLS)]
    # The docs name the one scenario that is held against new sites, which its folds do not promise.
    coverage = found.set_index("design")[["covers", "headline_covers", "covers_on_test_file"]]
    assert coverage.drop("16 sites as folds").min(axis=None) >= 90
    assert 94 <= found["covers"].median() <= 96.5
    assert found["covers"].between(*AIM).mean() >= 0.75
    assert found["called_worse"].max() <= 7.5
    assert found["best_left_out"].max() <= 5
    power = found[found["design"] == ORDINARY].set_index("metric")["power"]
    assert power["accuracy"] >= 49
    assert power["roc_auc"] >= 83
    assert pd.read_csv(decision_rates.FILE)[list(COVERAGE)].min(axis=None) >= 90
    assert pd.read_csv(regression_error_rates.INTERVAL_FILE)["mean"].min() >= 89


def test_the_committed_errors():
    found = measured().query("metric == 'accuracy'")
    # On columns of pure noise some bias remains, as the docs say.
    with_signal = found[~found["design"].str.startswith("Noise") & ~found["design"].isin(CONTROLS)]
    errors = with_signal[["error", "headline_error"]].abs()
    assert errors.median().max() < 0.3
    assert errors.max(axis=None) < 2
    assert with_signal[["error_at_best_point", "error_of_best_label"]].max().min() > 2


def test_the_committed_rates_of_studies():
    found = pd.read_csv(error_rates.STUDY_FILE)
    assert found["called_different"].max() <= 7
    assert found["power"].min() >= 70
    assert found["called_different_at_best_point"].max() > 90
