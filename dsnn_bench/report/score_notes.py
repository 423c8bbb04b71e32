"""The notes under a run's tables: what the figures are, and why one is absent or unusual."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.data_description import rows_that_count, weighting_sentences
from dsnn_bench.report.standings import Standings
from dsnn_bench.report.wording import joined
from dsnn_bench.results.columns import estimate_column
from dsnn_bench.results.label_scores import REPRODUCED_WITHIN
from dsnn_bench.results.records import TargetRecord
from dsnn_bench.results.run_results import Results
from dsnn_bench.scoring.intervals import LEVEL
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.formulas import USUAL_THRESHOLD, net_benefit_of_treating_all
from dsnn_bench.tasks.metrics import Metric

RARE_SHARE = 0.2
"""A class with a smaller share of the rows seldom gets a probability of 0.5."""
TIME_ORDER_NOTE = (
    "The early blocks were predicted from few rows. A model that is trained on all rows may "
    "score differently, so confirm it on a later test file if you can."
)
_FAR_POINTS = 5
"""An estimate gets a note if it is more percentage points than this from the best point's mean."""


def method_notes(results: Results, standings: Standings) -> Iterator[str]:
    """Say what the main table's figures are."""
    cv, primary, rows = results.spec.cv, results.metric, standings.rows
    folds = wording.folds_phrase(cv)
    if uncounted := list(uncounted_fold_notes(results, rows)):
        folds = f"the folds that can give each metric, out of {folds}"
    yield f"Each score is the mean of {folds}{_units(results.metrics)}."
    yield from weighting_sentences(results)
    yield from uncounted
    if calibration := [metric.noun for metric in results.metrics if metric.of_calibration]:
        yield (
            f"A single fold has too few rows for {joined(calibration)}, so each repeat's folds are "
            "pooled."
        )
    if wording.is_optimistic(results):
        yield (
            "Quote the corrected scores, and not a score “at best point”. The best of "
            "several grid points (combinations of settings) looks better than it is, so its mean "
            "is optimistic. To correct for that, each fold is scored at the point that did best "
            "on the other folds."
        )
        for model in filter(results.varied, rows["model"]):
            if 0 < counted_folds(results, standings.imputation, model, primary) <= cv.repeats:
                yield (
                    f"{model} is scored at its first grid point, as no other fold can give "
                    f"{primary.noun} to choose one by."
                )
    elif results.has_grid:
        yield (
            "Each fold's settings were chosen by nested cross-validation. The table shows those "
            "that were chosen most often."
        )
    yield from metric_notes(results)
    yield from wording.few_groups_note(results.record.data)
    if cv.order:
        yield TIME_ORDER_NOTE
    if not primary.higher_is_better:
        yield f"Lower {primary.noun} is better."
    if standings.beaten:
        yield (
            f"† Significantly worse than {standings.best} (p below {LEVEL}). A model with no † "
            "may be as good."
        )
    if rows["reported"].notna().any():
        yield (
            f"The verdict is “reproduced” if our mean is within {REPRODUCED_WITHIN:g} points of "
            "the published one."
        )
    if results.record.earlier_tests:
        yield _earlier_release_note(results)


def _earlier_release_note(results: Results) -> str:
    remedy = "run the spec again"
    if results.archive is not None:
        remedy = f"use “report --metric {results.metric.name}”, or {remedy}"
    flaws = "Its intervals and tests are that release's, and find fewer differences."
    if results.record.earlier_intervals:
        flaws = (
            "Where its fold scores allow it, the corrected figures here were computed anew, and "
            "its intervals were moved with them. The tests do not allow for the luck of choosing "
            "grid points, and the curves and summary.csv may be that release's."
        )
    return f"An earlier release stored this run. {flaws} To bring them up to date, {remedy}."


def _units(metrics: list[Metric]) -> str:
    plain = [metric.noun for metric in metrics if metric.unit != "%"]
    if len(plain) == len(metrics):
        return ""
    return ", in percent" + (f" except {joined(plain)}" if plain else "")


