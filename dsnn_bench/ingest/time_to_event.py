"""Read a follow-up time and its event, as the two classes of the outcome by a horizon."""

import re
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Bools, Floats
from dsnn_bench.core.errors import InputError, SettingError, listing, under
from dsnn_bench.core.levels import find_names, loosely, match_levels
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.readers.raw import RawColumn
from dsnn_bench.ingest.source import Target
from dsnn_bench.ingest.target import TargetValues, class_levels, indices_among
from dsnn_bench.table.dataset import Dataset, EventCodes
from dsnn_bench.tasks.classification import Classification

_BY_HORIZON = Classification(("no_event", "event"), positive=1)
_MOST_CAUSES = 20
_ALWAYS_CENSORED = {"alive", "living", "censored", "censor"}
_SAYS_NO = {"0", "false", "no", "n", "none"}
_MAY_BE_REVERSED = re.compile(r"cens|cnsr|alive|surviv|living", re.IGNORECASE)
"""In a column with such a name, a 1 may mean that there was no event."""


def read_time_to_event(
    reader: CellReader, event: RawColumn, times: Floats, target: Target, codes: EventCodes | None
) -> TargetValues:
    """Read each row's outcome by the horizon. A test file gets the training file's `codes`."""
    assert target.horizon
    levels = class_levels(reader, event)
    codes = codes or _settled_codes(event.name, levels.categories.tolist(), target)
    is_known = levels.notna() & ~np.isnan(times)
    is_event, was_lost = events_and_losses(reader, event, codes)
    # A row that was last seen at the horizon itself is known to have reached it with no event.
    is_censored = was_lost & (times < target.horizon)
    y = is_event & (times <= target.horizon)

    where = f"{reader.table.source}, column {target.time!r}"
    if is_known.any() and not (is_known & ~y & (times >= target.horizon)).any():
        raise InputError(
            f"{where}: no row is followed to the horizon of {target.horizon:g} without the event, "
            f"as the longest time is {times[is_known].max():g}. Give a shorter `horizon`, in this "
            "column's unit"
        )
    if is_known.any() and not y.any():
        raise InputError(
            f"{where}: no row has the event by the horizon of {target.horizon:g}. Give a longer "
            "`horizon`, in this column's unit"
        )
    return TargetValues(
        _BY_HORIZON,
        y[is_known].astype(int),
        is_known,
        event_codes=codes,
        follow_up=np.minimum(times, target.horizon)[is_known],
        is_censored=is_censored[is_known],
    )


def events_and_losses(
    reader: CellReader, column: RawColumn, codes: EventCodes
) -> tuple[Bools, Bools]:
    """Return whether each row's follow-up ended in the event, and whether it ended in none."""
    index = indices_among(reader, column, codes.levels)
    return index == 0, (index > 0) & (index <= len(codes.censored))


def _settled_codes(column: str, levels: list[str], target: Target) -> EventCodes:
    """Find which level is the event and which mean censored, and refuse to guess."""
    if len(levels) > _MOST_CAUSES:
        raise SettingError(
            f"{column!r} has {len(levels)} different values, too many to say how each row's "
            "follow-up ended; is it the event?"
        )
    named_event = [target.positive] if target.positive else []
    with under("positive"):
        events = find_names("value", named_event, levels, match_levels)
    with under("censored"):
        censored = find_names("value", target.censored or (), levels, match_levels)
    others = [level for level in levels if level not in events + censored]
    if target.censored is None:
        censored = others if events and len(others) < 2 else _evidently_censored(column, others)
    is_plain = bool(censored) or target.censored is not None or not others
    events = events or [level for level in levels if level not in censored]
    if len(events) != 1 or events[0] in censored or not is_plain:
        raise SettingError(
            f"{column!r} has the values {listing(levels)}; name the event as `positive`, and the "
            "value of a row that had no event as `censored`. Any other is a competing event"
        )
    competing = [level for level in levels if level not in events + censored]
    return EventCodes(events[0], tuple(censored), tuple(competing))


def _evidently_censored(column: str, levels: list[str]) -> list[str]:
    words = _ALWAYS_CENSORED | (set() if _MAY_BE_REVERSED.search(column) else _SAYS_NO)
    return [level for level in levels if loosely(level) in words]


def likeliest_codes(column: str, levels: pd.Categorical) -> dict[str, Any]:
    """Guess `positive` and `censored`, for `init` to write and the user to check.

    The lowest code means censored, as in R's survival package, and the commonest other is the
    event.
    """
    names = levels.categories.tolist()
    if len(names) < 2:
        return {}
    is_reversed = _MAY_BE_REVERSED.search(column) and loosely(column) != "cens" and len(names) == 2
    censored = [*_evidently_censored(column, names), names[-1 if is_reversed else 0]][0]
    return {"positive": levels.value_counts().drop(censored).idxmax(), "censored": censored}


def target_in_words(target: Target, dataset: Dataset) -> str:
    if (codes := dataset.event_codes) is None:
        return target.column
    competing = f", with {listing(codes.competing)} competing" if codes.competing else ""
    return f"{target.column} = {codes.event} by {target.time} {target.horizon:g}{competing}"
