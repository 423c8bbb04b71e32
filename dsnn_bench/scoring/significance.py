"""Is one model better than another, on one dataset or across several?

On one dataset, the corrected t-test compares their folds' scores. Across datasets, Friedman's test
asks whether any of the models differ (Demšar, 2006). Only if they do is a pair judged, by
Wilcoxon's signed-rank test. A pair's own test sees those two models alone, unlike a test of mean
ranks, which other models can sway. Both tests of pairs get Holm's adjustment.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import special

from dsnn_bench.core.arrays import Floats, known, ratio
from dsnn_bench.scoring.selection import COMPARED_DECIMALS
from dsnn_bench.tasks.metrics import Metric

LEVEL = 0.05
"""The significance level of the tests between models."""
PAIR_COLUMNS = ["model", "other", "wins", "ties", "losses", "p"]
_MOST_REPEATS_WITH_A_GRID = 2
"""The t-test counts at most this many repeats if the run has a grid. A grid point that is lucky on
these rows is lucky in every repeat, so more repeats cannot reveal its luck."""
_ROUNDING = 1e-7
"""Scores are stored with eight decimals, so equal differences may differ by this much."""
_RANK_OF_TIED_PAIR = 1.5
"""Two models that tie share the mean of ranks 1 and 2."""
_MOST_ENUMERATED = 13
"""With up to this many differences, the p-value is exact: it counts every pattern of signs."""


def compare_pairs(
    scores: Mapping[str, Floats],
    selection_sds: Mapping[str, float],
    test_share: float,
    repeats: float,
) -> pd.DataFrame:
    """Test every pair of models on the folds that score both, with Holm's adjustment."""
    rows = []
    for first, second in combinations(scores, 2):
        differences = known(scores[first] - scores[second])
        if len(differences) >= 2 * repeats:  # The test needs at least one degree of freedom.
            selection_sd = math.hypot(selection_sds[first], selection_sds[second])
            t, p = corrected_t_test(differences, test_share, repeats, selection_sd)
            rows.append((first, second, differences.mean(), t, p))
    pairs = pd.DataFrame(rows, columns=["first", "second", "difference", "t", "p"])
    return pairs.assign(p_holm=holm(pairs["p"].to_numpy(dtype=float)))


def corrected_t_test(
    differences: Floats, test_share: float, repeats: float = 1, selection_sd: float = 0
) -> tuple[float, float]:
    """Return t and the two-sided p-value of Nadeau and Bengio's corrected resampled t-test.

    `test_share` is the ratio of test rows to training rows. The sample size is the number of
    differences divided by `repeats`. If all the differences are the same and not zero, there is no
    spread to judge them by, and both results are NaN.

    Folds that choose each other's grid points are lucky or unlucky together, which their spread
    does not show. `selection_sd` is the standard deviation that this adds to the mean difference.
    """
    count = len(differences) / repeats
    mean = float(differences.mean())
    error = standard_error(differences, count, test_share, selection_sd)
    if np.ptp(differences) < _ROUNDING:
        return (0.0, 1.0) if abs(mean) < _ROUNDING else (np.nan, np.nan)
    return mean / error, float(2 * special.stdtr(count - 1, -abs(mean / error)))


def standard_error(
    differences: Floats, count: float, test_share: float, selection_sd: float
) -> float:
    variance = differences.var(ddof=1)
    # Both terms allow for the same thing, that the folds are not independent. The larger counts.
    dependence = max(test_share * variance, selection_sd**2)
    return math.sqrt(variance / count + dependence)


def uncounted_repeats(
    metric: Metric, folds: int, repeats: int, groups: int | None, *, has_grid: bool
) -> float:
    """Return how many repeats the t-test counts as one, since repeats reuse the same rows.

    The number of folds that it counts never exceeds the number of groups.
    """
    effective_repeats = float(repeats) if metric.counts_repeats else 1
    if has_grid:
        effective_repeats = min(effective_repeats, _MOST_REPEATS_WITH_A_GRID)
    if groups:
        effective_repeats = min(effective_repeats, groups / folds)
    return repeats / effective_repeats


def holm(p_values: Floats) -> Floats:
    """Return the p-values with Holm's adjustment. A NaN stays NaN, but counts among the tests."""
    order = p_values.argsort()
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