def metric_notes(results: Results) -> Iterator[str]:
    """Say what the metrics refer to, such as the positive class or the target's unit."""
    nouns = [metric.noun for metric in results.metrics if metric.of_positive]
    positive = results.assessment.positive
    if not results.task.classes:
        yield from _regression_notes(results)
    elif len(results.task.classes) > 2:
        if nouns:
            how = f"{positive} is set against the rest"
            if positive is None:
                how = "each class is set against the rest, and they are averaged with equal weights"
            yield f"For {joined(nouns)}, {how}."
        yield from (metric.multiclass_note for metric in results.metrics if metric.multiclass_note)
    elif nouns or results.threshold:
        yield f"The positive class is {positive}."


def _regression_notes(results: Results) -> Iterator[str]:
    if nouns := [metric.noun for metric in results.metrics if metric.in_target_units]:
        verb = "are" if len(nouns) > 1 else "is"
        yield f"{joined(nouns)} {verb} in the units of {results.spec.dataset.target.column}."
    for metric in results.metrics:
        if metric.relative_to_fold and not results.assessment.pooled:
            yield (
                f"{metric.title} compares a model with each test fold's own mean, so it is low "
                "where the target varies little within a fold."
            )


def notes_on_test_file(results: Results, target: TargetRecord) -> Iterator[str]:
    yield from rows_that_count(target)
    if absent := [name for name, rows in target.classes.items() if not rows]:
        yield (
            f"The test file has no row of class {joined(absent, 'or')}. A metric that needs one is "
            "blank, or omits it."
        )
    for metric in results.metrics:
        if metric.relative_to_fold and target.target.get("sd") == 0:
            yield f"The test file's target is constant, so it has no {metric.noun}."


def incomplete_fold_notes(results: Results) -> Iterator[str]:
    """Say how the scores deal with folds that lack a class, or whose target is constant."""
    assessment = results.assessment
    for name, count in assessment.untrained_classes.items():
        yield (
            f"In {count} of the {len(assessment.fold_sizes)} folds, class {name} is among the test "
            "rows but not among the training rows, so no model can predict it there."
        )
    if assessment.untrained_classes:
        yield from (m.untrained_class_note for m in results.metrics if m.untrained_class_note)
    affected = [m for m in results.metrics if m.needs == "scores" or m.needs_complete_fold]
    names = assessment.pooled_metrics
    if pooled := [m.noun for m in results.metrics if m.name in names and not m.of_calibration]:
        flaw = "lack a class" if results.task.classes else "have one value of the target only"
        flaw = flaw if assessment.pooled else "have only a few of the heavily weighted rows"
        yield f"Some folds {flaw}, so for {joined(pooled)} each repeat's folds are pooled."
    others = [m.noun for m in affected if m.noun not in pooled]
    if assessment.pooled and results.task.classes and others:
        yield f"For {joined(others)}, a class counts only in the folds that have it and another."


