"""Sources of generated rows, whose target is a class or a number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import signal, special

from dsnn_bench.core.arrays import Array, Floats, Ints

EFFECTS = np.tile([0.9, 0.5, 0.3, 0.0, 0.0], 2)
"""How far apart the classes are in each of the first columns, or the slope of a numeric target."""
_SITES = 16
_MEMORY = 0.8
"""The correlation between a row and the next one, where rows resemble their neighbours."""


class Sample(NamedTuple):
    X: Floats
    y: Array
    units: Ints
    """Each row's patient, site or time."""
    shares: Floats
    """For each row, the true share of the positive class among new rows like it."""


class Noise(NamedTuple):
    """Standard normal values whose rows may depend on each other."""

    values: Floats
    units: Ints
    for_class: Floats
    """A further column, from which the class is made."""


Dependence = Callable[[int, int, np.random.Generator], Noise]
"""A function of the numbers of rows and columns."""


def independent(rows: int, columns: int, rng: np.random.Generator) -> Noise:
    return Noise(rng.normal(size=(rows, columns)), np.arange(rows), rng.normal(size=rows))


def five_visits(rows: int, columns: int, rng: np.random.Generator) -> Noise:
    return _of_patients(np.arange(rows) // 5, columns, rng)


def unequal_visits(rows: int, columns: int, rng: np.random.Generator) -> Noise:
    """Most patients come a few times, and some come dozens of times."""
    visits = np.ceil(rng.lognormal(1, 1, rows)).astype(int)
    return _of_patients(np.repeat(np.arange(rows), visits)[:rows], columns, rng)


def _of_patients(patient: Ints, columns: int, rng: np.random.Generator) -> Noise:
    """A patient has one class, and half of each column's variance."""
    of_patient, of_visit = rng.normal(0, 0.5**0.5, (2, len(patient), columns))
    return Noise(of_patient[patient] + of_visit, patient, rng.normal(size=len(patient))[patient])


def like_their_neighbours(rows: int, columns: int, rng: np.random.Generator) -> Noise:
    """Every column is an autoregressive series."""
    shocks = rng.normal(size=(rows, columns + 1))
    shocks[1:] *= np.sqrt(1 - _MEMORY**2)
    series = signal.lfilter([1], [1, -_MEMORY], shocks, axis=0)
    return Noise(series[:, 1:], np.arange(rows), series[:, 0])


@dataclass(frozen=True)
class Classes:
    """Two Gaussian classes."""

    share: float = 0.3
    """The share of the positive class among all new rows."""
    dependence: Dependence = independent
    noise_columns: int = 0
    layout: Callable[[int, np.random.Generator], tuple[Ints, Floats, Floats]] | None = None
    """Gives each row's unit, its chance of being positive, and that of new rows like it."""

    def draw(self, rows: int, rng: np.random.Generator) -> Sample:
        shift = np.r_[EFFECTS, np.zeros(self.noise_columns)]
        values, units, for_class = self.dependence(rows, len(shift), rng)
        chances = shares = np.full(rows, self.share)
        if self.layout:
            units, chances, shares = self.layout(rows, rng)
        y = (special.ndtr(for_class) < chances).astype(int)
        return Sample(np.outer(y, shift) + values, y, units, shares)

    def population(self, rows: int) -> Sample:
        return Classes(self.share, noise_columns=self.noise_columns).draw(rows, _population_rng())


def drifting(rows: int, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """The positive class grows from 20% of the first rows to 80% of the last."""
    shares = np.linspace(0.2, 0.8, rows)
    return np.arange(rows), shares, shares


def fixed_sites(rows: int, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """Eight sites with 20% to 80% positive rows. New rows come from the same sites."""
    site = np.arange(rows) * 8 // rows
    shares = np.linspace(0.2, 0.8, 8)[site]
    return site, shares, shares


def random_sites(rows: int, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """Sixteen sites with 10% to 70% positive rows. New rows come from other such sites."""
    site = np.arange(rows) * _SITES // rows
    return site, rng.uniform(0.1, 0.7, _SITES)[site], np.full(rows, 0.4)


def normal(noise: Floats) -> Floats:
    return noise


def students_t(noise: Floats) -> Floats:
    """With three degrees of freedom, at which a squared error has no finite variance."""
    return special.stdtrit(3, special.ndtr(noise))


def with_outliers(noise: Floats) -> Floats:
    """The largest fiftieth of the errors are three times as large."""
    return np.where(special.ndtr(np.abs(noise)) > 0.99, 3 * noise, noise)


@dataclass(frozen=True)
class Numbers:
    """A target that is linear in the columns."""

    errors: Callable[[Floats], Floats] = normal
    """Turns standard normal noise into the target's errors."""
    dependence: Dependence = independent

    def draw(self, rows: int, rng: np.random.Generator) -> Sample:
        values, units, _ = self.dependence(rows, len(EFFECTS) + 1, rng)
        X, noise = values[:, :-1], values[:, -1]
        return Sample(X, X @ EFFECTS + self.errors(noise), units, np.zeros(rows))

    def population(self, rows: int) -> Sample:
        """The errors are evenly spaced quantiles, as a random sample would miss a heavy tail."""
        rng = _population_rng()
        X = rng.normal(size=(rows, len(EFFECTS)))
        noise = special.ndtri((np.arange(rows) + 0.5) / rows)
        return Sample(X, X @ EFFECTS + self.errors(noise), np.arange(rows), np.zeros(rows))


def _population_rng() -> np.random.Generator:
    """Return a generator whose stream no dataset's seed gives."""
    return np.random.default_rng([0, 1])
