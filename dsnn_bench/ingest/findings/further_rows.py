"""Signs of a mistake in a test file or in rows to predict, found by comparison with training."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.core.errors import AS_MISSING, InputError, counted, listing
from dsnn_bench.core.levels import as_text, loosely
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.misread import label_keys
from dsnn_bench.ingest.findings.missing_codes import doubtful_times, new_codes
from dsnn_bench.ingest.numbers import PERCENT, is_same_unit, usual_unit
from dsnn_bench.ingest.times import times_of
from dsnn_bench.table.dataset import DECILES, Extent, Profile, Timeline
from dsnn_bench.table.features import UNSEEN, Feature, Nominal

_LEAST_ROWS = 5
"""Fewer rows than this may all be unusual by chance."""
_LEAST_FACTOR = 1.5
"""A change of unit mostly scales numbers by more than this factor. A year's drift does not."""
_MORE_MISSING = 0.3
"""The share of missing cells is reported if it exceeds the share in training by this much."""
_ROWS_TO_JUDGE_A_SHARE = 20
_CLEAR_MOVE = 0.2
"""Numbers have moved if the share on one side of a decile grows this much, beyond chance."""
_DRIFT = 0.02
"""Numbers whose median has changed by less than this share of itself have not moved."""
_CHANCE_MOVE = 1.63
"""Among n rows, chance changes such a share by this over the root of n once in 100 samples."""
_CONVERT = "convert them to the training file's unit"
_WRITE_ALIKE = "write them as the training file does"


def differences(
    reader: CellReader, rows: pd.DataFrame, features: dict[str, Feature], profile: Profile | None
) -> Iterator[Finding]:
    """Yield a finding for each way in which further rows differ from the training rows.

    `rows` holds the features as they were read. An older model file has no `profile`.
    """
    timeline = profile.timeline if profile else None
    for name, values in rows.items():
        yield from _unseen_levels(name, values, features[name])
        if profile:
            yield from _new_missing_cells(name, values, profile.missing_shares[name])
        if values.dtype.kind == "f":
            # Later rows lie beyond the training rows' times, as they should.
            is_time = timeline and loosely(timeline.column) == loosely(name)
            extent = profile.extents.get(name) if profile and not is_time else None
            yield from other_numbers(reader, name, values.to_numpy(), extent)
    if timeline:
        yield from _earlier_times(reader, timeline)


def shared_people(name: str, reader: CellReader, trained_on: CellReader) -> Iterator[Finding]:
    """Report the people of a test file whose identifier is in the training file too."""
    later, seen = (
        set(label_keys(one.levels(one.find(name)).categories.tolist()))
        for one in (reader, trained_on)
    )
    if shared := len(later & seen):
        problem = f"{shared:,} of the {len(later):,} identifiers are those of training rows"
        yield Finding(problem, "remove those rows from one of the two files", name, stops=True)


def _unseen_levels(name: str, values: pd.Series, feature: Feature) -> Iterator[Finding]:
    if isinstance(feature, Nominal):
        levels = values.cat.categories
        unseen = levels[feature.codes(levels.tolist()) == UNSEEN]
        if len(unseen):
            remedy = "if it means missing or a known level, write it as the training file does"
            yield Finding(f"training never saw {listing(map(repr, unseen))}", remedy, name)


def _new_missing_cells(name: str, values: pd.Series, training_share: float) -> Iterator[Finding]:
    """Report missing cells in a column that had none in training, or far fewer."""
    count, rows = int(values.isna().sum()), len(values)
    has_many_more = rows >= _ROWS_TO_JUDGE_A_SHARE and count / rows > training_share + _MORE_MISSING
    if not (has_many_more or (count and not training_share)):
        return
    usual = f"{training_share:.0%} were" if training_share else "none was"
    remedy = "check that no value was lost on the way"
    if isinstance(values.dtype, pd.CategoricalDtype):
        remedy += ", as happens to a level such as None or NA when pandas reads a file"
    verb = "is" if count == 1 else "are"
    problem = f"{count:,} of {counted(rows, 'cell')} {verb} missing, and {usual} in training"
    yield Finding(problem, remedy, name)


