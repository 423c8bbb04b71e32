"""Mistakes in the columns that decide the folds, which put rows on the wrong side of a split."""

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import counted
from dsnn_bench.core.levels import as_text
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.missing_codes import codes_in, dates_apart, may_mean_missing
from dsnn_bench.ingest.findings.spelling import lookalike_labels
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.ingest.numbers import is_placeholder, read_number
from dsnn_bench.table.features import Date
from dsnn_bench.table.profile import Timeline

_TIMES_THE_NEXT = 5
"""The largest group is suspect if it has over this many times the rows of the next largest."""


def doubtful_labels(levels: pd.Categorical, name: str, noun: str) -> list[Finding]:
    """Report the labels of groups or folds that look alike, or that may mean missing.

    `name` is the column's name, and `noun` is "group" or "fold".
    """
    sizes = levels.value_counts().sort_values(ascending=False)
    findings = []
    if pair := lookalike_labels(levels.categories.tolist()):
        problem = "{!r} and {!r} count as different {}s".format(*pair, noun)
        findings.append(Finding(problem, "if they are one, spell them alike in the file", name))
    unknown = list(filter(is_placeholder, sizes.index.tolist()))
    # A code for missing, such as 0 or -999, has far more rows than any true subject.
    if noun == "group" and len(sizes) > FEW and sizes.iloc[0] > _TIMES_THE_NEXT * sizes.iloc[1]:
        numbers = np.array([read_number(label, ".") for label in sizes.index], dtype=float)
        if numbers[0] in (numbers.min(), numbers.max()):
            unknown.append(sizes.index[0])
    for label in unknown:
        rows = counted(int(sizes[label]), "row")
        problem = f"{label!r} counts as one {noun} of {rows}, but may mean missing"
        findings.append(Finding(problem, f"if so, give those rows their true {noun}s", name))
    return findings


def doubtful_times(times: Floats, timeline: Timeline) -> list[Finding]:
    """Report the times that lie so far from the others that they may mean missing."""
    if isinstance(timeline.feature, Date):
        codes, shown = dates_apart(times)
    else:
        codes = codes_in(times)
        shown = ", ".join(map(as_text, codes))
    if not codes:
        return []
    problem = f"{may_mean_missing(shown, codes, times)}, and puts those rows first or last in time"
    return [Finding(problem, "if so, give them their true times, or remove them", timeline.column)]
