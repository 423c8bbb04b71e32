"""The sentences at the top of a run's report."""

import math

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.scoring.stored.columns import corrected_columns, held_out_columns
from dsnn_bench.scoring.stored.results import Results


def conclusion(results: Results) -> str:
    metric, ranked = results.metric, results.summary.dropna(subset="rank")
    if ranked.empty:
        honestly = " without leakage" * bool(results.summary["leaky"].any())
        return f"No model gave its {metric.noun}{honestly}, so there is nothing to conclude."
    row = ranked.loc[(metric.sign * ranked[metric.name]).idxmax()]
    firsts = ranked[(ranked["imputation"] == row["imputation"]) & (ranked["rank"] == 1)]
    subject = row["model"]
    if results.summary["imputation"].nunique() > 1:
        subject += f" with {wording.imputation_phrase(row['imputation'])}"
    verb, extreme = "shares" if len(firsts) > 1 else "has", wording.extreme(metric)
    corrected, *ends = row[corrected_columns(metric.name)]
    name, baseline = results.baseline(metric.name)
    aside = f"{wording.baseline_phrase(name)} gets {wording.rounded(metric, baseline)}"
    if not math.isnan(corrected):
        aside = f"{wording.rounded(metric, corrected)} corrected; {aside}"
    score, rivals = wording.rounded(metric, row[metric.name]), _against_rivals(results, row)
    sentences = [f"{subject} {verb} the {extreme} {metric.noun}, {score} ({aside}){rivals}."]
    if f"{metric.name}_corrected" in results.details["baseline"]:
        _, baseline = results.baseline(f"{metric.name}_corrected")
    if any(metric.sign * (end - baseline) <= 0 for end in ends):
        sentences.append("Its interval does not rule out that it is no better than that baseline.")
    if not math.isnan(row.get(f"test_{metric.name}", math.nan)):
        value, low, high = (wording.rounded(metric, v) for v in row[held_out_columns(metric.name)])
        interval = f" (95% interval {low} to {high})" * (low != high)
        sentences.append(f"On the test file it gets {value}{interval}.")
        sentences += wording.few_groups_note(results.run["test_data"])
    return " ".join(sentences)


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