def other_numbers(
    reader: CellReader, name: str, values: Floats, extent: Extent | None
) -> Iterator[Finding]:
    """Report another written unit, a new code for missing, or another scale in a numeric column.

    At most one finding is yielded.
    """
    seen = known(values)
    if not len(seen):
        return
    unit = usual_unit(reader.find(name).sample)
    training_unit = reader.training.units.get(loosely(name))
    if training_unit is not None and (unit == PERCENT) != (training_unit == PERCENT):
        whose = "these" if unit == PERCENT else "the training file's"
        problem = f"only {whose} numbers have a percent sign, and 85% is read as 85, not 0.85"
        yield Finding(problem, _WRITE_ALIKE, name)
    elif unit and training_unit and not is_same_unit(unit, training_unit):
        problem = f"its numbers are in {unit}, and training's were in {training_unit}"
        yield Finding(problem, _CONVERT, name, stops=True)
    elif extent:
        outliers = new_codes(seen, extent)
        is_outlier = np.isin(seen, outliers)
        training_range = f"{extent.least:g} to {extent.most:g}"
        # Many different outliers that fill most rows are not codes if the column changed scale.
        is_most = len(outliers) > 2 and is_outlier.mean() > 0.5
        if (is_most or not outliers) and _has_other_scale(seen, extent):
            problem = (
                f"its numbers run from {seen.min():g} to {seen.max():g}, and training's from "
                f"{training_range}, so they may be in another unit or scale"
            )
            yield Finding(problem, f"if so, {_CONVERT}", name)
        elif outliers:
            share = f"{is_outlier.sum():,} of {counted(len(values), 'row')}"
            verb = "lies" if len(outliers) == 1 else "lie"
            yield Finding(
                f"{listing(map(as_text, outliers))} ({share}) {verb} far outside the training "
                f"rows' {training_range}, and may mean missing or be in another unit",
                "if it means missing, leave those cells empty"
                + (f", or {AS_MISSING}" if reader.has_spec else ""),
                name,
            )
        elif moved := _how_moved(seen, extent):
            problem = f"its numbers have moved, and may be in another unit: {moved}"
            yield Finding(problem, f"if so, {_CONVERT}", name)


def _how_moved(values: Floats, extent: Extent) -> str:
    """Say at which of training's deciles the numbers are far too low or too high, if at any.

    The gap between the two shares is Kolmogorov and Smirnov's statistic.
    """
    deciles = np.array(extent.deciles)
    # Later rows may all have later years. Unlike a change of unit, that hardly alters the median.
    if not extent.deciles or np.isclose(np.median(values), np.median(deciles), _DRIFT, atol=0):
        return ""
    sides = {
        "below": ((values[:, None] < deciles).mean(axis=0), DECILES),
        "above": ((values[:, None] > deciles).mean(axis=0), 1 - DECILES),
    }
    for side, (shares, usual) in sides.items():
        at = (shares - usual).argmax()
        if shares[at] - usual[at] > _CLEAR_MOVE + _CHANCE_MOVE / np.sqrt(len(values)):
            return (
                f"{shares[at]:.0%} lie {side} {deciles[at]:g}, "
                f"and at most {usual[at]:.0%} did in training"
            )
    return ""


def _has_other_scale(values: Floats, extent: Extent) -> bool:
    """Return whether most numbers are much smaller or much larger in size than in training."""
    small, median, large = extent.sizes
    sizes = np.abs(values[values != 0])
    if len(sizes) < _LEAST_ROWS:
        return False
    is_elsewhere = max(np.mean(sizes < small), np.mean(sizes > large)) > 0.5
    return bool(is_elsewhere and not 1 / _LEAST_FACTOR < np.median(sizes) / median < _LEAST_FACTOR)


def _earlier_times(reader: CellReader, timeline: Timeline) -> Iterator[Finding]:
    """Report times that are unreadable, may mean missing, or precede the last training row.

    Further rows need not have the column of times. Without it, nothing is reported.
    """
    if not reader.table.has_column(timeline.column):
        return
    try:
        times = times_of(reader, timeline)
    except InputError as error:
        problem = f"its times cannot be compared with training's ({error})"
        yield Finding(problem, _WRITE_ALIKE, timeline.column)
        return
    yield from doubtful_times(known(times), timeline)
    count = np.sum(times < timeline.last)
    if count:
        verb, whose = ("is", "its") if count == 1 else ("are", "their")
        yield Finding(
            f"{count:,} of {counted(len(times), 'row')} {verb} earlier than the last training row, "
            f"so the model has seen {whose} future",
            "train only on rows from before them",
            timeline.column,
            stops=reader.has_spec,  # Only a test file's rows are scored.
        )
