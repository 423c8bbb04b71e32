"""The comparisons that call a user's function on pairs of cells."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from dsnn_bench.core.arrays import Array, Floats, known
from dsnn_bench.core.errors import InputError
from dsnn_bench.table.features import UNSEEN
from dsnn_bench.table.own_measure import level_of

_MOST_ANCHORS, _MOST_POINTS_REMEMBERED = 1000, 20_000
_NEGLIGIBLE = 1e-9
"""An eigenvalue this far below the largest is a rounding error."""


@dataclass(frozen=True)
class Custom:
    """Compares cells with a user's function.

    The function gets two equally long arrays of known cells, which hold numbers or level names.
    """

    function: Callable[[Array, Array], Any]
    levels: tuple[str, ...] | None
    is_kernel = False

    def cells(self, values: Floats) -> Array:
        if self.levels is None:
            return values
        return np.array([level_of(code, self.levels) for code in values.tolist()], dtype=object)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        a, b = np.broadcast_arrays(a, b)
        similarity = np.where(np.isnan(a + b), np.nan, 0.0)
        is_known = ~np.isnan(similarity)
        if self.levels is not None:
            is_known &= (a != UNSEEN) & (b != UNSEEN)
        # As complex numbers, the pairs can be made distinct in one sort.
        pairs, pair_of = np.unique(a[is_known] + 1j * b[is_known], return_inverse=True)
        of_pairs = self.function(self.cells(pairs.real), self.cells(pairs.imag))
        similarity[is_known] = np.broadcast_to(of_pairs, len(pairs))[pair_of]
        if not ((similarity[is_known] >= 0) & (similarity[is_known] <= 1)).all():
            raise InputError(
                f"the measure {self.function!r} gave a value outside [0, 1]; "
                "make it return similarities from 0 to 1"
            )
        return similarity


@dataclass(frozen=True, eq=False)
class NearestKernel:
    """The positive semi-definite similarity that is nearest to the user's, for WSNN and the SVM.

    Each cell becomes a point, from its similarities to the *anchors*, which are training values
    (Nyström's method). Directions of negative eigenvalues are dropped. So a function that is
    already positive semi-definite is unchanged, wherever one of the two cells is an anchor.
    """

    custom: Custom
    anchors: Floats
    projection: Floats
    is_kernel = True

    @classmethod
    def fit(cls, custom: Custom, values: Floats) -> Self:
        anchors = np.unique(known(values))
        if len(anchors) > _MOST_ANCHORS:
            anchors = anchors[np.linspace(0, len(anchors) - 1, _MOST_ANCHORS).round().astype(int)]
        eigenvalues, directions = np.linalg.eigh(custom(anchors[:, None], anchors))
        is_kept = eigenvalues > _NEGLIGIBLE * eigenvalues.max(initial=0)
        return cls(custom, anchors, directions[:, is_kept] / np.sqrt(eigenvalues[is_kept]))

    def __call__(self, a: Floats, b: Floats) -> Floats:
        (points, of_a), (others, of_b) = self._points(a), self._points(b)
        if np.shape(a) == np.shape(b):  # The cells are paired, so most products are not needed.
            products = np.einsum("...i,...i->...", points[of_a], others[of_b])
        else:
            products = (points @ others.T)[of_a, of_b]
        # A cell that is no anchor may get too short a point, yet it is still like itself.
        products = np.where(a == b, np.maximum(products, self.custom(a, a)), products)
        return np.where(np.isnan(a + b), np.nan, products)

    def _points(self, cells: Floats) -> tuple[Floats, Any]:
        """Return a point for each distinct cell, and each cell's index among them."""
        distinct, indices = np.unique(cells, return_inverse=True)
        if len(self._placed) > _MOST_POINTS_REMEMBERED:
            self._placed.clear()
        new = np.array([cell for cell in known(distinct).tolist() if cell not in self._placed])
        points = self.custom(new[:, None], self.anchors) @ self.projection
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
