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


class Associations:
    """The canonical correlations of a table's columns.

    That is Spearman's correlation for two ordered columns, and the correlation ratio of the ranks
    if one is nominal.
    """

    def __init__(self, table: Table) -> None:
        columns = zip(table.names, table.columns(), strict=True)
        self._bases = {name: _basis(*column) for name, column in columns}

    def close_pairs(self, columns: list[str]) -> list[tuple[str, str, float]]:
        """Return the pairs that one of these columns is in, with their correlations, if close."""
        pairs, others = [], dict(self._bases)
        for name in columns:
            basis = others.pop(name)
            for other, other_basis in others.items():
                products = basis.T @ other_basis
                if products.size and (correlation := np.linalg.norm(products, 2)) >= _CLOSELY:
                    pairs.append((name, other, round(float(correlation), 2)))
        return pairs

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


def _basis(feature: Feature, values: Floats) -> Floats:
    """Return orthonormal columns that span a column's centred ranks, or its common levels."""
    if feature.ordered:
        points = pd.DataFrame(values).rank()
    else:
        levels, counts = np.unique(known(values), return_counts=True)
        common = levels[counts >= max(_LEAST_SHARE * len(values), _LEAST_ROWS)]
        points = pd.DataFrame(values[:, None] == common, dtype=float)
    centred = (points - points.mean()).fillna(0).to_numpy()
    return linalg.orth(centred, rcond=1e-9) if centred.any() else centred[:, :0]
