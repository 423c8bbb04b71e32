"""The columns of a run's stored tables."""

import math
from collections.abc import Sequence

import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.scoring.intervals import LEVEL
from dsnn_bench.scoring.selection import RANK_DECIMALS
from dsnn_bench.tasks.metrics import METRICS, Metric

DECIMALS = 8
SUMMARY_COLUMNS = ["experiment", "imputation", "model", "parameters", "std"]
SUMMARY_COLUMNS += ["reported", "verdict", "status", "leaky"]
DRAWS = "draws"
DIFFERENCE = ["difference", "difference_low", "difference_high"]
AGAINST_BEST = ["p_vs_best", "may_be_best", *DIFFERENCE]
FOLD_COLUMNS = ["imputation", "model", "parameters", "repeat", "fold"]
IMPORTANCE_COLUMNS = ["imputation", "model", "column", "importance", "std"]
EFFECT_COLUMNS = ["imputation", "model", "column", "value", "effect", "low", "high"]
LEARNING_CURVE_COLUMNS = ["imputation", "model", "rows"]
DATA_COLUMNS = ["column", "level", "statistic", "all"]
SUBGROUP_COLUMNS = ["imputation", "model", "column", "level"]
COEFFICIENT_COLUMNS = ["imputation", "model", "term", "coefficient", "low", "high"]
TEXT_COLUMNS = [
    *("experiment", "imputation", "model", "parameters", "verdict", "status"),
    *("column", "level", "term", "class", "value", "statistic"),
]
TEST = "test_"
"""The prefix of the columns that describe the test file."""


def is_free_for_a_metric(name: str) -> bool:
    """Return whether a user's metric of this name would get columns that nothing else has."""
    taken = {*SUMMARY_COLUMNS, *AGAINST_BEST, *FOLD_COLUMNS, *TEXT_COLUMNS, *METRICS}
    taken |= {DRAWS, "rank", "threshold", "rows", "events", "too_small"}
    has_affix = name.startswith(TEST) or name.endswith(("_low", "_high", "_corrected"))
    return name not in taken and not has_affix


def estimate_column(metric: str) -> str:
    return f"{metric}_corrected"


def corrected_columns(metric: str) -> list[str]:
    """Return the columns of a metric's corrected estimate and the two ends of its interval."""
    return [estimate_column(metric), f"{metric}_low", f"{metric}_high"]


def interval_columns(metric: str, prefix: str = "") -> list[str]:
    """Return the columns of a metric's score and the two ends of its interval."""
    return [f"{prefix}{metric}{suffix}" for suffix in ("", "_low", "_high")]


def summary_columns(metrics: Sequence[str], *, has_test: bool) -> list[str]:
    """Return the columns of `summary.csv`. The first of `metrics` is the task's default one."""
    default, *others = metrics
    headers = [*SUMMARY_COLUMNS, *others, "rank"]
    headers.insert(headers.index("std"), default)
    headers += [column for metric in metrics for column in corrected_columns(metric)]
    if has_test:
        headers += [column for metric in metrics for column in interval_columns(metric, TEST)]
    return headers


def subgroup_columns(metrics: Sequence[str], *, has_test: bool) -> list[str]:
    headers = list(SUBGROUP_COLUMNS)
    for prefix in ["", TEST] if has_test else [""]:
        headers += [f"{prefix}rows", f"{prefix}events"]
        headers += [name for metric in metrics for name in interval_columns(metric, prefix)]
        headers.append(f"{prefix}too_small")
    return headers


def with_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Give the counts that may be blank a type that keeps them whole numbers."""
    counts = table.columns.intersection(["rank", DRAWS, "events", f"{TEST}events"])
    return table.astype(dict.fromkeys(counts, "Int64"))


def with_numbers(data: pd.DataFrame) -> pd.DataFrame:
    """Read the numbers of `data.csv` again, which are text in a column that also holds dates."""
    figures = data.iloc[:, DATA_COLUMNS.index("all") :].select_dtypes(exclude="number")
    numbers = figures.apply(pd.to_numeric, errors="coerce")
    return data.assign(**figures.astype(object).mask(numbers.notna(), numbers))


def add_ranks(summary: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Add a `rank` column, by the corrected estimate within each imputation.

    A row that has no estimate, or that leaked, gets no rank.
    """
    estimates = metric.rounded(summary[estimate_column(metric.name)], RANK_DECIMALS)
    scores = (metric.sign * estimates).mask(summary["leaky"])
    ranks = scores.groupby(summary["imputation"]).rank(method="min", ascending=False)
    return summary.assign(rank=ranks.astype("Int64"))


def add_may_be_best(summary: pd.DataFrame) -> pd.DataFrame:
    """Mark the ranked rows that no test has found worse than the best."""
    return summary.assign(may_be_best=summary["rank"].notna() & ~(summary["p_vs_best"] < LEVEL))


def scores_by_point(folds: pd.DataFrame, imputation: str, model: str, metric: str) -> Floats:
    """Return one label's scores from `folds.csv`, as grid points x folds."""
    rows = folds[(folds["imputation"] == imputation) & (folds["model"] == model)]
    count = len(folds.drop_duplicates(["repeat", "fold"]))
    return rows[metric].to_numpy(dtype=float).reshape(-1, count)


def as_json(scores: Floats, metric: Metric) -> list[float | None]:
    """Round scores for JSON. That has no NaN, so a score that is undefined becomes None."""
    rounded = metric.rounded(scores, DECIMALS).tolist()
    return [None if math.isnan(score) else score for score in rounded]
