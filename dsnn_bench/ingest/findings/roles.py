"""Features that are no features: a sampling weight, or what follow-up showed of the outcome."""

import re
from collections.abc import Iterator

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.table.dataset import Dataset

_WEIGHT = r"(weights?|wgt|wght|wt)"
_OF_A_SURVEY = (
    r"(sampl(e|ing)|samp|survey|svy|design|case|row|freq|frequency|person|per|household|hh|"
    r"final|fnl|pop|population|ipw|iptw|prob|probability|p)"
)
_SAMPLING_WEIGHT = re.compile(rf"{_OF_A_SURVEY}_?{_WEIGHT}\d*|wt(mec|int)\w*|wgt|ipw|iptw")
_ROWS_OF_A_STRATUM = 10


def _words(name: str) -> str:
    """Write a column's name in lower case, with underscores between its words.

    >>> _words("FollowUp (days)"), _words("surv.time")
    ('follow_up_days', 'surv_time')
    """
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


def sampling_weights(dataset: Dataset) -> Iterator[Finding]:
    """Report a feature that is named as a survey's weights are, or that looks like them."""
    if dataset.outcomes.sample_weight is not None:
        return
    for name, column in dataset.frame.items():
        words = re.sub(r"_(?=\d)", "", _words(name))
        is_bare = re.fullmatch(_WEIGHT, words) and column.dtype.kind == "f"
        if _SAMPLING_WEIGHT.fullmatch(words) or (
            is_bare and _are_unlike_masses(column.dropna().to_numpy())
        ):
            problem = "it may be a sampling weight, and not a feature"
            yield Finding(problem, "if so, name it in `dataset.weights` instead", name)


def _are_unlike_masses(values: Floats) -> bool:
    """Sampling weights are often scaled to a mean of 1, or are a fraction that a stratum shares."""
    if not len(values) or values.min() < 0:
        return False
    are_shared = len(np.unique(values)) <= len(values) / _ROWS_OF_A_STRATUM
    are_fractions = (values.round(1) != values).any() and values.max() > 3 * values.min()
    return bool(np.isclose(values.mean(), 1, rtol=0.02) or (are_shared and are_fractions))
