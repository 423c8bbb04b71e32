"""The comparisons that call a user's function on pairs of cells."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.table.own_measure import Cell, OwnMeasure, level_of

_MOST_ANCHORS, _MOST_POINTS_REMEMBERED = 1000, 20_000
_NEGLIGIBLE = 1e-9
"""An eigenvalue this far below the largest is a rounding error."""


@dataclass(frozen=True)
class Pairwise:
    """Compares cells with the user's function, which gets numbers, or levels as text."""

    measure: OwnMeasure
    levels: tuple[str, ...] | None
    is_kernel = False

    def cells(self, values: Floats) -> list[Cell]:
        if self.levels is None:
            return values.tolist()
        return [level_of(code, self.levels) for code in values.tolist()]

    def __call__(self, a: Floats, b: Floats) -> Floats:
        a, b = np.broadcast_arrays(a, b)
        similarity, is_known = np.full(a.shape, np.nan), ~np.isnan(a + b)
        # As complex numbers, the pairs can be made distinct in one sort.
        pairs, pair_of = np.unique(a[is_known] + 1j * b[is_known], return_inverse=True)
        of_pairs = map(self.measure.between, self.cells(pairs.real), self.cells(pairs.imag))
        similarity[is_known] = np.fromiter(of_pairs, float)[pair_of]
        return similarity


@dataclass(frozen=True, eq=False)
class NearestKernel:
    """The positive semi-definite similarity that is nearest to the user's, for WSNN and the SVM.

    Each cell becomes a point, from its similarities to the *anchors*, which are training values
    (Nyström's method). Directions of negative eigenvalues are dropped. So a function that is
    already positive semi-definite is unchanged, wherever one of the two cells is an anchor.
    """

    pairwise: Pairwise
    anchors: Floats
    projection: Floats
    is_kernel = True

    @classmethod
    def fit(cls, pairwise: Pairwise, values: Floats) -> Self:
        anchors = np.unique(known(values))
        if len(anchors) > _MOST_ANCHORS:
            anchors = anchors[np.linspace(0, len(anchors) - 1, _MOST_ANCHORS).round().astype(int)]
        eigenvalues, directions = np.linalg.eigh(pairwise(anchors[:, None], anchors))
        is_kept = eigenvalues > _NEGLIGIBLE * eigenvalues.max(initial=0)
        return cls(pairwise, anchors, directions[:, is_kept] / np.sqrt(eigenvalues[is_kept]))

    def __call__(self, a: Floats, b: Floats) -> Floats:
        (points, of_a), (others, of_b) = self._points(a), self._points(b)
        if np.shape(a) == np.shape(b):  # The cells are paired, so most products are not needed.
            products = np.einsum("...i,...i->...", points[of_a], others[of_b])
        else:
            products = (points @ others.T)[of_a, of_b]
        # A cell that is no anchor may get too short a point, yet it is still like itself.
        products = np.where(a == b, np.maximum(products, self.pairwise(a, a)), products)
        return np.where(np.isnan(a + b), np.nan, products)

    def _points(self, cells: Floats) -> tuple[Floats, Any]:
        """Return a point for each distinct cell, and each cell's index among them."""
        distinct, indices = np.unique(cells, return_inverse=True)
        if len(self._placed) > _MOST_POINTS_REMEMBERED:
            self._placed.clear()
        new = np.array([cell for cell in known(distinct).tolist() if cell not in self._placed])
        points = self.pairwise(new[:, None], self.anchors) @ self.projection
        # Dropping directions can lengthen a point, and no similarity may exceed 1.
        points /= np.linalg.norm(points, axis=1, keepdims=True).clip(min=1)
        self._placed.update(zip(new.tolist(), points, strict=True))
        missing = np.zeros(self.projection.shape[1])
        placed = [self._placed.get(cell, missing) for cell in distinct.tolist()]
        return np.reshape(placed, (len(distinct), len(missing))), indices.reshape(np.shape(cells))

    @cached_property
    def _placed(self) -> dict[float, Floats]:
        """The points that are known so far, which are never stored."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_placed"}