def uncounted_fold_notes(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    """Say how many folds count, for each metric that some of the folds cannot give."""
    total = len(results.assessment.fold_sizes)
    for metric in results.metrics:
        models_by_count = defaultdict(list)
        for imputation, model in zip(rows["imputation"], rows["model"], strict=True):
            if count := counted_folds(results, imputation, model, metric):
                models_by_count[count].append(model)
        for count, models in models_by_count.items():
            if count < total:
                whose = f" for {joined(dict.fromkeys(models))}" if len(models_by_count) > 1 else ""
                yield f"Only {count} of the {total} folds can give {metric.noun}{whose}."


def counted_folds(results: Results, imputation: str, model: str, metric: Metric) -> int:
    return int(np.isfinite(results.fold_scores(imputation, model, metric.name)).sum())


def blank_notes(results: Results, finished: pd.DataFrame) -> Iterator[str]:
    """Say why a figure is absent from the rows of the models that finished."""
    failed_fits = results.folds[results.task.default_metric].isna().sum()
    for metric in results.metrics:
        blank = finished[finished[estimate_column(metric.name)].isna()]
        if results.record.earlier_intervals:  # Its own note explains a mean that has no estimate.
            blank = blank[blank[metric.name].isna()]
        lacking = blank["model"].tolist()
        if metric.of_answers and results.folds[metric.name].isna().sum() > failed_fits:
            yield (
                f"A fold has no {metric.noun} if the model never predicts the class that it is "
                "about, so such folds are left out of the mean."
            )
        if lacking and metric.of_calibration:
            yield (
                f"There is no {metric.noun} for {joined(lacking)}. It needs probabilities, and a "
                "slope needs some that vary and do not part the classes perfectly."
            )
        elif lacking and results.assessment.baseline[metric.name] is None:
            yield f"No fold can give {metric.noun}; use fewer folds."
        elif lacking:
            unranked = ", and so no rank" if metric == results.metric else ""
            yield (
                f"{joined(lacking)} gave no {metric.needs}, so there is no {metric.noun}{unranked}."
            )


def mixture_notes(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    """Warn of estimates that mix unlike grid points.

    Grid points that the primary metric can hardly tell apart may differ much in another metric.
    """
    percentages = [metric for metric in results.metrics[1:] if metric.unit == "%"]
    for row in rows.to_dict("records"):
        gaps = {m.noun: abs(row[estimate_column(m.name)] - row[m.name]) for m in percentages}
        if far := [noun for noun, gap in gaps.items() if gap > _FAR_POINTS]:
            yield (
                f"{row['model']}: the folds choose grid points that differ in {joined(far)}, so "
                "its figures are a mixture. To see the figures of one grid point, run a spec with "
                "that point alone."
            )


def positive_share(target: TargetRecord) -> float:
    assert target.positive is not None
    return target.shares[target.positive]


def decision_notes(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    """Say how to read the threshold, net benefit and calibration in the main table."""
    if results.threshold:
        yield from _threshold_notes(results, results.threshold, rows)
    yield from rare_class_notes(results)
    yield from net_benefit_notes(results, results.assessment)
    yield from (metric.note for metric in results.metrics if metric.note)
    certain = [
        entry.model
        for entry in map(results.label, rows["imputation"], rows["model"])
        if entry.certain_mistakes or (entry.test and entry.test.certain_mistakes)
    ]
    if certain:
        yield (
            f"{wording.joined(certain)} gave some rows' true class a probability of 0. Such rows "
            "pull the calibration slope towards 0, so look at the calibration figure too."
        )


def _threshold_notes(results: Results, rule: Threshold, rows: pd.DataFrame) -> Iterator[str]:
    positive = results.assessment.positive
    assert positive is not None
    if rule.is_chosen:
        yield (
            f"A row is predicted as “{positive}” if its probability reaches a threshold that "
            f"aims at a {rule.kind} of {rule.value:g}%. Each fold's threshold was chosen without "
            "that fold. The one shown was chosen on all folds, for the model that is trained on "
            "all rows."
        )
    else:
        yield f"A row is predicted as “{positive}” if its probability is at least {rule.value:g}."
    if results.record.threshold_was_changed:
        written = f"{{{rule.kind}: {rule.value:g}}}" if rule.is_chosen else f"{rule.value:g}"
        yield (
            f"A saved model follows the spec, so write “threshold: {written}” there before you "
            "save one."
        )
    counts, folds = results.assessment.classes, results.spec.cv.folds
    yield from rule.doubts(results.metric.name, counts[positive], sum(counts.values()), folds)
    if extreme := rows.loc[(rows["threshold"] <= 0) | (rows["threshold"] > 1), "model"].tolist():
        yield (
            f"To reach the goal, {wording.joined(extreme)} must give every row the same class, as "
            "too many rows share one probability. Lower the goal, or use another model."
        )


def rare_class_notes(results: Results) -> Iterator[str]:
    """Suggest a threshold, if one of two classes is rare and the spec sets none."""
    shares = results.assessment.shares
    if results.threshold is not None or len(shares) != 2:
        return
    rarer = min(shares, key=shares.__getitem__)
    if (share := shares[rarer]) < RARE_SHARE:
        yield (
            f"Class “{rarer}” is rare ({share:.1%} of the rows), so the usual threshold of 0.5 may "
            "be the wrong one. Set a threshold in the spec, or try one with “report --threshold”."
        )


def net_benefit_notes(results: Results, target: TargetRecord) -> list[str]:
    """Say what to compare net benefit with. `target` is the dataset's, or the test file's."""
    if not wording.has_net_benefit(results):
        return []
    if results.threshold and results.threshold.is_chosen:
        return [
            "Each model's net benefit is at its own threshold, so these figures cannot be "
            "compared. Compare the models in the decision curve."
        ]
    threshold = results.threshold.value if results.threshold else USUAL_THRESHOLD
    (treating_all,) = net_benefit_of_treating_all(positive_share(target), np.array([threshold]))
    return [
        f"At a threshold of {threshold:g}, treating all rows has a net benefit of "
        f"{treating_all:z.4f}, and treating none has 0. A useful model beats both."
    ]
