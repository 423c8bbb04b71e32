"""The columns of a run's stored tables."""

import math
from collections.abc import Sequence

import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.tasks.metrics import Metric

DECIMALS = 8
TIE_DECIMALS = 6
"""Two labels share a rank if their estimates agree to this many decimals."""
DEFAULT_CORRECTED_COLUMNS = ["corrected", "corrected_low", "corrected_high"]
"""They repeat the estimate of the task's default metric."""
SUMMARY_COLUMNS = [
    *("experiment", "imputation", "model", "parameters", "accuracy", "std"),
    *DEFAULT_CORRECTED_COLUMNS,
    *("reported", "verdict", "status", "leaky"),
]
FOLD_COLUMNS = ["imputation", "model", "parameters", "repeat", "fold", "accuracy"]
IMPORTANCE_COLUMNS = ["imputation", "model", "column", "importance", "std"]
SUBGROUP_COLUMNS = ["imputation", "model", "column", "level"]
COEFFICIENT_COLUMNS = ["imputation", "model", "term", "coefficient", "low", "high"]
TEXT_COLUMNS = [
    *("experiment", "imputation", "model", "parameters", "verdict", "status"),
    *("column", "level", "term", "class"),
]
TEST = "test_"
"""The start of the name of a column that is about the test file."""
FOLD_SCORES_KEYS = {"accuracy": "fold_accuracies", "rmse": "fold_rmses"}
ARTIFACTS_KEY = "exhibits"
"""In `details.json`, as programs that read it expect."""


def estimate_column(metric: str) -> str:
    return f"{metric}_corrected"


def corrected_columns(metric: str) -> list[str]:
    return [estimate_column(metric), f"{metric}_low", f"{metric}_high"]


def held_out_columns(metric: str) -> list[str]:
    return [f"{TEST}{metric}{part}" for part in ("", "_low", "_high")]


def subgroup_figure_columns(metric: str, prefix: str = "") -> list[str]:
    return [f"{prefix}{metric}{part}" for part in ("", "_low", "_high")]


def subgroup_columns(metrics: Sequence[str], *, has_test: bool) -> list[str]:
    headers = list(SUBGROUP_COLUMNS)
    for prefix in ["", TEST] if has_test else [""]:
        headers += [f"{prefix}rows", f"{prefix}events"]
        headers += [name for metric in metrics for name in subgroup_figure_columns(metric, prefix)]
        headers.append(f"{prefix}too_small")
    return headers


def with_whole_events(subgroups: pd.DataFrame) -> pd.DataFrame:
    """The events are counts, which are blank where no class is the positive one."""
    counts = subgroups.columns.intersection(["events", f"{TEST}events"])
    return subgroups.astype(dict.fromkeys(counts, "Int64"))


def summary_columns(metrics: Sequence[str], *, has_test: bool) -> list[str]:
    corrected = [column for metric in metrics for column in corrected_columns(metric)]
    tested = [column for metric in metrics for column in held_out_columns(metric) if has_test]
    return list(dict.fromkeys([*SUMMARY_COLUMNS, *metrics, "rank", *corrected, *tested]))


def add_ranks(summary: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """By the estimate, within each imputation, among the rows that have one and did not leak."""
    estimates = metric.rounded(summary[estimate_column(metric.name)], TIE_DECIMALS)
    scores = (metric.sign * estimates).mask(summary["leaky"])
    ranks = scores.groupby(summary["imputation"]).rank(method="min", ascending=False)
    return summary.assign(rank=ranks.astype("Int64"))


def scores_by_point(folds: pd.DataFrame, imputation: str, model: str, metric: str) -> Floats:
    """One label's part of `folds.csv`, as grid points x folds."""
    own = folds[(folds["imputation"] == imputation) & (folds["model"] == model)]
    count = len(folds.drop_duplicates(["repeat", "fold"]))
    return own[metric].to_numpy(dtype=float).reshape(-1, count)


def as_json(scores: Floats, metric: Metric) -> list[float | None]:
    """JSON has no NaN, so a fold that cannot give the metric gets None."""
    rounded = metric.rounded(scores, DECIMALS).tolist()
    return [None if math.isnan(score) else score for score in rounded]
