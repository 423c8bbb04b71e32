"""Features that only follow-up can tell: its length, and how it ended."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Floats, Ints
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.leakage import leaking_columns
from dsnn_bench.ingest.findings.weights import in_snake_case
from dsnn_bench.ingest.identifiers import FEW
from dsnn_bench.ingest.source import Target
from dsnn_bench.ingest.time_to_event import events_and_losses
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.dates import seconds_of
from dsnn_bench.tasks.outcomes import Outcomes

_UNIT = r"(times?|days?|weeks?|months?|mos|years?|yrs|duration)"
_DURATION = r"days|weeks|months|years|duration"
_ENDPOINT = r"(death|event|relapse|recurrence|progression|os|pfs|dfs|rfs|efs|surv|survival)"
_FOLLOW_UP = re.compile(
    rf"({_UNIT}_?(of_)?)?(follow_?up|fup)(_?{_UNIT})*|({_ENDPOINT}|fu|obs)(_?{_UNIT})+|"
    rf"{_UNIT}_?(to|until)_?(last_\w+|{_ENDPOINT})\w*|lenfol"
)
"""Such a name means a follow-up time, whatever the event is called."""
_TIME = re.compile(rf"([a-z]_?)?time(_?{_UNIT})?")
"""Such a name means a follow-up time if the target is named as an event. So does a `_DURATION`,
if its values also differ between the classes."""
_EVENT = re.compile(
    r"(\w+_)?(death|dead|died|deceased|event|cens|censor|censored|cnsr)(_\w+)?|"
    r"rel|relapsed?|recur|recurrence|(fu|[a-z])_?stat(us)?|(vital|os|pfs|dfs|rfs)_status"
)
_OUTCOME = re.compile(rf"{_EVENT.pattern}|status|outcome|cause|delta")
"""A name such as `status` is taken for an event only beside a follow-up time."""
_MOST_ENDINGS = 4
"""A column that says how follow-up ended has at most this many values."""
_STANDARD_ERRORS = 3.3
"""Luck goes further than this once in a thousand times."""
_TELLS_CENSORING = 0.85
"""A feature tells who was censored if its ROC AUC for that is above this."""
_LEAST_CENSORED_SHARE = 0.05
_BY_A_HORIZON = "To predict the risk by a given time, use `init --time COLUMN --horizon TIME`"


def follow_up_as_features(
    reader: CellReader, dataset: Dataset, target: Target, groups: Ints | None
) -> Iterator[Finding]:
    """Report the features that give away the target, because they come from its follow-up."""
    name = in_snake_case(target.column)
    numbers = {
        column: cells.to_numpy()
        for column, cells in dataset.frame.items()
        if cells.dtype.kind == "f" and cells.min() >= 0 and cells.nunique() > FEW
    }
    endings = [
        column for column, cells in dataset.frame.items() if cells.nunique() <= _MOST_ENDINGS
    ]
    is_event = bool(target.time or _OUTCOME.fullmatch(name))

    if 0 < len(dataset.task.classes) <= _MOST_ENDINGS and not dataset.cuts:
        event = re.escape(name)
        after_target = rf"{_DURATION}|(\w\w?|{_UNIT}_(to_)?){event}|{event}_?{_UNIT}"
        for column, values in numbers.items():
            words = in_snake_case(column)
            is_likely = re.fullmatch(after_target, words)
            is_evident = is_likely and _separation(values, dataset.y == dataset.y.max()) > 0.5
            if _FOLLOW_UP.fullmatch(words) or (is_event and (_TIME.fullmatch(words) or is_evident)):
                problem = "it looks like a follow-up time, which is known only with the outcome"
                yield _leak(column, problem + ("" if target.time else f". {_BY_A_HORIZON}"))
        # A second follow-up time belongs to a second event.
        if is_event and sum(map(_names_a_time, reader.table.names)) > 1:
            for column in filter(lambda one: _EVENT.fullmatch(in_snake_case(one)), endings):
                yield _leak(column, "it looks like another event of the follow-up")
    elif _names_a_time(target.column):
        for column in filter(lambda one: _OUTCOME.fullmatch(in_snake_case(one)), endings):
            yield _leak(column, f"it looks like the event that ends this time. {_BY_A_HORIZON}")

    if codes := dataset.event_codes:
        # A column such as the cause of death tells who had the event, though not by when.
        ever, _ = events_and_losses(reader, reader.find(target.column), codes)
        yield from leaking_columns(replace(dataset, outcomes=Outcomes(ever.astype(int))), groups)
        yield from _telling_censoring(dataset)


def _names_a_time(column: str) -> bool:
    words = in_snake_case(column)
    return bool(_FOLLOW_UP.fullmatch(words) or _TIME.fullmatch(words))


def _leak(column: str, problem: str) -> Finding:
    remedy = "unless it is known at the start, move it to `dataset.ignore`"
    return Finding(problem, remedy, column, stops=True, fix={"ignore": [column]})


def _telling_censoring(dataset: Dataset) -> Iterator[Finding]:
    """Report a feature, such as the year of entry, that decides who is followed to the horizon.

    The rows that count would be only events wherever it cuts follow-up short, and a model would
    learn that as a high risk.
    """
    is_censored, follow_up = dataset.outcomes.is_censored, dataset.outcomes.follow_up
    assert is_censored is not None
    assert follow_up is not None
    if is_censored.mean() < _LEAST_CENSORED_SHARE:
        return
    rows = is_censored | (follow_up == follow_up.max())
    for column, cells in dataset.frame[rows].items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            if cells.nunique() > FEW:
                continue
            values = (
                pd.Series(is_censored[rows]).groupby(cells.cat.codes.to_numpy()).transform("mean")
            )
        else:
            values = seconds_of(cells.to_numpy()) if cells.dtype.kind == "M" else cells
        if _separation(np.asarray(values), is_censored[rows]) > _TELLS_CENSORING:
            yield Finding(
                "it tells which rows were censored before the horizon, so a model would mistake "
                "a short follow-up for a high risk",
                "move it to `dataset.ignore`, or give a shorter `horizon`",
                column,
                stops=True,
                fix={"ignore": [column]},
            )


def _separation(values: Floats, is_marked: Bools) -> float:
    """Return the values' ROC AUC in their better direction, or 0.5 if luck may explain it."""
    is_marked, ranks = is_marked[~np.isnan(values)], pd.Series(values).dropna().rank().to_numpy()
    marked, others = int(is_marked.sum()), int((~is_marked).sum())
    if not (marked and others):
        return 0.5
    excess = abs(ranks[is_marked].mean() - ranks[~is_marked].mean()) / len(ranks)
    by_luck = np.sqrt((len(ranks) + 1) / (12 * marked * others))
    return 0.5 + excess if excess > _STANDARD_ERRORS * by_luck else 0.5
