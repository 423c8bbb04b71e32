"""`error_rates` for a numeric target, and the coverage of prediction intervals with few rows."""

from collections.abc import Callable

import joblib
import numpy as np
import pandas as pd

from dsnn_bench import WeightedSNNRegressor
from dsnn_bench.core.arrays import Floats
from scripts.error_rates import store, trials_of
from scripts.simulation.scenarios import SCENARIOS
from scripts.simulation.sources import Numbers
from scripts.simulation.trial import rates
from scripts.stored import ROOT

FILE = ROOT / "results/regression_error_rates.csv"
INTERVAL_FILE = ROOT / "results/small_sample_coverage.csv"
INTERVAL_SEEDS, TRAINING_ROWS, _NEW_ROWS = range(1000, 1060), (20, 50), 500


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
    for name, scenario in SCENARIOS.items():
        if isinstance(scenario.source, Numbers):
            store(FILE, name, rates(trials_of(name)))

    cases = pd.MultiIndex.from_product(
        [TARGETS, TRAINING_ROWS, INTERVAL_SEEDS], names=["target", "rows", "seed"]
    )
    coverage = joblib.Parallel(-1)(joblib.delayed(interval_coverage)(*case) for case in cases)
    by_case = pd.Series(coverage, cases).groupby(["target", "rows"], sort=False)
    by_case.agg(["mean", "sem"]).round(1).to_csv(INTERVAL_FILE, lineterminator="\n")


if __name__ == "__main__":
    main()
