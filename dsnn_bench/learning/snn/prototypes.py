"""Choose the training rows that become the similarity layer's prototypes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import sample_rows
from dsnn_bench.learning.clustering import distinct_rows, k_means
from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.learning.som.lattice import MapSchedule, class_counts, train_map
from dsnn_bench.learning.som.moves import UpdateRules
from dsnn_bench.similarity.gower import Gower
from dsnn_bench.table.table import Table

PrototypeMethod = Literal["kmeans", "pam", "leader", "random", "per_class", "som"]

_MOST_ROWS_CLUSTERED = 10_000
_MOST_ROWS_PAIRED = 3_000
"""The sample size for the methods that need the similarity of every pair of rows."""
_BISECTION_STEPS = 14
_MAP_UNITS_PER_PROTOTYPE = 1.25


@dataclass(frozen=True, eq=False)
class Candidates:
    """Distinct training rows, with each one's index in the table, class and number of repeats."""

    table: Table
    indices: Ints
    y: Ints
    repeats: Ints
    gower: Gower

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            table=self.table.take(rows),
            indices=self.indices[rows],
            y=self.y[rows],
            repeats=self.repeats[rows],
        )

    def sample(self, most: int, count: int, rng: np.random.Generator) -> Self:
        """Sample up to `most` rows, or twice the `count` of prototypes if that is more."""
        return self.take(sample_rows(len(self.table), max(most, 2 * count), rng))

    def similarities(self) -> Floats:
        # Rounding makes the same pairs tie on every machine.
        return self.gower.between(self.table, self.table).round(10)


def choose_prototypes(
    table: Table,
    y: Ints,
    gower: Gower,
    count: int,
    method: PrototypeMethod,
    rng: np.random.Generator,
) -> Ints:
    """Return the indices of `count` distinct rows, or of all distinct rows if there are no more."""
    indices, repeats = distinct_rows(table.values)
    if count >= len(indices):
        return indices
    candidates = Candidates(table.take(indices), indices, y[indices], repeats, gower)
    chosen = np.unique(_METHODS[method](candidates, count, rng))
    # A method returns too few if rows differ only in ways that the similarity ignores.
    spare = rng.permutation(np.setdiff1d(indices, chosen))
    return np.union1d(chosen, spare[: count - len(chosen)])


def _nearest_to_centres(rows: Candidates, count: int, rng: np.random.Generator) -> Ints:
    """Run k-means on the encoded rows, and return the member nearest to each centre."""
    rows = rows.sample(_MOST_ROWS_CLUSTERED, count, rng)
    encoder, matrix = Encoder.fit_transform(rows.table, "ranks", "range")
    points = encoder.completed(matrix) * np.sqrt(rows.gower.weights[encoder.sources])
    return rows.indices[k_means(points, rows.repeats, count, rng)[1]]


def _medoids(rows: Candidates, count: int, rng: np.random.Generator) -> Ints:
    import kmedoids

    rows = rows.sample(_MOST_ROWS_PAIRED, count, rng)
    distances = 1 - rows.similarities()
    np.fill_diagonal(distances, 0)
    start = rng.choice(len(distances), count, replace=False)
    return rows.indices[kmedoids.fasterpam(distances, start, n_cpu=1).medoids]


def _leaders(rows: Candidates, count: int, rng: np.random.Generator) -> Ints:
    """Bisect for the loosest threshold at which the leader algorithm finds `count` leaders."""
    rows = rows.sample(_MOST_ROWS_PAIRED, count, rng)
    rows = rows.take(rng.permutation(len(rows.table)))
    similarities = rows.similarities()

    def leaders_at(threshold: float) -> list[int]:
        leaders, led = [], np.zeros(len(similarities), dtype=bool)
        for row in range(len(similarities)):
            if not led[row]:
                leaders.append(row)
                led |= similarities[row] >= threshold
        return leaders

    loose, tight = 0.0, 1.0
    for _ in range(_BISECTION_STEPS):
        middle = (loose + tight) / 2
        if len(leaders_at(middle)) < count:
            loose = middle
        else:
            tight = middle
    return rows.indices[leaders_at(tight)[:count]]


def _at_random(rows: Candidates, count: int, rng: np.random.Generator) -> Ints:
    return rng.choice(rows.indices, count, replace=False)


def _per_class(rows: Candidates, count: int, rng: np.random.Generator) -> Ints:
    """Run k-means within each class. Each class gets one prototype, and the rest go by its size."""
    sizes = np.bincount(rows.y)
    quotas = np.zeros_like(sizes)
    for _ in range(count):
        claims = np.where(quotas < sizes, sizes / (quotas + 1e-9), -1)
        quotas[claims.argmax()] += 1
    return np.concatenate(
        [
            _nearest_to_centres(rows.take(np.flatnonzero(rows.y == class_index)), int(quota), rng)
            for class_index, quota in enumerate(quotas)
            if quota
        ]
    )


def _from_labelled_map(rows: Candidates, count: int, rng: np.random.Generator) -> Ints:
    """Train a Kohonen map, and take one row from each of its `count` busiest units.

    A unit gives its most similar row among those of its majority class.
    """
    rows = rows.sample(_MOST_ROWS_CLUSTERED, count, rng)
    side = math.ceil(math.sqrt(_MAP_UNITS_PER_PROTOTYPE * count))
    schedule = MapSchedule.for_rows(len(rows.table), side=side)
    lattice = train_map(rows.table, rows.gower, schedule, rng, UpdateRules())
    match = lattice.match(rows.table)
    counts = class_counts(match.best, rows.y, lattice.side)
    agreeing = np.flatnonzero(rows.y == counts.argmax(axis=1)[match.best])
    by_fit = agreeing[np.argsort(-match.similarity[agreeing].round(10), kind="stable")]
    units, first = np.unique(match.best[by_fit], return_index=True)
    busiest = np.argsort(-counts.sum(axis=1)[units], kind="stable")[:count]
    return rows.indices[by_fit[first[busiest]]]


_METHODS: dict[PrototypeMethod, Callable[[Candidates, int, np.random.Generator], Ints]] = {
    "kmeans": _nearest_to_centres,
    "pam": _medoids,
    "leader": _leaders,
    "random": _at_random,
    "per_class": _per_class,
    "som": _from_labelled_map,
}
