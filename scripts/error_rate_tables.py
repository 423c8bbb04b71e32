"""The measured error rates of our estimate, intervals and tests."""

import pandas as pd

from scripts import error_rates as classes
from scripts import regression_error_rates as numbers
from scripts.stored import grid

_COVERAGE = {
    "covers": "Interval covers",
    "covers_saved_model": "Covers the saved model",
    "covers_on_test_file": "Test file's interval covers",
}
_TESTS = {
    "called_different": "Equal models called different",
    "called_different_at_best_point": "Control: at the best points",
    "power": "Unequal models called different",
}


def estimate_errors() -> str:
    headers = {
        "error": "Mean error",
        "error_for_saved_model": "For the saved model",
        "error_at_best_point": "Control: at the best point",
    }
    return _by_design(pd.read_csv(classes.FILE), headers, "+z.1f")


def interval_rates() -> str:
    return _by_design(pd.read_csv(classes.FILE), _COVERAGE | {"width": "Mean width"})


def t_test_rates() -> str:
    rates = pd.read_csv(classes.FILE)
    return _by_design(rates.assign(gap=rates["gap"].abs()), _TESTS | {"gap": "Their mean gap"})


def study_error_rates() -> str:
    rows = [
        [row["design"], str(row["models"]), *(row[column] for column in _TESTS)]
        for row in pd.read_csv(classes.STUDY_FILE).to_dict("records")
    ]
    return grid(["Datasets as in", "Models", *_TESTS.values()], rows)


def regression_error_rates() -> str:
    rates = pd.read_csv(numbers.FILE)
    headers = {name: _COVERAGE[name] for name in ("covers", "covers_on_test_file")}
    headers |= {name: _TESTS[name] for name in ("called_different", "power")}
    return _by_design(rates, headers | {"has_note": "Note on heavy tails"})


def small_sample_coverage() -> str:
    cases = pd.read_csv(numbers.INTERVAL_FILE)
    rows = [
        [target, *(f"{case['mean']:.1f} ± {case['sem']:.1f}" for _, case in own.iterrows())]
        for target, own in cases.groupby("target", sort=False)
    ]
    return grid(["Target", *(f"{count} training rows" for count in numbers.TRAINING_ROWS)], rows)


def _by_design(rates: pd.DataFrame, headers: dict[str, str], style: str = ".1f") -> str:
    """A cell has a figure for each of the design's metrics."""
    rows = [
        [design, *(" / ".join(format(rate, style) for rate in own[name]) for name in headers)]
        for design, own in rates.groupby("design", sort=False)
    ]
    return grid(["Scenario", *headers.values()], rows)


TABLES = [
    *(estimate_errors, interval_rates, t_test_rates, study_error_rates),
    *(regression_error_rates, small_sample_coverage),
]
