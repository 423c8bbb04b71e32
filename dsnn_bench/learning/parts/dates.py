"""A date's parts: its time, weekday, season and time of day, and the days that stand out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.learning.parts.derived import Derived, can_cross_fit, cross_fit, plain_inputs
from dsnn_bench.table.dates import dates_of
from dsnn_bench.table.features import Circular, Feature, Nominal, Numeric
from dsnn_bench.table.table import Table

_SECONDS_A_DAY, _DAYS_A_YEAR = 86_400, 366
_LEAST_DAYS_FOR_SEASONS, _LEAST_DAYS_FOR_WEEKDAYS = 300, 14
"""Over a shorter time, the season or the weekday could not be told from the trend."""
_LEAST_STEPS_IN_RANGE = 100
"""The similarity of "nearby days" halves in a day, or in 1/100 of the range if that is less."""

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_CALENDAR = pd.date_range("2000-01-01", periods=_DAYS_A_YEAR).strftime("%m-%d")
_SPECIAL = "special day"

_SHUFFLES = 99
_FALSE_ALARMS = 0.05
"""The chance that random dates give any special day at all."""
_MOST_DAYS = 30


@dataclass(frozen=True, eq=False)
class DateParts:
    """Derives plain columns from one date column."""

    columns: tuple[Derived, ...]
    first: float
    """The earliest training date, in seconds."""
    days: float
    """The number of days from the earliest training date to the latest."""
    special_days: Ints
    """The days of the year, counted from 0, on which the target is unusual."""

    @classmethod
    def fit_transform(
        cls, table: Table, column: int, targets: Floats | None
    ) -> tuple[Self, Floats]:
        """Choose the parts of a date column, and return them with the training rows' values."""
        has_date = ~np.isnan(table.values[:, column])
        rows = table.take(has_date)
        seconds = rows.values[:, column] if len(rows) else np.zeros(1)
        days = float(np.ptp(seconds)) / _SECONDS_A_DAY
        features = _features_for(seconds, days)
        parts = cls(_evenly_shared(features), float(seconds.min()), days, np.empty(0, dtype=int))

        if targets is not None and "weekday" in features and can_cross_fit(rows):
            with_parts = replace(
                rows,
                names=(*rows.names, *features),
                features=(*rows.features, *features.values()),
                values=np.hstack([rows.values, parts.values(rows, column)]),
            )
            fit = cross_fit(plain_inputs(with_parts), targets[has_date], rows.groups)
            special = _special_days(_day_of_year(seconds).astype(int), fit.residuals)
            if len(special):
                features[_SPECIAL] = Nominal(levels=("none", *_CALENDAR[special]))
                parts = replace(parts, columns=_evenly_shared(features), special_days=special)
        return parts, parts.values(table, column)

    def values(self, table: Table, column: int) -> Floats:
        seconds = table.values[:, column]
        # A mistyped year lies far out, so time goes at most one training range beyond either end.
        time = ((seconds - self.first) / _SECONDS_A_DAY).clip(-self.days, 2 * self.days)
        day = _day_of_year(seconds)
        part_of_day = seconds % _SECONDS_A_DAY / _SECONDS_A_DAY
        by_name = {
            "time": time,
            "nearby days": time,
            "weekday": _calendar(seconds).day_of_week,
            "season": day,
            "day of the year": day + part_of_day,
            "time of day": 24 * part_of_day,
            _SPECIAL: pd.Index(self.special_days).get_indexer(day) + 1,
        }
        values = np.column_stack([by_name[part.name] for part in self.columns]).astype(float)
        values[np.isnan(seconds)] = np.nan
        return values


def _features_for(seconds: Floats, days: float) -> dict[str, Feature]:
    """Return the parts that these training dates cover well enough to learn from."""
    dates = _calendar(seconds)
    features: dict[str, Feature] = {"time": Numeric()}
    is_monthly = dates.day.nunique() == 1 or dates.is_month_end.all()
    if days >= _LEAST_DAYS_FOR_WEEKDAYS and not is_monthly:
        features["weekday"] = Nominal(levels=_WEEKDAYS)
    if days >= _LEAST_DAYS_FOR_SEASONS:
        features["season"] = Circular(period=_DAYS_A_YEAR)
        features["day of the year"] = Circular(
            period=_DAYS_A_YEAR, measure=_sharp_measure(_DAYS_A_YEAR / 2)
        )
    else:
        features["nearby days"] = Numeric(measure=_sharp_measure(max(days, _LEAST_STEPS_IN_RANGE)))
    if days >= 1 and len(np.unique(seconds % _SECONDS_A_DAY)) > 1:
        features["time of day"] = Circular(period=24)
    return features


def _sharp_measure(steps: float) -> dict[str, str | float]:
    """Return a measure whose similarity falls to a half at 1 / `steps` of the largest distance."""
    return {"family": "inverse", "a": steps}


def _evenly_shared(features: dict[str, Feature]) -> tuple[Derived, ...]:
    """Give each part an equal share of the date's weight."""
    return tuple(Derived(name, feature, 1 / len(features)) for name, feature in features.items())


def _calendar(seconds: Floats) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(dates_of(seconds))


def _day_of_year(seconds: Floats) -> Floats:
    """Return the day of the year, counted from 0.

    Every year counts as a leap year, so that 25 December always has the same number.
    """
    dates = _calendar(seconds)
    return np.asarray(
        dates.day_of_year - 1 + ((dates.month > 2) & ~dates.is_leap_year), dtype=float
    )


def _special_days(days: Ints, residuals: Floats) -> Ints:
    """Return the days whose mean residual is further from 0 than chance would put any day's.

    Chance is measured by shuffling the residuals, which holds for a rare class or a skewed number
    too. A day needs two rows, as one row by itself may be any outlier.
    """
    distinct, day_of, counts = np.unique(days, return_inverse=True, return_counts=True)
    weights = np.where(counts > 1, counts**-0.5, 0)[day_of]
    scaled_sums = sparse.csr_array((weights, (day_of, np.arange(len(days)))))

    def departures(values: Floats) -> Floats:
        return np.linalg.norm(scaled_sums @ values, axis=1)

    rng = generator("special days")
    by_chance = [departures(rng.permutation(residuals)).max() for _ in range(_SHUFFLES)]
    observed = departures(residuals)
    largest = np.argsort(-observed, kind="stable")[:_MOST_DAYS]
    is_special = observed[largest] > np.quantile(by_chance, 1 - _FALSE_ALARMS)
    return np.sort(distinct[largest[is_special]])
