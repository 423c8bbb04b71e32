"""The top of a run's report: which model is best and how surely, the warnings, and one table."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import counted
from dsnn_bench.report import wording
from dsnn_bench.report.data_description import left_out_sentences, weighting_sentences
from dsnn_bench.report.learning_curve import more_rows_answer
from dsnn_bench.report.score_notes import TIME_ORDER_NOTE, counted_folds, rare_class_notes
from dsnn_bench.report.score_tables import PUBLISHED, Column, score_column
from dsnn_bench.report.standings import Standings, in_words, standings_of
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.columns import TEST, corrected_columns, estimate_column, interval_columns
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.metrics import Metric


def conclusion(results: Results) -> str:
    """Answer the run's question in a few sentences."""
    metric, best = results.metric, _best_row(results)
    if best is None:
        honestly = " without leakage" if results.summary["leaky"].any() else ""
        return f"No model gave its {metric.noun}{honestly}, so there is nothing to conclude."
    standings = standings_of(results)[best["imputation"]]
    sentences = [_score_sentence(results, best, standings)]
    sentences += _baseline_sentences(results, best)
    if standings.rows["rank"].count() > 1:
        sentences.append(_rivals_sentence(standings))
    value, low, high = best.reindex(interval_columns(metric.name, TEST))
    if not math.isnan(value):
        score = wording.in_a_sentence(metric, value, low, high)
        sentences.append(f"On the test file, {best['model']} gets {score}.")
    return " ".join(filter(None, [*sentences, more_rows_answer(results)]))


def _best_row(results: Results) -> pd.Series | None:
    """Return the summary's row with the best estimate under any imputation, if one has a rank."""
    metric, summary = results.metric, results.summary
    firsts = summary[(summary["rank"] == 1).fillna(False)].drop_duplicates("imputation")
    if firsts.empty:
        return None
    return firsts.loc[(metric.sign * firsts[estimate_column(metric.name)]).idxmax()]


def _score_sentence(results: Results, best: pd.Series, standings: Standings) -> str:
    metric, subject = results.metric, best["model"]
    if wording.compares_imputations(results):
        subject += f" with {wording.imputation_phrase(best['imputation'])}"
    verb = "shares" if (standings.rows["rank"] == 1).sum() > 1 else "has"
    extreme = "highest" if metric.higher_is_better else "lowest"
    of_choosing = results.assessment.best_of_labels
    estimate, low, high = _estimate(results, best, metric)
    score = wording.in_a_sentence(metric, estimate, low, high)
    opening = f"{subject} {verb} the {extreme} {metric.noun}, {score}"
    if of_choosing:
        opening += " after allowing for the luck of coming first"

    name, baseline = results.baseline(metric.name)
    rival, its_score = results.task.baseline_phrase(name), wording.rounded(metric, baseline)
    if any(metric.sign * (end - baseline) <= 0 for end in (low, high)):
        return f"{opening}, but it may be no better than {rival}, which gets {its_score}."
    return f"{opening}, while {rival} gets {its_score}."


def _estimate(results: Results, best: pd.Series, metric: Metric) -> Floats:
    """Return the best model's estimate and interval, allowing for its luck where that is known."""
    of_choosing = results.assessment.best_of_labels if metric == results.metric else None
    return np.array(of_choosing or best[corrected_columns(metric.name)], dtype=float)


def _baseline_sentences(results: Results, best: pd.Series) -> Iterator[str]:
    """Name the metrics in which the best model's interval does not clear the baseline."""
    is_better = {}
    for metric in results.metrics:
        _, *ends = _estimate(results, best, metric)
        _, baseline = results.baseline(metric.name)
        # A baseline that always gives one answer has a perfect sensitivity or specificity.
        is_unbeatable = metric.higher_is_better and baseline == metric.limits[1]
        if not (metric.of_calibration or is_unbeatable or np.isnan([*ends, baseline]).any()):
            is_better[metric] = all(metric.sign * (end - baseline) > 0 for end in ends)
    others = [one.noun for one in is_better if not is_better[one] and one != results.metric]
    opening = f"As far as these data show, {best['model']} is no better than the baseline"
    if is_better and not any(is_better.values()):
        yield f"{opening} on any reported metric."
    elif others:
        nouns = wording.joined(others, "or")
        yield f"{best['model']} may be no better than the baseline in {nouns}."


