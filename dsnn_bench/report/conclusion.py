"""The answer at the top of a run's report: which model is best, how good it is, and how surely."""

import math

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.scoring.stored.columns import corrected_columns, estimate_column, held_out_columns
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import Metric


def conclusion(results: Results) -> str:
    """Answer the run's question in at most three sentences."""
    best = best_row(results)
    if best is None:
        honestly = " without leakage" if results.summary["leaky"].any() else ""
        return (
            f"No model gave its {results.metric.noun}{honestly}, so there is nothing to conclude."
        )
    sentences = [
        _score_sentence(results, best),
        _rivals_sentence(results, best),
        _test_file_sentence(results, best),
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def best_row(results: Results) -> pd.Series | None:
    """Return the summary's row with the best estimate under any imputation, if one has a rank."""
    metric, summary = results.metric, results.summary
    firsts = summary[(summary["rank"] == 1).fillna(False)]
    if firsts.empty:
        return None
    return firsts.loc[(metric.sign * firsts[estimate_column(metric.name)]).idxmax()]


def _score_sentence(results: Results, best: pd.Series) -> str:
    metric, summary = results.metric, results.summary
    subject = best["model"]
    if wording.compares_imputations(results):
        subject += f" with {wording.imputation_phrase(best['imputation'])}"
    ranks = summary.loc[summary["imputation"] == best["imputation"], "rank"]
    verb = "shares" if (ranks == 1).sum() > 1 else "has"
    estimate, low, high = best[corrected_columns(metric.name)]
    score = _with_interval(metric, estimate, low, high)
    opening = f"{subject} {verb} the {wording.extreme(metric)} {metric.noun}, {score}"

    name, baseline = results.baseline(metric.name)
    rival, its_score = wording.baseline_phrase(name), wording.rounded(metric, baseline)
    if any(metric.sign * (end - baseline) <= 0 for end in (low, high)):
        return f"{opening}, but it may be no better than {rival}, which gets {its_score}."
    return f"{opening}, while {rival} gets {its_score}."


def _rivals_sentence(results: Results, best: pd.Series) -> str:
    summary, pairs = results.summary, results.pairs(best["imputation"])
    ranks = summary.loc[summary["imputation"] == best["imputation"], "rank"]
    rival_count = ranks.count() - 1
    if rival_count == 0:
        return ""
    if wording.pairs_with(best["model"], pairs)["p"].isna().all():
        return "These folds allow no test of the differences between the models."
    model = best["model"]
    beaten = wording.beaten_by(model, pairs)
    if not beaten:
        return f"{model} is not significantly better than any other model, so its lead may be luck."
    if len(beaten) < rival_count:
        return f"{model} is significantly better than {wording.joined(beaten)} only."
    others = "every other model" if ranks.notna().all() else "every other ranked model"
    return f"{model} is significantly better than {others}."


def _test_file_sentence(results: Results, best: pd.Series) -> str:
    metric = results.metric
    if math.isnan(best.get(f"test_{metric.name}", math.nan)):
        return ""
    score = _with_interval(metric, *best[held_out_columns(metric.name)])
    return f"On the test file, {best['model']} gets {score}."


def _with_interval(metric: Metric, value: float, low: float, high: float) -> str:
    """Write a score for a sentence. An interval is left out if its two ends look the same."""
    score, start, end = (wording.rounded(metric, number) for number in (value, low, high))
    return score if start == end else f"{score} (95% interval {start} to {end})"
