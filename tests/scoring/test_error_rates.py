"""A quick version of `make error_rates`, with bounds that allow for so few datasets."""

import numpy as np
import pandas as pd
import pytest

from dsnn_bench.tasks.metrics import METRICS
from scripts import error_rates, regression_error_rates
from scripts.simulation import classes
from scripts.simulation.trial import rates, run_trials


def quick_rates(scenario, metric, datasets=25):
    return rates(run_trials(scenario._replace(metrics=[metric]), range(datasets))).loc[metric]


@pytest.mark.parametrize(
    "fit", [classes.Discriminant.fit, lambda c, X, y: classes.Tree.fit(c, 0, X, y)]
)
def test_the_true_scores_are_the_scores_on_many_rows(fit):
    rng = np.random.default_rng(0)
    samples = [classes.patients(1, 0.3, rng) for _ in range(150)]
    X, y, *_ = map(np.concatenate, zip(*samples, strict=True))
    model = fit(slice(0, 5), X[:400], y[:400])
    for name, truth in model.true_scores(0.3).items():
        assert METRICS[name].of(model.predict(X, y)) == pytest.approx(truth, abs=1)


@pytest.mark.parametrize(
    ("scenario", "metric"),
    [
        (error_rates.SCENARIOS["Groups, with cv.group"], "sensitivity"),
        (error_rates.SCENARIOS["Drift, with cv.order"], "balanced_accuracy"),
        (regression_error_rates.SCENARIOS["Groups, with cv.group"], "mae"),
    ],
)
@pytest.mark.slow
def test_intervals_cover_and_only_unequal_models_are_often_called_different(scenario, metric):
    measured = quick_rates(scenario, metric)
    assert measured["covers"] >= 90
    assert measured["covers_on_test_file"] >= 80
    assert measured["called_different"] <= 12 < measured["power"]


@pytest.mark.slow
def test_the_same_bounds_catch_groups_that_are_ignored():
    # Its coverage is about 73%, which 25 datasets could not tell from the bound.
    control = error_rates.SCENARIOS["Control: groups, without cv.group"]
    measured = quick_rates(control, "accuracy", datasets=100)
    assert measured["covers_on_test_file"] < 80


def test_the_committed_rates():
    measured = pd.read_csv(error_rates.FILE).query("not design.str.startswith('Control')")
    assert set(measured["design"]) == {n for n in error_rates.SCENARIOS if "Control" not in n}
    assert measured[["covers", "covers_on_test_file"]].min(axis=None) >= 92
    assert measured["called_different"].max() <= 6
    assert (measured["power"] > 2 * measured["called_different"]).all()
    # On columns of pure noise some bias remains, as the docs say.
    with_signal = measured[~measured["design"].str.startswith("Noise")]
    assert with_signal["error"].abs().max() < 0.5
    assert with_signal["covers"].min() >= 93
    assert with_signal["error_at_best_point"].max() > 3


def test_the_committed_rates_of_studies():
    measured = pd.read_csv(error_rates.STUDY_FILE)
    assert measured["called_different"].max() <= 6
    assert measured["power"].min() >= 70
    assert measured["called_different_at_best_point"].max() > 90


def test_the_committed_rates_for_numbers():
    measured = pd.read_csv(regression_error_rates.FILE).query(
        "not design.str.startswith('Control')"
    )
    assert ((measured["covers"] >= 93) | (measured["has_note"] >= 95)).all()
    assert pd.read_csv(regression_error_rates.INTERVAL_FILE)["mean"].min() >= 89
