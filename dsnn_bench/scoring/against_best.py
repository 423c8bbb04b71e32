"""Which labels of a run are worse than its best one?

Each label is compared with the best on the same rows. The best was picked for looking best, so a
gap is judged against the largest gap that luck would open between equally good labels. As in the
model confidence set (Hansen, Lunde and Nason, 2011), labels are dropped from the clearest loser
on, and each is judged among those that are left.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from dsnn_bench.core.arrays import Floats, ratio
from dsnn_bench.core.seeds import generator
from dsnn_bench.scoring.intervals import LEVEL, Measurement, instability
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.selection import RANK_DECIMALS

_MOST_INSTABILITY = 1 / 2
"""A difference is less stable than a score, because what the two labels agree on cancels out."""
_SIMULATIONS = 50_000
"""With so many, a p near 0.05 is right to about 0.001."""
_ROUNDING = 1e-12
"""Two labels vary alike if they differ by less than this share of a standard error."""


class Comparison(NamedTuple):
    """A label's standing against the best. The fields are columns of `summary.csv`."""

    p_vs_best: float
    difference: float
    """The label's estimate minus that of the best."""
    difference_low: float
    difference_high: float


def compare_with_best(scorer: Scorer, labels: Sequence[Measurement], best: int) -> list[Comparison]:
    """Compare each label with the one at index `best`, by the primary metric.

    An interval excludes 0 exactly if its p is below `LEVEL`.
    """
    values = np.array([label.value for label in labels])
    ranked_by = scorer.primary.rounded(values, RANK_DECIMALS)
    differences = np.where(ranked_by == ranked_by[best], 0, values - values[best])
    errors = np.array([_standard_error(scorer, label, labels[best]) for label in labels])
    if np.isnan(errors).any():
        return [Comparison(math.nan, value, math.nan, math.nan) for value in differences]
    gaps = ratio(np.abs(differences), errors, if_empty=0.0)
    rivals = [index for index in gaps.argsort(kind="stable") if index != best]
    by_luck = _largest_gaps_by_luck([labels[index] for index in (best, *rivals)], scorer.seed)

    p_values = np.ones(len(labels))
    at_each_step = (by_luck >= gaps[rivals, None]).mean(axis=1).clip(min=1 / _SIMULATIONS)
    # A label cannot be dropped while one with a larger gap stays.
    p_values[rivals] = np.maximum.accumulate(at_each_step[::-1])[::-1]
    reaches = np.zeros(len(labels))
    if rivals:
        last_step = max(int(np.sum(p_values[rivals] >= LEVEL)) - 1, 0)
        reaches = errors * np.quantile(by_luck[last_step], 1 - LEVEL)
    table = np.column_stack([p_values, differences, differences - reaches, differences + reaches])
    return [Comparison(*row) for row in table.tolist()]


def _standard_error(scorer: Scorer, label: Measurement, best: Measurement) -> float:
    """Return the standard error of the difference between two labels' estimates."""
    if label is best:
        return 0.0
    share = instability(label.losses - best.losses, scorer.run.fold_count, _MOST_INSTABILITY)
    if scorer.run.rows.outcomes.times is not None:
        share /= 2  # Of two rows, only the earlier one trains the model for the other.
    if scorer.primary.moves_with_cut:
        # The training rows shift a model's cut for all the test rows at once, which no row's own
        # loss shows. So they are taken to matter as much as the test rows do.
        share = 1.0
    rows_error = math.hypot(*(label.influence - best.influence)) * math.sqrt(1 + share)
    # A label's final choice may be better than its estimate. That can close the gap only if it is
    # the label that trails.
    error = math.hypot(rows_error, label.optimism)
    # Units that all agree show no variance. Yet one more with no difference would move the mean,
    # and a few rows on which the labels part would open a gap.
    by_one_unit = abs(label.value - best.value) / len(label.influence)
    return float(np.max([error, by_one_unit, best.least_gap / special.ndtri(1 - LEVEL / 2)]))


def _largest_gaps_by_luck(labels: Sequence[Measurement], seed: int) -> Floats:
    """Simulate equally good labels whose estimates are correlated as these are.

    Returns the largest gap, in standard errors, among the first two labels, the first three, and
    so on, as steps x simulations.
    """
    rng, degrees = generator(seed, "against the best"), len(labels[0].influence) - 1
    influences = np.column_stack([label.influence for label in labels])
    # This square root of the covariance stays exact for labels that are almost the same.
    loadings = np.linalg.qr(influences).R.T
    normal = rng.normal(size=(loadings.shape[1], _SIMULATIONS))
    student = normal / np.sqrt(rng.chisquare(degrees, _SIMULATIONS) / degrees)
    steps = np.empty((len(labels) - 1, _SIMULATIONS))
    for added in range(1, len(labels)):
        pairs = loadings[:added] - loadings[added]
        lengths = np.linalg.norm(pairs, axis=1, keepdims=True)
        lengths[lengths <= _ROUNDING * np.abs(loadings).max()] = 0
        steps[added - 1] = np.abs(ratio(pairs, lengths, if_empty=0.0) @ student).max(axis=0)
    steps = np.maximum.accumulate(steps)
    # If the labels differ by the same amount in every unit, the simulation opens no gap between
    # them. Student's distribution for a single pair then stands in.
    return np.where(steps.any(axis=1, keepdims=True), steps, np.abs(student[0]))
