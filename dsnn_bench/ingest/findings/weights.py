"""Features that may be sampling weights."""

import re
from collections.abc import Iterator

import numpy as np

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.row_weights import effective_count
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.table.dataset import Dataset

_WEIGHT = r"(weights?|wgt|wght|wt)"
_OF_A_SURVEY = (
    r"(sampl(e|ing)|samp|survey|svy|design|case|row|freq|frequency|person|per|household|hh|"
    r"final|fnl|pop|population|ipw|iptw|prob|probability|p)"
)
_SAMPLING_WEIGHT = re.compile(rf"{_OF_A_SURVEY}_?{_WEIGHT}\d*|wt(mec|int)\w*|ipw|iptw")
_ROWS_OF_A_STRATUM = 10
_LEAST_EFFECTIVE_SHARE = 0.05


def in_snake_case(name: str) -> str:
    """Write a column's name in lower case, with underscores between its words.

    >>> in_snake_case("FollowUp (days)"), in_snake_case("surv.time")
    ('follow_up_days', 'surv_time')
    """
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


def sampling_weights(reader: CellReader, dataset: Dataset) -> Iterator[Finding]:
    """Report very unequal weights or, if there are none, a column that may be them."""
    if (weights := dataset.outcomes.sample_weight) is not None:
        if (rows := effective_count(weights)) < _LEAST_EFFECTIVE_SHARE * len(weights):
            problem = f"the weights are so unequal that the rows count as only {rows:,.0f}"
            yield Finding(problem, f"check the largest, at line {dataset.lines[weights.argmax()]}")
        return
    for name in (*dataset.features, *dataset.ignored):
        words = re.sub(r"_(?=\d)", "", in_snake_case(name))
        is_bare = re.fullmatch(_WEIGHT, words)
        if _SAMPLING_WEIGHT.fullmatch(words) or (is_bare and _is_unlike_a_mass(reader, name)):
            problem = "it may be a sampling weight, without which the scores would be the sample's"
            yield Finding(problem, "if so, name it in `dataset.weights`", name)


def _is_unlike_a_mass(reader: CellReader, name: str) -> bool:
    """Sampling weights are often scaled to a mean of 1, or are a number that a stratum shares."""
    try:
        values = reader.numbers(reader.find(name))
    except InputError:
        return False
    if not (values > 0).all():
        return False
    are_shared = len(np.unique(values)) <= len(values) / _ROWS_OF_A_STRATUM
    are_odd = values.min() == 1 or (values.round(1) != values).any()
    are_of_strata = are_shared and are_odd and values.max() > 3 * values.min()
    return bool(np.isclose(values.mean(), 1, rtol=0.02) or are_of_strata)
