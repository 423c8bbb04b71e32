"""The measured error rates of our intervals and tests."""

from pathlib import Path

import pandas as pd

from scripts.error_rates import FILE
from scripts.regression_error_rates import FILE as REGRESSION_FILE
from scripts.stored import grid


def error_rates() -> str:
    return _table(FILE)


def regression_error_rates() -> str:
    return _table(REGRESSION_FILE)


def _table(file: Path) -> str:
    rows = [
        [design, *(" / ".join(f"{rate:.1f}" for rate in own[column]) for column in own.columns[2:])]
        for design, own in pd.read_csv(file).groupby("design", sort=False)
    ]
    headers = ["Corrected interval covers", "Test file's interval covers", "Called different"]
    return grid(["Design", *headers], rows)


TABLES = [error_rates, regression_error_rates]
