"""The docs' tables of how well thresholds and their intervals hold."""

import pandas as pd

from dsnn_bench.report.tables import Line, TextTable, markdown_grid
from scripts.decision_rates import FILE

COVERAGE = {
    "calibration_slope_covers": "Slope",
    "test_slope_covers": "Slope on a test file",
    "calibration_intercept_covers": "Intercept",
    "observed_expected_covers": "Observed/expected",
    "sensitivity_covers": "Sensitivity",
    "specificity_covers": "Specificity",
    "subgroup_auc_covers": "A subgroup's ROC AUC",
}


def threshold_goals() -> str:
    lines = []
    for row in pd.read_csv(FILE).to_dict("records"):
        for goal in ("sensitivity", "specificity"):
            mean = f"{row[goal]:.1f} ± {row[f'{goal}_standard_error']:.1f}"
            spread = f"{row[f'{goal}_5th']:.1f} to {row[f'{goal}_95th']:.1f}"
            figures = [str(row["datasets"]), mean, f"{row[f'{goal}_median']:.1f}", spread]
            lines.append(Line([row["case"], goal.title(), *figures]))
    headers = ["Model", "Goal", "Datasets", "Mean ± standard error", "Median", "Middle 90%"]
    return markdown_grid(TextTable("", headers, 2, lines))


def decision_coverage() -> str:
    lines = [
        Line([row["case"], *(f"{row[name]:.1f}" for name in COVERAGE)])
        for row in pd.read_csv(FILE).to_dict("records")
    ]
    return markdown_grid(TextTable("", ["Model", *COVERAGE.values()], 1, lines))


TABLES = [threshold_goals, decision_coverage]
