"""The measured error rates of our estimate, intervals and tests."""

import pandas as pd

from dsnn_bench.tasks.metrics import METRICS
from scripts import decision_rates, decision_tables
from scripts import error_rates as classes
from scripts import regression_error_rates as numbers
from scripts.simulation.scenarios import CONTROLS, HELD_BACK
from scripts.stored import grid

AIM = (93, 97.5)
"""The coverage that counts as near 95%."""
_COVERAGE = {
    "covers": "A label's estimate",
    "headline_covers": "The best label's",
    "difference_covers": "A difference",
    "covers_on_test_file": "On a test file",
}
_TESTS = {
    "called_worse": "An equal label called worse",
    "best_left_out": "The best left out",
    "power": "A worse label found",
}
_OF_STUDIES = {
    "called_different": "Equal models called different",
    "called_different_at_best_point": "Control: at the best points",
    "power": "Unequal models called different",
}


def measured() -> pd.DataFrame:
    """A row for each scenario and metric, of classes and of numbers."""
    return pd.concat(map(pd.read_csv, (classes.FILE, numbers.FILE)), ignore_index=True)


def coverage_summary() -> str:
    rates = measured()
    rates = rates[~rates["design"].isin(CONTROLS)]
    is_held_back = rates["design"].isin(HELD_BACK)
    decisions = pd.read_csv(decision_rates.FILE)[list(decision_tables.COVERAGE)]
    kinds = {
        "A label's estimate, in development": rates.loc[~is_held_back, "covers"],
        "A label's estimate, held back": rates.loc[is_held_back, "covers"],
        "The best label's estimate": rates["headline_covers"],
        "A difference from the best": rates["difference_covers"].dropna(),
        "A score on a test file": rates["covers_on_test_file"],
        "Thresholds, calibration and subgroups": pd.Series(decisions.to_numpy().ravel()),
    }
    rows = [
        [kind, str(len(own)), own.min(), own.median(), own.max(), str(own.between(*AIM).sum())]
        for kind, own in kinds.items()
    ]
    headers = [
        "Interval of",
        "Cases",
        "Least",
        "Median",
        "Most",
        "Cases from {} to {}".format(*AIM),
    ]
    return grid(headers, rows)


def interval_rates() -> str:
    return _by_design(measured(), _COVERAGE)


def rates_of_the_test() -> str:
    return _by_design(measured(), _TESTS)


def estimate_errors() -> str:
    headers = {
        "error": "A label's estimate",
        "error_at_best_point": "Control: at its best point",
        "headline_error": "The best label's",
        "error_of_best_label": "Control: its own estimate",
    }
    rates = measured().query("metric == 'accuracy'")
    rows = [
        [_named(row["design"]), *(f"{row[name]:+z.1f}" for name in headers)]
        for row in rates.to_dict("records")
    ]
    return grid(["Scenario", *headers.values()], rows)


def study_error_rates() -> str:
    rows = [
        [row["design"], str(row["models"]), *(row[column] for column in _OF_STUDIES)]
        for row in pd.read_csv(classes.STUDY_FILE).to_dict("records")
    ]
    return grid(["Datasets as in", "Models", *_OF_STUDIES.values()], rows)


def small_sample_coverage() -> str:
    cases = pd.read_csv(numbers.INTERVAL_FILE)
    rows = [
        [target, *(f"{case['mean']:.1f} ± {case['sem']:.1f}" for _, case in own.iterrows())]
        for target, own in cases.groupby("target", sort=False)
    ]
    return grid(["Target", *(f"{count} training rows" for count in numbers.TRAINING_ROWS)], rows)


def _by_design(rates: pd.DataFrame, headers: dict[str, str]) -> str:
    """A cell has a figure for each of the scenario's metrics."""
    rows = []
    for design, own in rates.groupby("design", sort=False):
        nouns = " / ".join(METRICS[name].noun for name in own["metric"])
        cells = [" / ".join(f"{rate:.1f}" for rate in own[name].dropna()) for name in headers]
        rows.append([_named(design), nouns, *cells])
    return grid(["Scenario", "Metrics", *headers.values()], rows, 2)


def _named(design: str) -> str:
    if design in CONTROLS:
        return f"Control: {design.lower()}"
    return f"{design} (held back)" if design in HELD_BACK else design


TABLES = [
    *(coverage_summary, interval_rates, rates_of_the_test, estimate_errors),
    *(study_error_rates, small_sample_coverage),
]
