"""Is one model better than another across several datasets?

Friedman's test asks whether any of the models differ (Demšar, 2006). Only if they do is a pair
judged, by Wilcoxon's signed-rank test with Holm's adjustment. A pair's own test sees those two
models alone, unlike a test of mean ranks, which other models can sway.
"""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, ratio
from dsnn_bench.scoring.intervals import LEVEL
from dsnn_bench.scoring.selection import COMPARED_DECIMALS
from dsnn_bench.tasks.metrics import Metric

PAIR_COLUMNS = ["model", "other", "wins", "ties", "losses", "p"]
_RANK_OF_TIED_PAIR = 1.5
"""Two models that tie share the mean of ranks 1 and 2."""
_MOST_ENUMERATED = 13
"""With up to this many differences, the p-value is exact: it counts every pattern of signs."""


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
