"""The Kohonen map as estimators: unsupervised, and as a classifier."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.base import TransformerMixin

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Positive
from dsnn_bench.learning.encoding import Encoder, Encoding, Scale
from dsnn_bench.learning.som.lattice import (
    Match,
    class_counts,
    euclidean_closeness,
    squared_distances,
)
from dsnn_bench.learning.som.moves import NominalUpdate, UpdateRules
from dsnn_bench.learning.som.training import FINAL_RADIUS, FINAL_RATE, RATE, MapSchedule, train_map
from dsnn_bench.models.base import Model, idle_unless
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.similarity.gower import Gower, column_weights
from dsnn_bench.similarity.transformer import SimilaritySettings
from dsnn_bench.table.features import (
    Circular,
    Feature,
    Fuzzy,
    Linguistic,
    Numeric,
    Ordinal,
)
from dsnn_bench.table.table import Table

Rate = Annotated[float, Field(gt=0, le=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class Map(SimilaritySettings, Model):
    """The seven variants of Belanche (2002) are combinations of the settings from `encode` on."""

    size: Annotated[int, Field(ge=2)] | None = None
    steps: Annotated[int, Field(ge=0, le=10**9)] | None = None
    learning_rate: Rate = RATE
    final_learning_rate: Rate = FINAL_RATE
    radius: Positive | None = None
    final_radius: Positive = FINAL_RADIUS
    scale: Scale = "standard"
    encode: Encoding = "native"
    missing: Literal["skip", "flag"] = "skip"
    nominal_update: NominalUpdate = "shares"
    carry_remainder: bool = True
    linguistic: Literal["bells", "ranks"] = "bells"

    def _needs_complete_rows(self) -> bool:
        return self.missing == "flag"

    def _schedule(self, rows: int) -> MapSchedule:
        usual = MapSchedule.for_rows(rows, self.size)
        return replace(
            usual,
            steps=usual.steps if self.steps is None else self.steps,
            radius=self.radius or usual.radius,
            final_radius=self.final_radius,
            rate=self.learning_rate,
            final_rate=self.final_learning_rate,
        )

    def _organise(self, table: Table, seed: int) -> Match:
        self.encoder_: Encoder | None = None
        if self.encode == "native":
            seen = self._as_seen(table)
            gower = Gower.fit(seen, self._gower_options())
        else:
            self.encoder_, matrix = Encoder.fit_transform(table, self.encode, self.scale)
            seen = Table.of_numbers(matrix)
            gower = euclidean_closeness(column_weights(table, self.weights)[self.encoder_.sources])
        self.columns_ = seen.take(np.arange(0))
        schedule, rng = self._schedule(len(table)), generator(seed, "map")
        rules = UpdateRules(self.nominal_update, self.carry_remainder)
        self.lattice_ = train_map(seen, gower, schedule, rng, rules)
        match = self.lattice_.match(seen)
        self.quantization_error_ = float(1 - match.similarity.mean())
        self.topographic_error_ = self.lattice_.topographic_error(match)
        return match

    def _as_seen(self, table: Table) -> Table:
        if self.encoder_:
            return Table.of_numbers(self.encoder_.matrix(table))
        if self.linguistic == "ranks":
            return replace(table, features=tuple(map(_made_crisp, table.features)))
        return table

    def _best_units(self, table: Table) -> Ints:
        return self.lattice_.match(self._as_seen(table)).best

    def codebook(self) -> pd.DataFrame:
        """The units' weights in the columns' own terms, a row each.

        A bell is a pair (m, a). Of a nominal column's shares, it gives the largest one's level.
        """
        found: dict[int, Any] = {}
        for group in self.lattice_.groups:
            for column, positions in zip(group.columns, group.codebook(), strict=True):
                feature, partial = (
                    self.columns_.features[column],
                    self.lattice_.gower.partials[column],
                )
                values = positions * partial.unit + partial.origin
                if np.iscomplexobj(positions):
                    values = list(zip(positions.real, positions.imag, strict=True))
                elif isinstance(feature, Circular):
                    values %= feature.period
                elif self.encoder_:
                    values = values * self.encoder_.units[column] + self.encoder_.origins[column]
                else:
                    values = feature.decode(values)
                found[column] = values
        return pd.DataFrame({name: found[index] for index, name in enumerate(self.columns_.names)})

    def u_matrix(self) -> Floats:
        """Each unit's mean dissimilarity to the units beside it, laid out as the lattice."""
        return self.lattice_.u_matrix()


def _made_crisp(feature: Feature) -> Feature:
    if isinstance(feature, Linguistic):
        return Ordinal(levels=feature.levels, weight=feature.weight)
    return Numeric(weight=feature.weight) if isinstance(feature, Fuzzy) else feature


@dataclass(kw_only=True, eq=False, repr=False)
class KohonenMap(TransformerMixin, Map):
    """A heterogeneous self-organising map, trained with no target."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self._organise(self._learn_preparation(self._learn_table(X)), self._draw_seed())
        return self

    def predict(self, X: Any) -> Ints:
        """Each row's best unit, numbered row by row."""
        return self._best_units(self._prepare(X))

    def transform(self, X: Any) -> Floats:
        """Each row's position on the lattice, as (row, column)."""
        return np.column_stack(np.divmod(self.predict(X), self.lattice_.side)).astype(float)


@dataclass(kw_only=True, eq=False, repr=False)
class SOMClassifier(Map, Classifier):
    """A heterogeneous self-organising map whose units take their majority class."""

    effort = 3.0

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        match = self._organise(table, seed)
        self.counts_ = class_counts(match.best, y, self.lattice_.side)
        # The neighbourhood adds one row's worth: it labels empty units and breaks ties.
        around = np.exp(-np.sqrt(2 * squared_distances(self.lattice_.side))) @ self.counts_ + 1e-12
        votes = self.counts_ + around / around.sum(axis=1, keepdims=True)
        self.unit_probabilities_ = votes / votes.sum(axis=1, keepdims=True)

    def idle_settings(self) -> dict[str, str]:
        is_native = self.encode == "native"
        of_types = [
            "measure",
            "aggregation",
            "power",
            "nominal_update",
            "carry_remainder",
            "linguistic",
        ]
        return (
            self._idle_similarity_settings()
            | idle_unless(is_native, "with `encode: native`", of_types)
            | idle_unless(not is_native, "with another `encode`", ["scale"])
        )

    def _scores(self, table: Table) -> Floats:
        return self.unit_probabilities_[self._best_units(table)]

    def footprint(self, size: Size) -> Footprint:
        schedule = self._schedule(size.rows)
        units = float(schedule.side) ** 2
        return max(
            size.to_encode(self.encode),
            Footprint(24 * units * (units + size.widths[self.encode]), "size"),
            Footprint(32.0 * schedule.steps, "steps"),
        )

    def artifacts(self) -> dict[str, Any]:
        shape = (self.lattice_.side, self.lattice_.side)
        lattice = {
            "classes": self.classes_[self.unit_probabilities_.argmax(axis=1)]
            .reshape(shape)
            .tolist(),
            "hits": self.counts_.sum(axis=1).astype(int).reshape(shape).tolist(),
            "u_matrix": self.u_matrix().round(4).tolist(),
            "quantization_error": round(self.quantization_error_, 4),
            "topographic_error": round(self.topographic_error_, 4),
        }
        return {"map": lattice}
