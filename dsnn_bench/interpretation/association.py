"""How closely columns of any types go together."""

import numpy as np
import pandas as pd
from scipy import linalg

from dsnn_bench.core.arrays import Floats, Ints, known
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import Table

_CLOSELY = 0.7
"""From this correlation on, a column holds half of another's variance."""
_LEAST_SHARE, _LEAST_ROWS = 0.05, 10
"""A rarer level is left out, as it would match another column's rare level by chance."""
_LEAST_PAIRS = 20
"""On fewer rows with both cells, two columns could correlate closely by chance."""


class Associations:
    """The canonical correlations of a table's columns.

    That is Spearman's correlation for two ordered columns, and the correlation ratio of the ranks
    if one is nominal. A pair is compared on the rows that have both cells.
    """

    def __init__(self, table: Table) -> None:
        columns = zip(table.names, table.columns(), strict=True)
        self._points = {name: _points(*column) for name, column in columns}
        self._bases = {name: _basis(points) for name, points in self._points.items()}

    def close_pairs(self, columns: list[str]) -> list[tuple[str, str, float]]:
        """Return the pairs that one of these columns is in, with their correlations, if close."""
        pairs, others = [], list(self._points)
        for name in columns:
            others.remove(name)
            for other in others:
                if (correlation := self._correlation(name, other)) >= _CLOSELY:
                    pairs.append((name, other, round(correlation, 2)))
        return pairs

    def _correlation(self, *names: str) -> float:
        first, second = (self._bases[name] for name in names)
        has_both = ~np.isnan(np.hstack([self._points[name] for name in names])).any(axis=1)
        if not has_both.all():
            if has_both.sum() < _LEAST_PAIRS:
                return 0.0
            first, second = (_basis(self._points[name][has_both]) for name in names)
        products = first.T @ second
        return float(np.linalg.norm(products, 2)) if products.size else 0.0

    def in_order_of_likeness(self, column: str, values: Floats, levels: Floats) -> Ints:
        """Order a nominal column's levels so that neighbours' rows are alike in the other columns.

        This is the order along the first principal component of the levels' means.
        """
        others = [basis for name, basis in self._bases.items() if name != column and basis.size]
        if not others:
            return np.arange(len(levels))
        points = np.hstack(others)
        means = np.array([points[values == level].mean(axis=0) for level in levels])
        component = np.linalg.svd(means - means.mean(axis=0), full_matrices=False).U[:, 0]
        # A component's sign is arbitrary, and could differ between machines.
        return np.argsort(component * (1 if component[0] <= component[-1] else -1), kind="stable")


def _points(feature: Feature, values: Floats) -> Floats:
    """Return a column's ranks, or an indicator for each common level. A missing cell is NaN."""
    if feature.ordered:
        return pd.DataFrame(values).rank().to_numpy()
    levels, counts = np.unique(known(values), return_counts=True)
    points = values[:, None] == levels[counts >= max(_LEAST_SHARE * len(values), _LEAST_ROWS)]
    # The rare levels act as one more level. If even that is rare, its rows count as missing.
    is_rare = ~points.any(axis=1) & ~np.isnan(values)
    is_left_out = np.isnan(values) | (is_rare & (is_rare.sum() < _LEAST_ROWS))
    return np.where(is_left_out[:, None], np.nan, points)


def _basis(points: Floats) -> Floats:
    """Return orthonormal columns that span the centred points. A missing cell is at the centre."""
    is_known = ~np.isnan(points)
    centred = np.nan_to_num(points - np.nansum(points, axis=0) / is_known.sum(axis=0).clip(min=1))
    return linalg.orth(centred, rcond=1e-9) if centred.any() else centred[:, :0]
