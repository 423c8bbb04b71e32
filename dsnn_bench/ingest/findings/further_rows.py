"""Signs of a slip in a test file, or in rows to predict, beside the training rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import InputError, listing
from dsnn_bench.core.levels import as_text, loosely, match_all
from dsnn_bench.ingest.amounts import PERCENT, is_same_unit, usual_unit
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.design_columns import times_as
from dsnn_bench.ingest.findings.design import doubtful_times
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.missing_codes import PILE, codes_in
from dsnn_bench.table.features import UNSEEN, Feature, Nominal
from dsnn_bench.table.profile import Extent, Profile, Timeline
from dsnn_bench.table.table import known

_LEAST_ROWS = 5
"""Fewer rows than this may all be unusual by chance."""
_LEAST_FACTOR = 1.5
"""Two units of one quantity mostly differ by more than this. A drift, as of a year, does not."""
_FAR = 3
"""A number is far outside the training rows if it lies this many times their range beyond them."""
_TINY = 10
"""A positive number is also far out if the least training number is this many times as large."""
_LEAST_PILE_SHARE = 0.02
_MORE_MISSING, _ROWS_TO_JUDGE_A_SHARE = 0.3, 20


def differences(
    reader: CellReader, rows: pd.DataFrame, features: dict[str, Feature], profile: Profile | None
) -> Iterator[Finding]:
    """`rows` are the features as they were read. An older model file has no `profile`."""
    timeline = profile.timeline if profile else None
    for name, values in rows.items():
        yield from _unseen_levels(name, values, features[name])
        if profile:
            yield from _new_gaps(name, values, profile.missing_shares[name])
        if values.dtype.kind == "f":
            # Later rows lie beyond the training rows' times, as they should.
            is_time = timeline and loosely(timeline.column) == loosely(name)
            extent = profile.extents.get(name) if profile and not is_time else None
            yield from other_numbers(reader, name, values.to_numpy(), extent)
    if timeline:
        yield from _earlier_times(reader, timeline)


def _unseen_levels(name: str, values: pd.Series, feature: Feature) -> Iterator[Finding]:
    if isinstance(feature, Nominal):
        levels = values.cat.categories
        if len(unseen := levels[feature.codes(levels.tolist()) == UNSEEN]):
            remedy = "if it means missing or a known level, write it as the training file does"
            yield Finding(f"training never saw {listing(map(repr, unseen))}", remedy, name)


def _new_gaps(name: str, values: pd.Series, training_share: float) -> Iterator[Finding]:
    count, rows = int(values.isna().sum()), len(values)
    has_many_more = rows >= _ROWS_TO_JUDGE_A_SHARE and count / rows > training_share + _MORE_MISSING
    if not (has_many_more or (count and not training_share)):
        return
    usual = f"{training_share:.0%} were" if training_share else "none was"
    remedy = "check that no value was lost on the way"
    if isinstance(values.dtype, pd.CategoricalDtype):
        remedy += ", as a level such as None or NA is when pandas reads a file"
    yield Finding(f"{count:,} of {rows:,} cells are missing, and {usual} in training", remedy, name)


def other_numbers(
    reader: CellReader, name: str, values: Floats, extent: Extent | None
) -> Iterator[Finding]:
    """At most one finding: another unit as written, another scale, or a new code for missing."""
    if not len(seen := known(values)):
        return
    unit, usual = usual_unit(reader.find(name).cells), reader.training.units.get(loosely(name))
    convert = "convert them to the training file's unit"
    if usual is not None and (unit == PERCENT) != (usual == PERCENT):
        whose = "these" if unit == PERCENT else "the training file's"
        problem = f"only {whose} numbers have a percent sign, and 85% is read as 85, not 0.85"
        yield Finding(problem, "write them as the training file does", name)
    elif unit and usual and not is_same_unit(unit, usual):
        yield Finding(f"its numbers are in {unit}, and training's were in {usual}", convert, name)
    elif extent and (strays := _strays(seen, extent)):
        count, trained = np.isin(seen, strays).sum(), f"{extent.least:g} to {extent.most:g}"
        yield Finding(
            f"{listing(map(as_text, strays))} ({count:,} of {len(values):,} rows) lies far outside "
            f"the training rows' {trained}, and may mean missing or be in another unit",
            "if it means missing, add it to `missing` in the spec, or leave those cells empty",
            name,
        )
    elif extent and _has_other_scale(seen, extent):
        yield Finding(
            f"its numbers run from {seen.min():g} to {seen.max():g}, and training's from "
            f"{extent.least:g} to {extent.most:g}, so they may be in another unit or scale",
            f"if so, {convert}",
            name,
        )


def _strays(values: Floats, extent: Extent) -> list[float]:
    """The numbers that lie far out, or that pile up where training had none."""
    distinct, counts = np.unique(values, return_counts=True)
    span = extent.most - extent.least
    gaps = np.maximum(extent.least - distinct, distinct - extent.most)
    is_far = gaps > _FAR * span
    # A column that drifts, as a year does, gets far out step by step.
    if is_far.any() and not is_far.all():
        nearest = distinct[~is_far][[0, -1]]
        is_far &= np.abs(distinct[is_far, None] - nearest).min() > span
    is_tiny = (distinct > 0) & (distinct < extent.least / _TINY)
    is_first_negative = (distinct % 1 == 0) & (distinct < 0) & (extent.least >= 0)
    is_first_zero = (distinct == 0) & (extent.least > span / 4)
    # A pile stands alone out there, and not among other new values, as next year's years do.
    beyond = np.where(gaps > 0, counts, 0)
    is_pile = (beyond >= max(PILE, _LEAST_PILE_SHARE * len(values))) & (
        beyond > 2 * beyond.sum() / 3
    )
    is_pile &= (counts < len(values) / 2) & ((gaps > max(span / 4, 1)) | (distinct == 0))
    is_code = is_first_negative | is_first_zero | is_pile | np.isin(distinct, codes_in(values))
    strays = distinct[is_far | is_tiny | (is_code & (gaps > 0))]
    # Many different numbers out there are no code. They are the whole column, on another scale.
    is_most = len(strays) > 2 and np.isin(values, strays).mean() > 0.5
    return [] if is_most and _has_other_scale(values, extent) else strays.tolist()


def _has_other_scale(values: Floats, extent: Extent) -> bool:
    small, usual, large = extent.sizes
    if len(sizes := np.abs(values[values != 0])) < _LEAST_ROWS:
        return False
    is_elsewhere = max(np.mean(sizes < small), np.mean(sizes > large)) > 0.5
    return bool(is_elsewhere and not 1 / _LEAST_FACTOR < np.median(sizes) / usual < _LEAST_FACTOR)


def _earlier_times(reader: CellReader, timeline: Timeline) -> Iterator[Finding]:
    """Further rows need not have the column of times."""
    (index,) = match_all([timeline.column], reader.table.names)
    if index is None:
        return
    try:
        times = times_as(reader, reader.table.columns[index], timeline.feature)
    except InputError as error:
        problem = f"its times cannot be compared with training's ({error})"
        yield Finding(problem, "write them as the training file does", timeline.column)
        return
    yield from doubtful_times(known(times), timeline)
    if count := np.sum(times < timeline.last):
        yield Finding(
            f"{count:,} of {len(times):,} rows are earlier than the last training row, so the "
            "model has seen their future",
            "train only on rows from before them",
            timeline.column,
        )
