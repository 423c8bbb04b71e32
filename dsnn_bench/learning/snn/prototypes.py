"""Choose the training rows that become the similarity layer's prototypes."""

import math
from dataclasses import dataclass
from typing import Literal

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
    choose = getattr(Chooser(table.take(indices), y[indices], repeats, gower, rng), method)
    chosen = np.unique(indices[choose(np.arange(len(indices)), count)])
    # A method returns too few if rows differ only in ways that the similarity ignores.
    spare = rng.permutation(np.setdiff1d(indices, chosen))
    return np.union1d(chosen, spare[: count - len(chosen)])


@dataclass(frozen=True, eq=False)
class Chooser:
    """Distinct training rows, with each one's class and number of repeats.

    Each `PrototypeMethod` is the name of a method, which returns up to `count` of the given `rows`.
    """

    table: Table
    y: Ints
    repeats: Ints
    gower: Gower
    rng: np.random.Generator

    def kmeans(self, rows: Ints, count: int) -> Ints:
        """Run k-means on the encoded rows, and return the member nearest to each centre."""
        rows = self._sample(rows, _MOST_ROWS_CLUSTERED, count)
        encoder, matrix = Encoder.fit_transform(self.table.take(rows), "ranks", "range")
        points = encoder.completed(matrix) * np.sqrt(self.gower.weights[encoder.sources])
        return rows[k_means(points, self.repeats[rows], count, self.rng)[1]]

    def pam(self, rows: Ints, count: int) -> Ints:
        import kmedoids

        rows = self._sample(rows, _MOST_ROWS_PAIRED, count)
        distances = 1 - self._similarities(rows)
        np.fill_diagonal(distances, 0)
        start = self.rng.choice(len(rows), count, replace=False)
        return rows[kmedoids.fasterpam(distances, start, n_cpu=1).medoids]

    def leader(self, rows: Ints, count: int) -> Ints:
        """Bisect for the loosest threshold at which the leader algorithm finds `count` leaders."""
        rows = self.rng.permutation(self._sample(rows, _MOST_ROWS_PAIRED, count))
        similarities = self._similarities(rows)

        def leaders_at(threshold: float) -> list[int]:
            leaders, led = [], np.zeros(len(rows), dtype=bool)
            for row in range(len(rows)):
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
        return rows[leaders_at(tight)[:count]]

    def random(self, rows: Ints, count: int) -> Ints:
        return self.rng.choice(rows, count, replace=False)

    def per_class(self, rows: Ints, count: int) -> Ints:
        """Run k-means in each class. Each class gets one prototype, and the rest go by its size."""
        y = self.y[rows]
        sizes = np.bincount(y)
        quotas = np.zeros_like(sizes)
        for _ in range(count):
            claims = np.where(quotas < sizes, sizes / (quotas + 1e-9), -1)
            quotas[claims.argmax()] += 1
        classes = np.flatnonzero(quotas)
        return np.concatenate([self.kmeans(rows[y == code], int(quotas[code])) for code in classes])

    def som(self, rows: Ints, count: int) -> Ints:
        """Train a Kohonen map, and take one row from each of its `count` busiest units.

        A unit gives its most similar row among those of its majority class.
        """
        rows = self._sample(rows, _MOST_ROWS_CLUSTERED, count)
        table, y = self.table.take(rows), self.y[rows]
        side = math.ceil(math.sqrt(_MAP_UNITS_PER_PROTOTYPE * count))
        schedule = MapSchedule.for_rows(len(rows), side=side)
        match = train_map(table, self.gower, schedule, self.rng, UpdateRules()).match(table)
        counts = class_counts(match.best, y, side)
        agreeing = np.flatnonzero(y == counts.argmax(axis=1)[match.best])
        by_fit = agreeing[np.argsort(-match.similarity[agreeing].round(10), kind="stable")]
        units, first = np.unique(match.best[by_fit], return_index=True)
        busiest = np.argsort(-counts.sum(axis=1)[units], kind="stable")[:count]
        return rows[by_fit[first[busiest]]]

    def _sample(self, rows: Ints, most: int, count: int) -> Ints:
        """Sample up to `most` rows, or twice the `count` of prototypes if that is more."""
        return rows[sample_rows(len(rows), max(most, 2 * count), self.rng)]

    def _similarities(self, rows: Ints) -> Floats:
        table = self.table.take(rows)
        # Rounding makes the same pairs tie on every machine.
        return self.gower.between(table, table).round(10)