def _rivals_sentence(standings: Standings) -> str:
    model, beaten, ranks = standings.best, standings.beaten, standings.rows["rank"]
    if not standings.were_tested:
        return "These folds allow no test of the differences between the models."
    if not beaten:
        return f"{model} is not significantly better than any other model, so its lead may be luck."
    if len(beaten) < ranks.count() - 1:
        return f"{model} is significantly better than {wording.joined(beaten)} only."
    others = "every other model" if ranks.notna().all() else "every other ranked model"
    return f"{model} is significantly better than {others}."


def subtitle(results: Results) -> str:
    """Say briefly what was compared, and on what."""
    cv, column = results.spec.cv, results.spec.dataset.target.column
    models = counted(results.summary["model"].nunique(), "model")
    rows = counted(results.record.data.rows, "row")
    opening = f"This run predicts the column “{column}” with {models}"
    if cv.order:
        design = (
            f"{opening}. Its {rows} were sorted by “{cv.order}” and cut into {cv.folds + 1} "
            "blocks. Each block but the first was predicted from the earlier ones."
        )
    else:
        design = f"{opening}, cross-validated on {rows} in {wording.folds_phrase(cv)}."
    return " ".join([design, *weighting_sentences(results)])


def opening_warnings(results: Results) -> list[str]:
    """List what a reader must know before trusting the answer, with the gravest first."""
    warnings = list(wording.leak_note(results.summary))
    if failures := results.record.failures:
        warnings.append(
            f"{counted(len(failures), 'fit')} failed, and a model with a failed fit has no score. "
            "The section Failures gives the causes. Mend them, and run the spec again."
        )
    warnings += [f"{finding}." for finding in results.findings]
    warnings += left_out_sentences(results)
    best = _best_row(results)
    if best is not None:
        used = counted_folds(results, best["imputation"], best["model"], results.metric)
        total = len(results.assessment.fold_sizes)
        if 0 < used < total:
            warnings.append(
                f"The best model's score rests on only {used} of the {total} folds, as the others "
                f"cannot give {results.metric.noun}. Use fewer folds, so that each has more rows."
            )
    warnings += wording.few_groups_note(results.record.data)
    if results.record.test_data:
        warnings += wording.few_groups_note(results.record.test_data, "test file")
    return [*warnings, *rare_class_notes(results)]


def ranking_table(results: Results) -> TextTable:
    """Rank the models by the primary metric, in few enough columns for a phone."""
    columns, lines = list(_ranking_columns(results)), []
    for imputation, rows in results.by_imputation():
        suffix = f", {imputation}" if wording.compares_imputations(results) else ""
        for row in rows.sort_values("rank", kind="stable").to_dict("records"):
            label = wording.marked(row["model"], row["leaky"]) + suffix
            cells = [column.cell(row) for column in columns]
            lines.append(Line([label, *cells], (0, 1) if row["rank"] == 1 else ()))
    name, _ = results.baseline(results.metric.name)
    scores = results.assessment.baselines[name]
    lines.append(Line([name, *(column.baseline_cell(scores) for column in columns)]))
    first = "Model, imputation" if wording.compares_imputations(results) else "Model"
    headers = [first, *(column.header for column in columns)]
    return TextTable("The models, best first", headers, 1, lines, list(_notes(results)))


def _ranking_columns(results: Results) -> Iterator[Column]:
    metric = results.metric
    yield score_column(wording.axis_label(metric), metric, corrected_columns(metric.name))
    yield Column(
        "Against the best",
        in_words,
        lambda scores: "baseline",
    )
    if results.assessment.test:
        yield score_column("On the test file", metric, interval_columns(metric.name, TEST), TEST)
    if wording.shows_published(results):
        if wording.is_optimistic(results):
            yield Column("At best point", lambda row: wording.score(metric, row[metric.name]))
        yield PUBLISHED


def _notes(results: Results) -> Iterator[str]:
    better = "Higher" if results.metric.higher_is_better else "Lower"
    yield (
        f"Quote the first score, which is the corrected estimate. {better} is better, and a 95% "
        f"interval is in brackets. {wording.STANDINGS_NOTE}"
    )
    if results.assessment.best_of_labels:
        yield (
            "If you report only the best model, quote the answer above instead. It scores each "
            "fold by the model that the other folds rank first, so it can differ from this table."
        )
    if results.spec.cv.order:
        yield TIME_ORDER_NOTE
    if wording.compares_imputations(results):
        yield "The models are ranked and tested within each imputation."
    if wording.shows_published(results) and wording.is_optimistic(results):
        yield (
            "Compare a published score with the mean at the model's best grid point, which is "
            "optimistic in the same way."
        )