@dataclass(frozen=True, eq=False)
class RankTests:
    """The models' ranks on several datasets, and the tests of their differences."""

    ranks: pd.DataFrame
    """The ranks, as datasets x models. 1 is best, and tied models share the mean of their ranks."""
    friedman_p: float
    pairs: pd.DataFrame
    """A row for each pair of models, with `PAIR_COLUMNS` and `better`. `p` has Holm's adjustment.
    `better` names the significantly better model, and is empty if there is none."""

    @property
    def allows_pairs(self) -> bool:
        """Whether Friedman's test found a difference, without which no pair is judged."""
        return self.friedman_p < LEVEL

    def beaten_by(self, model: str) -> list[str]:
        """Return the models that are significantly worse than `model`."""
        won = self.pairs[self.pairs["better"] == model]
        return won["other"].where(won["model"] == model, won["model"]).tolist()

    def differ(self, first: str, second: str) -> bool:
        return second in self.beaten_by(first) or first in self.beaten_by(second)

    @property
    def critical_difference(self) -> float:
        """Nemenyi's critical difference, for papers that quote it. No verdict rests on it."""
        from scipy import stats

        datasets, models = self.ranks.shape
        quantile = stats.studentized_range.ppf(1 - LEVEL, models, np.inf) / np.sqrt(2)
        return float(quantile * np.sqrt(models * (models + 1) / (6 * datasets)))


def compare_across_datasets(scores: pd.DataFrame, metric: Metric) -> RankTests:
    """Rank the models and test every pair. `scores` is datasets x models, with none missing."""
    ranks = scores.rank(axis=1, ascending=not metric.higher_is_better)
    friedman_p = _friedman_p(ranks)
    rows, leaders = [], []
    for model, other in combinations(scores, 2):
        gains = _gains(scores[model].to_numpy(), scores[other].to_numpy(), metric)
        p, model_leads = _wilcoxon(gains)
        rows.append((model, other, (gains > 0).sum(), (gains == 0).sum(), (gains < 0).sum(), p))
        leaders.append(model if model_leads else other)
    pairs = pd.DataFrame(rows, columns=PAIR_COLUMNS)
    pairs["p"] = holm(pairs["p"].to_numpy())
    is_clear = (pairs["p"] < LEVEL) & (friedman_p < LEVEL)
    pairs["better"] = np.where(is_clear, leaders, "")
    return RankTests(ranks, friedman_p, pairs)


def _friedman_p(ranks: pd.DataFrame) -> float:
    from scipy import stats

    if (ranks.nunique(axis=1) == 1).all():
        return 1.0
    if ranks.shape[1] == 2:  # Friedman's test is then the sign test.
        first = ranks.iloc[:, 0]
        wins = int((first == 1).sum())
        untied = int((first != _RANK_OF_TIED_PAIR).sum())
        return float(stats.binomtest(wins, untied).pvalue)
    return float(stats.friedmanchisquare(*ranks.to_numpy().T).pvalue)


def _gains(scores: Floats, others: Floats, metric: Metric) -> Floats:
    """Return how much better the first model is than the other on each dataset."""
    gains: Floats = metric.sign * (scores - others)
    if metric.in_target_units:
        # Each target has its own unit, so only a share of the error can be compared across them.
        gains = ratio(gains, (scores + others) / 2, if_empty=0.0)
    return gains.round(COMPARED_DECIMALS)


def _wilcoxon(gains: Floats) -> tuple[float, bool]:
    """Return Wilcoxon's two-sided p-value, and whether the gains outrank the losses.

    Datasets on which the two models tie are left out.
    """
    from scipy import stats

    untied = gains[gains != 0]
    if len(untied) < 2:
        return 1.0, False
    ranks = stats.rankdata(np.abs(untied))
    lead = np.sign(untied) @ ranks
    if len(untied) > _MOST_ENUMERATED:
        return float(stats.wilcoxon(untied).pvalue), bool(lead > 0)
    # SciPy tries every pattern of signs here too, but takes a second a pair if gains are equal.
    every_lead = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    return float((np.abs(every_lead) >= abs(lead)).mean()), bool(lead > 0)
