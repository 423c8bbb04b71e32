"""The sentences at the top of a run's report."""

import math

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.score_notes import counted_folds
from dsnn_bench.scoring.stored.columns import corrected_columns, estimate_column, held_out_columns
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import Metric


def conclusion(results: Results) -> str:
    metric, ranked = results.metric, results.summary.dropna(subset="rank")
    if ranked.empty:
        honestly = " without leakage" * bool(results.summary["leaky"].any())
        return f"No model gave its {metric.noun}{honestly}, so there is nothing to conclude."
    firsts = ranked[ranked["rank"] == 1]
    row = firsts.loc[(metric.sign * firsts[estimate_column(metric.name)]).idxmax()]
    subject = row["model"]
    if results.summary["imputation"].nunique() > 1:
        subject += f" with {wording.imputation_phrase(row['imputation'])}"
    verb = "shares" if (firsts["imputation"] == row["imputation"]).sum() > 1 else "has"
    estimate, *ends = row[corrected_columns(metric.name)]
    name, baseline = results.baseline(metric.name)
    aside = f"{wording.baseline_phrase(name)} gets {wording.rounded(metric, baseline)}"
    if interval := _interval(metric, *ends):
        aside = f"{interval}; {aside}"
    score, rivals = wording.rounded(metric, estimate), _against_rivals(results, row)
    sentences = [
        f"{subject} {verb} the {wording.extreme(metric)} {metric.noun}, {score} ({aside}){rivals}."
    ]
    counted = counted_folds(results, row["imputation"], row["model"], metric)
    if 0 < counted < (total := len(results.details["fold_sizes"])):
        sentences.append(f"That figure rests on only {counted} of the {total} folds.")
    if any(metric.sign * (end - baseline) <= 0 for end in ends):
        sentences.append("Its interval does not rule out that it is no better than that baseline.")
    if not math.isnan(row.get(f"test_{metric.name}", math.nan)):
        value, *ends = row[held_out_columns(metric.name)]
        score = wording.rounded(metric, value)
        if interval := _interval(metric, *ends):
            score += f" ({interval})"
        sentences.append(f"On the test file it gets {score}.")
        sentences += wording.few_groups_note(results.run["test_data"])
    return " ".join(sentences)


def _interval(metric: Metric, low: float, high: float) -> str:
    """Empty if there is none, or if its ends look the same."""
    start, end = wording.rounded(metric, low), wording.rounded(metric, high)
    return "" if start == end else f"95% interval {start} to {end}"


def _against_rivals(results: Results, row: pd.Series) -> str:
    summary, pairs = results.summary, results.pairs(row["imputation"])
    ranks = summary.loc[summary["imputation"] == row["imputation"], "rank"]
    if not (rivals := ranks.count() - 1):
        return ""
    if wording.pairs_with(row["model"], pairs)["p"].isna().all():
        return "; these folds allow no test of the differences"
    if not (beaten := wording.beaten_by(row["model"], pairs)):
        return ", but it is not significantly better than any other model"
    if len(beaten) < rivals:
        return f", and it is significantly better than {wording.joined(beaten)} only"
    others = "every other model" if ranks.notna().all() else "every other ranked model"
    return f", and it is significantly better than {others}"
