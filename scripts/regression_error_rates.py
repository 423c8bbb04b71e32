"""`error_rates` for a numeric target, and the coverage of prediction intervals with few rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import joblib
import numpy as np
import pandas as pd

from dsnn_bench import WeightedSNNRegressor
from dsnn_bench.core.arrays import Floats
from dsnn_bench.report.score_notes import HEAVY_TAILS
from scripts.error_rates import FIRST_COLUMNS, OTHER_COLUMNS, SEEDS, WEAKER_COLUMNS, leading
from scripts.simulation import numbers
from scripts.simulation.trial import UNIT, Contenders, Scenario, rates, run_trials
from scripts.stored import ROOT

FILE = ROOT / "results/regression_error_rates.csv"
INTERVAL_FILE = ROOT / "results/small_sample_coverage.csv"
INTERVAL_SEEDS, TRAINING_ROWS, _NEW_ROWS = range(1000, 1060), (20, 50), 500


def lines(is_skewed: bool, rng: np.random.Generator) -> Contenders:
    grids = leading(FIRST_COLUMNS), leading(OTHER_COLUMNS), [WEAKER_COLUMNS]
    fit = partial(numbers.Line.fit, is_skewed)
    return Contenders(*([partial(fit, columns) for columns in grid] for grid in grids))


def _scenario(visits: int, is_skewed: bool = False, **cv: Any) -> Scenario:
    draw, contenders = partial(numbers.patients, is_skewed, visits), partial(lines, is_skewed)
    return Scenario(draw, cv, contenders, numbers.METRIC_NAMES, {"task": "regression"})


SCENARIOS = {
    "Independent rows": _scenario(1),
    "Groups, with cv.group": _scenario(5, group=UNIT),
    "cv.order": _scenario(1, order=UNIT),
    "Independent rows, lognormal noise": _scenario(1, is_skewed=True),
    "Control: groups, without cv.group": _scenario(5),
}

TARGETS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "Linear": lambda X, noise: 2 * X[:, 0] + X[:, 1] + noise,
    "Skewed": lambda X, noise: np.exp(0.7 * X[:, 0] + 0.5 * X[:, 1] + 0.6 * noise),
    "Pure noise": lambda X, noise: noise,
}
"""From four normal columns and normal noise."""


def interval_coverage(target: str, rows: int, seed: int) -> float:
    """The percentage of new rows that fall in the weighted SNN's 90% prediction intervals."""
    rng = np.random.default_rng([seed, rows])
    X = rng.normal(size=(rows + _NEW_ROWS, 4))
    y = TARGETS[target](X, rng.normal(size=len(X)))
    model = WeightedSNNRegressor(random_state=seed).fit(X[:rows], y[:rows])
    low, high = model.predict_interval(X[rows:]).T
    return 100 * ((low <= y[rows:]) & (y[rows:] <= high)).mean()


def main() -> None:
    by_design = {}
    for name, scenario in SCENARIOS.items():
        trials = run_trials(scenario, SEEDS, jobs=-1)
        by_design[name] = rates(trials.assign(has_note=trials["error_kurtosis"] > HEAVY_TAILS))
    pd.concat(by_design, names=["design"]).to_csv(FILE, lineterminator="\n")

    cases = pd.MultiIndex.from_product(
        [TARGETS, TRAINING_ROWS, INTERVAL_SEEDS], names=["target", "rows", "seed"]
    )
    coverage = joblib.Parallel(-1)(joblib.delayed(interval_coverage)(*case) for case in cases)
    by_case = pd.Series(coverage, cases).groupby(["target", "rows"], sort=False)
    by_case.agg(["mean", "sem"]).round(1).to_csv(INTERVAL_FILE, lineterminator="\n")


if __name__ == "__main__":
    main()
