"""The weighted similarity network: the one to choose for a mixed table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Amount, amount_within, capped
from dsnn_bench.learning.snn.prototypes import PrototypeMethod, choose_prototypes
from dsnn_bench.learning.snn.relief import relief_weights
from dsnn_bench.learning.wsnn.evidence import Terms, learn_blend
from dsnn_bench.learning.wsnn.kernel_readout import fit_kernel_readout
from dsnn_bench.models.base import Classifier, Footprint, Size
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.models.snn import Weights
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.table.table import Table

_MOST_PROTOTYPES = 3000


@dataclass(kw_only=True, eq=False, repr=False)
class WeightedSNNClassifier(Explainable, Classifier):
    """A similarity network that learns its feature weights, and needs no tuning or imputation.

    By default every training row is a prototype, up to 3,000. After `fit`, `feature_weights_`
    says how much each column counts, with a mean of 1.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = WeightedSNNClassifier(random_state=0).fit(X, y)
    >>> max(model.feature_weights_, key=model.feature_weights_.get)[:5]
    'petal'
    """

    effort = 3.0
    prototypes: Amount | None = None
    prototype_method: PrototypeMethod = "random"
    weights: Weights = "learned"
    aggregation: Terms = "both"

    def check_columns(self, table: Table) -> None:
        self._gower(table)

    def _gower(self, table: Table) -> Gower:
        """For the declared weights, and for the methods that choose prototypes."""
        named = self.weights if isinstance(self.weights, dict) else None
        gower = Gower.fit(table, GowerOptions(weights=named))
        for name, partial in zip(table.names, gower.partials, strict=True):
            if not partial.comparison.is_kernel:
                raise SettingError(f"wsnn needs a positive semi-definite measure for {name!r}")
        return gower

    def _count(self, rows: int) -> int:
        return amount_within(self.prototypes or _MOST_PROTOTYPES, rows)

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        order = generator(seed, "order").permutation(len(table))
        table, y = table.take(order), y[order]
        gower = self._gower(table)
        if self.weights == "relieff":
            gower = gower.reweighted(relief_weights(table, y, gower, generator(seed, "weights")))
        learned = learn_blend(
            table, y, gower.weights, self.aggregation, each_weight=self.weights == "learned"
        )
        indices = self._choose(table, y, gower, seed)
        self.readout_ = fit_kernel_readout(table, y, indices, learned)
        self.blend_, self.typical_distances_ = learned.blend, learned.typical
        self.prototypes_, self.prototype_rows_ = table.take(indices), order[indices]

        # Per unit of a column's spread, or one that seldom differs would seem to matter most.
        influence = learned.blend.weights * np.sqrt(learned.typical)
        influence /= influence.mean() or 1
        self.feature_weights_ = dict(zip(table.names, influence.tolist(), strict=True))

    def _choose(self, shuffled: Table, y: Ints, gower: Gower, seed: int) -> Ints:
        rows = len(shuffled)
        count = capped(self.prototypes or self._count(rows), rows, rows, "prototypes")
        if count == rows or self.prototype_method == "random":
            return np.arange(count)
        rng = generator(seed, "prototypes")
        return choose_prototypes(shuffled, y, gower, count, self.prototype_method, rng)

    def _similarities(self, table: Table) -> Floats:
        return self.blend_.between(table, self.prototypes_)

    def _scores(self, table: Table) -> Floats:
        return self.readout_.probabilities(self._similarities(table))

    def _agreement(self, table: Table, prototypes: Ints) -> Floats:
        """By how much each column brings the pair closer than two rows usually are."""
        pairs = zip(
            self.blend_.distances,
            table.values.T,
            self.prototypes_.values[prototypes].T,
            strict=True,
        )
        distances = np.column_stack([distance(a, b) for distance, a, b in pairs])
        return self.blend_.weights * (self.typical_distances_ - distances)

    def footprint(self, size: Size) -> Footprint:
        learning = 16.0 * size.columns * min(size.rows, 200) ** 2
        return Footprint(40.0 * self._count(size.rows) ** 2 + learning, "prototypes")

    def artifacts(self) -> dict[str, Any]:
        return (
            {"feature_weights": self.feature_weights_}
            if any(self.feature_weights_.values())
            else {}
        )
