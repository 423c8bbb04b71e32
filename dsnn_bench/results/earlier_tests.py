"""The verdicts of a folder of format 4 or earlier, whose tests ran only when it was reported.

Such a folder may lack its predictions, which today's test needs. So it keeps the test that it was
published with: Nadeau and Bengio's (2003) on the fold scores, with Holm's adjustment of all pairs.
"""

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.results import columns
from dsnn_bench.scoring.across_datasets import holm
from dsnn_bench.tasks.catalogue import stored_task

Json = dict[str, Any]

_ROUNDING = 1e-7
"""Scores are stored with eight decimals, so equal differences may differ by this much."""


def with_earlier_tests(summary: pd.DataFrame, run: Json, details: Json) -> pd.DataFrame:
    """Add the columns that set each label against the best. A difference gets no interval."""
    summary = summary.assign(**dict.fromkeys(columns.AGAINST_BEST, math.nan))
    name = run["spec"]["metrics"][0]
    labels = {(entry["imputation"], entry["model"]): entry for entry in details["models"]}
    for imputation, rows in summary.dropna(subset="rank").groupby("imputation"):
        best, estimates = rows["rank"].idxmin(), rows[columns.estimate_column(name)]
        summary.loc[rows.index, "difference"] = estimates - estimates[best]
        summary.loc[best, "p_vs_best"] = 1.0
        if name in details["pooled_metrics"]:
            continue
        entries = {row: labels[imputation, model] for row, model in rows["model"].items()}
        pairs = list(combinations(entries, 2))
        p_values = [_p_value(entries[one], entries[other], run, details) for one, other in pairs]
        for pair, p in zip(pairs, holm(np.array(p_values)), strict=True):
            if best in pair:
                (rival,) = set(pair) - {best}
                summary.loc[rival, "p_vs_best"] = p
    return columns.add_may_be_best(summary)


def _p_value(first: Json, second: Json, run: Json, details: Json) -> float:
    name, sizes = run["spec"]["metrics"][0], details["fold_sizes"]
    unit = 10.0 ** stored_task(details).metric(name).magnitude
    scores = np.array([entry["corrected_folds"][name] for entry in (first, second)], dtype=float)
    differences = known(scores[0] - scores[1]) / unit
    count = len(differences) * _counted_repeats(run, details) / run["spec"]["cv"]["repeats"]
    if count < 2:
        return math.nan
    if np.ptp(differences) < _ROUNDING:
        return 1.0 if abs(differences[0]) < _ROUNDING else math.nan
    test_share = sum(size["test"] for size in sizes) / sum(size["train"] for size in sizes)
    selection_sd = math.hypot(first["selection_sd"], second["selection_sd"]) / unit
    error = corrected_standard_error(differences, count, test_share, selection_sd)
    return float(2 * special.stdtr(count - 1, -abs(differences.mean()) / error))


def corrected_standard_error(
    differences: Floats, count: float, test_share: float, selection_sd: float
) -> float:
    """Return the standard error of the mean of some folds, which count as `count` folds.

    `test_share` is the ratio of test rows to training rows, and `selection_sd` is the luck of
    choosing grid points. Both allow for folds that are not independent, so the larger counts.
    """
    variance = differences.var(ddof=1)
    return math.sqrt(variance / count + max(test_share * variance, selection_sd**2))


def _counted_repeats(run: Json, details: Json) -> float:
    """Return how many repeats counted as further folds, given that they test the same rows."""
    spec, groups = run["spec"], run["data"].get("groups")
    counted = spec["cv"]["repeats"] if spec["metrics"][0] == "accuracy" else 1
    is_greedy = any(settings.get("weights") == "greedy" for settings in spec["models"].values())
    if is_greedy or any(entry["axes"] for entry in details["models"]):
        counted = min(counted, 2)
    return min(counted, groups / spec["cv"]["folds"]) if groups else counted
