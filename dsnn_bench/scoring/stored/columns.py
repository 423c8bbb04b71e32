"""The columns of a run's stored tables."""

from collections.abc import Sequence

import pandas as pd

from dsnn_bench.tasks.metrics import Metric

SUMMARY_COLUMNS = [
    *("experiment", "imputation", "model", "parameters", "accuracy", "std"),
    *("corrected", "corrected_low", "corrected_high", "reported", "verdict", "status", "leaky"),
]
FOLD_COLUMNS = ["imputation", "model", "parameters", "repeat", "fold", "accuracy"]
IMPORTANCE_COLUMNS = ["imputation", "model", "column", "importance", "std"]
TEXT_COLUMNS = ["experiment", "imputation", "model", "parameters", "verdict", "status", "column"]
FOLD_SCORES_KEYS = {"accuracy": "fold_accuracies", "rmse": "fold_rmses"}
ARTIFACTS_KEY = "exhibits"
"""In `details.json`, as programs that read it expect."""


def corrected_columns(metric: str) -> list[str]:
    return [f"{metric}_{part}" for part in ("corrected", "low", "high")]


def held_out_columns(metric: str) -> list[str]:
    return [f"test_{metric}{part}" for part in ("", "_low", "_high")]


def summary_columns(metrics: Sequence[str], *, has_test: bool) -> list[str]:
    corrected = [column for metric in metrics for column in corrected_columns(metric)]
    tested = [column for metric in metrics for column in held_out_columns(metric) if has_test]
    return list(dict.fromkeys([*SUMMARY_COLUMNS, *metrics, "rank", *corrected, *tested]))


def add_ranks(summary: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Within each imputation, among the rows that have the metric and did not leak."""
    scores = (metric.sign * summary[metric.name]).mask(summary["leaky"])
    ranks = scores.groupby(summary["imputation"]).rank(method="min", ascending=False)
    return summary.assign(rank=ranks.astype("Int64"))
