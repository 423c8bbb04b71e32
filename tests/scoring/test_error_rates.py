"""A quick version of `make error_rates`, with bounds that allow for so few datasets."""

import numpy as np
import pandas as pd
import pytest

from dsnn_bench.tasks.metrics import METRICS
from scripts.error_rates import FILE, Discriminant, Sample, error_rates
from scripts.regression_error_rates import numbers


def test_the_closed_forms_are_the_scores_on_many_rows():
    rng = np.random.default_rng(0)
    X, y, _ = map(np.concatenate, zip(*(Sample.draw(5, rng) for _ in range(500)), strict=True))
    model = Discriminant.fit(X[:400], y[:400], slice(0, 5))
    for name, truth in model.true_scores().items():
        assert METRICS[name].of(model.predict(X, y)) == pytest.approx(truth, abs=0.7)


@pytest.mark.parametrize("design", ["Independent rows", "Groups, with cv.group"])
def test_intervals_cover_and_equal_models_are_seldom_called_different(design):
    rates = error_rates([design], range(25)).mean()
    assert rates["covers"] >= 90
    assert rates["covers_on_test_file"] >= 85
    assert rates["called_different"] <= 10


def test_so_it_is_for_a_numeric_target():
    rates = error_rates(["Groups, with cv.group"], range(25), numbers(is_skewed=False)).mean()
    assert rates["covers"] >= 90
    assert rates["covers_on_test_file"] >= 85
    assert rates["called_different"] <= 10


def test_the_same_bounds_catch_groups_that_are_ignored():
    rates = error_rates(["Control: groups, without cv.group"], range(25)).mean()
    assert rates["covers_on_test_file"] < 85
    assert rates["called_different"] > 10


def test_the_committed_rates():
    rates = pd.read_csv(FILE).query("not design.str.startswith('Control')")
    assert rates[["covers", "covers_on_test_file"]].min(axis=None) >= 92
    assert rates["called_different"].max() <= 6
