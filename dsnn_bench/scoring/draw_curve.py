"""The estimate that a search would have had with fewer draws."""

from typing import NamedTuple

import numpy as np

from dsnn_bench.scoring.scorer import Points, Scorer, predictions_at

_MOST_COUNTS = 50


class DrawCurve(NamedTuple):
    """The scores of a random search, had it stopped after each of several numbers of draws."""

    draws: list[int]
    corrected: list[float]
    """The corrected estimate of the primary metric, if only that many draws are chosen from."""
    at_best: list[float]
    """The plain mean of the best of those draws. It is optimistic, and never gets worse."""


def draw_curve(scorer: Scorer, points: Points) -> DrawCurve:
    """Score a search as if it had stopped after its first draw, its second, and so on.

    A long search is sampled on a logarithmic scale, as later draws change less and less.
    """
    counts = list(range(1, len(points) + 1))
    if len(points) > _MOST_COUNTS:
        counts = np.unique(np.geomspace(1, len(points), _MOST_COUNTS).round()).astype(int).tolist()
    curve = DrawCurve(counts, [], [])
    for count in counts:
        selection = scorer.select(points[:count])
        folds = predictions_at(points, selection.for_estimate)
        curve.corrected.append(scorer.mean(folds, scorer.primary))
        curve.at_best.append(scorer.mean(points[selection.best].outer, scorer.primary))
    return curve
