"""Compute each metric within each level of a column, such as sex or site."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Bools, Floats, ratio
from dsnn_bench.results.columns import TEST, interval_columns
from dsnn_bench.scoring.intervals import Measurement, Training, interval, with_interval
from dsnn_bench.scoring.jackknife import Jackknife, Part
from dsnn_bench.scoring.out_of_fold import ScoredRows
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.selection import folds_by_repeat
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions, pooled

LEAST_ROWS = 20
"""A level with fewer rows than this gets no scores."""
LEAST_EVENTS = 5
"""A level needs this many positive rows, and as many others, to get any score."""

Row = dict[str, Any]


def subgroup_rows(
    scorer: Scorer, folds: Sequence[Predictions], overall: Measurement, test: Predictions | None
) -> Iterator[Row]:
    """Yield one label's rows of `subgroups.csv`.

    `folds` are the predictions of its estimate, and `overall` measures them on all the rows.
    """
    rows, test_rows = scorer.run.rows, scorer.run.test_rows
    for column, levels in rows.subgroups.items():
        # The test file's levels begin with the training file's, and may go on with new ones.
        for level in (test_rows.subgroups[column] if test_rows else levels).categories:
            record = {"column": column, "level": level}
            record |= _across_folds(scorer, folds, overall, levels == level)
            if test_rows:
                is_member = test_rows.subgroups[column] == level
                record |= _on_test_file(scorer, test, test_rows, is_member)
            if record["rows"] or record.get(f"{TEST}rows"):
                yield record


def _across_folds(
    scorer: Scorer, folds: Sequence[Predictions], overall: Measurement, is_member: Bools
) -> Row:
    """Return a level's sizes and its cross-validated scores, with their intervals.

    One fold holds too few rows of a level to score, so each repeat's folds are pooled.
    """
    run = scorer.run
    tests = [split.test for split in run.splits]
    members = np.intersect1d(np.concatenate(tests), np.flatnonzero(is_member))
    record = _sizes(run.rows.outcomes.take(members), run.task.positive)
    if record["too_small"]:
        return record

    repeats = []
    for repeat in folds_by_repeat(run.repeats):
        predictions = pooled([folds[fold].take(is_member[tests[fold]]) for fold in repeat])
        rows = np.concatenate([tests[fold] for fold in repeat])
        repeats.append((rows[is_member[rows]], predictions))

    jackknife = Jackknife(run.rows.outcomes, [members], scorer.seed)
    for metric in map(run.task.metric, scorer.names):
        parts = [Part(rows, partial(_score, scorer, metric, own)) for rows, own in repeats]
        value = float(np.mean([part.score(np.ones((1, len(part.rows)))) for part in parts]))
        influence = jackknife.influence(parts)
        training = Training(scorer.added_variance(overall, metric))
        estimate = interval(value, influence, metric, predictions, training)
        record |= zip(interval_columns(metric.name), estimate, strict=True)
    return record


def _score(scorer: Scorer, metric: Metric, predictions: Predictions, weights: Floats) -> Floats:
    """Return the score of a level's rows in one repeat, for each line of `weights`."""
    if metric.needs == "labels" and metric.needs_complete_fold and scorer.pooling_misleads:
        by_fold = [
            metric.weighted(predictions.take(rows), weights[:, rows])
            for rows in predictions.rows_by_fold()
        ]
        return ratio(np.nansum(by_fold, axis=0), np.isfinite(by_fold).sum(axis=0))
    if metric.relative_to_fold:  # A fold's few rows of this level would bias it.
        predictions = replace(predictions, fold=None)
    return metric.weighted(predictions, weights)


def _on_test_file(
    scorer: Scorer, test: Predictions | None, rows: ScoredRows, is_member: Bools
) -> Row:
    """Return a level's sizes and scores on the test file, with their intervals."""
    record = _sizes(rows.outcomes.take(is_member), scorer.run.task.positive)
    if test and not record["too_small"]:
        predictions = test.take(is_member)
        for metric in map(scorer.run.task.metric, scorer.names):
            estimate = with_interval(predictions, metric, scorer.seed)
            record |= zip(interval_columns(metric.name), estimate, strict=True)
    return {TEST + name: value for name, value in record.items()}


def _sizes(outcomes: Outcomes, positive: int | None) -> Row:
    """Count a level's rows and positive rows, and say whether those that count are too few."""
    counted = outcomes.counted_y
    too_small = len(counted) < LEAST_ROWS
    if positive is None:
        return {"rows": len(outcomes), "events": None, "too_small": too_small}
    events = int((outcomes.y == positive).sum())
    too_small |= min(events, len(counted) - events) < LEAST_EVENTS
    return {"rows": len(outcomes), "events": events, "too_small": too_small}
