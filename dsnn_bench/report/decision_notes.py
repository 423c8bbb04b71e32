"""What a report says of the threshold, of net benefit and of calibration."""

import numpy as np
import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.results.records import TargetRecord
from dsnn_bench.results.run_results import Results
from dsnn_bench.tasks.formulas import USUAL_THRESHOLD, net_benefit_of_treating_all

RARE_SHARE = 0.2
"""A class with a smaller share of the rows seldom gets a probability of 0.5."""


def shared_threshold(results: Results) -> float | None:
    """Return the threshold that all the models use, or None if each has its own."""
    if (rule := results.threshold) is None:
        return USUAL_THRESHOLD
    return None if rule.is_chosen else rule.value


def positive_share(target: TargetRecord) -> float:
    assert target.positive is not None
    return target.classes[target.positive] / sum(target.classes.values())


def notes_across_folds(results: Results, rows: pd.DataFrame) -> list[str]:
    notes = [
        *_threshold_notes(results, rows),
        *net_benefit_notes(results, results.assessment),
        *(metric.note for metric in results.metrics if metric.note),
    ]
    entries = [results.label(row.imputation, row.model) for row in rows.itertuples()]
    certain = [
        entry.model
        for entry in entries
        if entry.certain_mistakes or (entry.test and entry.test.certain_mistakes)
    ]
    if certain:
        notes.append(
            f"{wording.joined(certain)} gave some rows' true class a probability of 0. Such rows "
            "pull the calibration slope towards 0, so look at the calibration figure too."
        )
    return notes


def _threshold_notes(results: Results, rows: pd.DataFrame) -> list[str]:
    if (rule := results.threshold) is None:
        return rare_class_notes(results)
    positive = results.assessment.positive
    assert positive is not None
    if rule.is_chosen:
        notes = [
            f"A row is predicted as “{positive}” if its probability reaches a threshold that "
            f"aims at a {rule.kind} of {rule.value:g}%. Each fold's threshold was chosen without "
            "that fold. The one shown was chosen on all folds, for the model that is trained on "
            "all rows."
        ]
    else:
        notes = [
            f"A row is predicted as “{positive}” if its probability is at least {rule.value:g}."
        ]
    if results.record.threshold_was_changed:
        written = f"{{{rule.kind}: {rule.value:g}}}" if rule.is_chosen else f"{rule.value:g}"
        notes.append(
            "`fit` reads the spec, so write this threshold there before you save a model: "
            f"`threshold: {written}`."
        )
    counts, folds = results.assessment.classes, results.spec.cv.folds
    notes += rule.doubts(results.metric.name, counts[positive], sum(counts.values()), folds)
    extreme = rows.loc[(rows["threshold"] <= 0) | (rows["threshold"] > 1), "model"].tolist()
    if extreme:
        notes.append(
            f"To reach the goal, {wording.joined(extreme)} must give every row the same class, as "
            "too many rows share one probability. Lower the goal, or use another model."
        )
    return notes


def rare_class_notes(results: Results) -> list[str]:
    """Suggest a threshold, if one of two classes is rare and the spec sets none."""
    if results.threshold is not None or len(results.task.classes) != 2:
        return []
    counts = results.assessment.classes
    rarer = min(counts, key=counts.__getitem__)
    if (share := counts[rarer] / sum(counts.values())) >= RARE_SHARE:
        return []
    return [
        f"Class {rarer} is rare ({share:.1%} of the rows), so the usual threshold of 0.5 may be "
        "the wrong one. Set `threshold` in the spec, or try one with `report --threshold`."
    ]


def _has_net_benefit(results: Results) -> bool:
    return any(metric.weighs_by_threshold for metric in results.metrics)


def net_benefit_notes(results: Results, target: TargetRecord) -> list[str]:
    """Say what to compare net benefit with. `target` is the dataset's, or the test file's."""
    if not _has_net_benefit(results):
        return []
    if (threshold := shared_threshold(results)) is None:
        return [
            "Each model's net benefit is at its own threshold, so these figures cannot be "
            "compared. Compare the models in the decision curve."
        ]
    (treating_all,) = net_benefit_of_treating_all(positive_share(target), np.array([threshold]))
    return [
        f"At a threshold of {threshold:g}, treating all rows has a net benefit of "
        f"{treating_all:z.4f}, and treating none has 0. A useful model beats both."
    ]


def decision_sentences(results: Results) -> list[str]:
    """Describe the threshold, net benefit and calibration for the methods paragraph."""
    sentences, rule = [], results.threshold
    if rule and not rule.is_chosen:
        sentences.append(f"A row was called positive from a probability of {rule.value:g}.")
    elif rule:
        rows = wording.in_any_order(results, "the other folds")
        if results.has_grid and not wording.is_optimistic(results):
            rows = f"the inner folds of its training set or, for a model with none, on {rows}"
        sentences += [
            f"Each fold's probability threshold was chosen for a {rule.kind} of {rule.value:g}% "
            f"on {rows}.",
            "The final model's threshold was chosen likewise, on all out-of-fold predictions.",
        ]
    if results.record.threshold_was_changed:
        sentences.append("This threshold was set after the results were known.")
    if _has_net_benefit(results):
        where = "at that threshold" if rule else f"at a threshold of {USUAL_THRESHOLD}"
        sentences.append(f"Net benefit (Vickers and Elkin, 2006) was taken {where}.")
    if rule or _has_net_benefit(results):
        sentences.append("Decision curves compared the models with treating all and treating none.")
    return sentences + [metric.method for metric in results.metrics if metric.method]
