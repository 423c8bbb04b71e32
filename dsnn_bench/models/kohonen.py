"""The Kohonen map as estimators: unsupervised, and as a classifier."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Positive
from dsnn_bench.learning.encoding import Encoder, Encoding, Scale
from dsnn_bench.learning.som.lattice import (
    FINAL_RADIUS,
    FINAL_RATE,
    RATE,
    MapSchedule,
    Match,
    class_counts,
    euclidean_closeness,
    squared_distances,
    train_map,
)
from dsnn_bench.learning.som.moves import NominalUpdate, UpdateRules
from dsnn_bench.models.base import PreparingEstimator, idle_unless
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.similarity.gower import Gower, column_weights
from dsnn_bench.similarity.transformer import SimilaritySettings
from dsnn_bench.table.features import Circular, Feature, Fuzzy, Linguistic, Numeric, Ordinal
from dsnn_bench.table.table import Table

Rate = Annotated[float, Field(gt=0, le=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class Map(SimilaritySettings, PreparingEstimator):
    """What the unsupervised map and the classifier share.

    The seven variants of Belanche (2002) are combinations of `measure` and the settings from
    `encode` on. docs/reference/methods.md lists them.

    Parameters
    ----------
    size
        The number of units along each side of the lattice, at least 2. None gives about
        5 sqrt(rows) units in all, and at most 12 x 12.
    steps
        The number of training steps, each on one row. None gives 20 for each unit, and at least
        1,000. With 0, the map stays untrained.
    learning_rate
        The learning rate at the first step, over 0 and at most 1.
    final_learning_rate
        The learning rate at the last step. The rate falls geometrically, and never rises.
    radius
        The neighbourhood's radius on the lattice at the first step. None gives half of `size`.
    final_radius
        The radius at the last step. A smaller one fits the rows closer, but orders the map less.
    scale
        How encoded numbers are scaled: to a mean of 0 and a standard deviation of 1, to the range
        from 0 to 1, or not at all. It is not used with `encode="native"`.
    encode
        With "native", the units hold values of the columns' own types, and are compared with rows
        by Gower's similarity. The others encode rows as numbers, and use Euclidean distance.
        "onehot" gives each level a column, "codes" numbers the levels, and "ranks" is one-hot only
        for unordered levels.
    missing
        With "skip", a missing cell is left out of comparisons and updates. With "flag", missing
        cells are imputed, by default as `imputation="indicator"` does.
    nominal_update
        How a unit moves in a nominal column. With "shares", it holds a share of each level, and
        moves those as numbers. With "chance", it takes the row's level with a probability equal to
        the step's size, and with "memory" those probabilities add up over the attempts. With
        "round", it moves along the levels' codes.
    carry_remainder
        Whether an ordinal column carries what rounding leaves over to the next step. Without that,
        a small step can never reach the next level.
    linguistic
        Whether linguistic and fuzzy columns are compared as bell curves, or with "ranks" as plain
        ordinal and numeric columns.

    Attributes
    ----------
    quantization_error_ : float
        The mean of 1 - similarity between a training row and its best unit. For encoded rows, it
        is the mean squared difference.
    topographic_error_ : float
        The share of the training rows whose two best units do not touch on the lattice.
    """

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
        """Train the map, and return how the training rows match its units."""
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
        """Return the rows in the form in which the units are compared with them."""
        if self.encoder_:
            return Table.of_numbers(self.encoder_.matrix(table))
        if self.linguistic == "ranks":
            return replace(table, features=tuple(map(_made_crisp, table.features)))
        return table

    def _best_units(self, table: Table) -> Ints:
        return self.lattice_.match(self._as_seen(table)).best

    def codebook(self) -> pd.DataFrame:
        """Return the values that the units hold, in the columns' own units and levels.

        Returns
        -------
        DataFrame
            A row for each unit, numbered row by row of the lattice. Where a unit holds shares of a
            nominal column's levels, the level with the largest share is shown. A bell curve is
            shown as the pair of its centre and its sharpness.
        """
        check_is_fitted(self)
        by_column: dict[int, Any] = {}
        for group in self.lattice_.groups:
            for column, positions in zip(group.columns, group.codebook(), strict=True):
                feature = self.columns_.features[column]
                partial = self.lattice_.gower.partials[column]
                values = positions * partial.unit + partial.origin
                if np.iscomplexobj(positions):
                    values = list(zip(positions.real, positions.imag, strict=True))
                elif isinstance(feature, Circular):
                    values %= feature.period
                elif self.encoder_:
                    values = values * self.encoder_.units[column] + self.encoder_.origins[column]
                else:
                    values = feature.decode(values)
                by_column[column] = values
        return pd.DataFrame(
            {name: by_column[index] for index, name in enumerate(self.columns_.names)}
        )

    def u_matrix(self) -> Floats:
        """Return each unit's mean dissimilarity to the units beside it.

        Returns
        -------
        ndarray of shape (size, size)
            The values, laid out as the lattice. High values mark borders between clusters.
        """
        check_is_fitted(self)
        return self.lattice_.u_matrix()


def _made_crisp(feature: Feature) -> Feature:
    """Turn a linguistic feature into an ordinal one, and a fuzzy feature into a numeric one."""
    if isinstance(feature, Linguistic):
        return Ordinal(levels=feature.levels, weight=feature.weight)
    return Numeric(weight=feature.weight) if isinstance(feature, Fuzzy) else feature


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class KohonenMap(TransformerMixin, Map):
    """A self-organising map for mixed types and missing cells, trained with no target.

    The map is a square lattice of units, each holding a value for every column, like a typical row.
    Training pulls each row's most similar unit, and that unit's neighbours, towards the row.
    Similar rows end up close together, which gives a two-dimensional picture of the table.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> som = KohonenMap(size=3, random_state=0).fit(X)
    >>> som.codebook().shape, som.u_matrix().shape
    ((9, 2), (3, 3))
    >>> positions = som.set_output(transform="pandas").transform(X)
    >>> positions.columns.tolist()
    ['map_row', 'map_column']
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the map.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The training rows. NaN or None marks a missing cell.
        y : None
            Ignored. It is accepted so that the estimator fits in a pipeline.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._organise(self._learn_preparation(self._learn_table(X)), self._new_seed())
        return self

    def predict(self, X: Any) -> Ints:
        """Return each row's best unit, which is the one most similar to it.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows,)
            The units' numbers, from 0 and row by row of the lattice, as in `codebook`.
        """
        return self._best_units(self._prepare(X))

    def transform(self, X: Any) -> Floats:
        """Return the position of each row's best unit on the lattice.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The unit's row and column, from 0.
        """
        return np.column_stack(np.divmod(self.predict(X), self.lattice_.side)).astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str or None, default=None
            The names of the input columns. They are only checked against those that `fit` saw.

        Returns
        -------
        ndarray of shape (2,)
            "map_row" and "map_column".
        """
        self._check_input_features(input_features)
        return np.array(["map_row", "map_column"], dtype=object)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SOMClassifier(Map, Classifier):
    """A self-organising map for mixed types, whose units take their majority class.

    The map is a square lattice of units, each holding a value for every column, like a typical row.
    Training pulls each row's most similar unit, and that unit's neighbours, towards the row.
    The classes play no part in that. Afterwards, a row gets the class shares of the training rows
    at its best unit, smoothed by those of the units around it.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = SOMClassifier(size=4, random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """

    effort = 3.0

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        match = self._organise(table, seed)
        self.counts_ = class_counts(match.best, y, self.lattice_.side, table.relative_weights)
        # Each unit's neighbourhood casts one more vote, which settles empty units and ties.
        around = np.exp(-np.sqrt(2 * squared_distances(self.lattice_.side))) @ self.counts_ + 1e-12
        votes = self.counts_ + around / around.sum(axis=1, keepdims=True)
        self.unit_probabilities_ = votes / votes.sum(axis=1, keepdims=True)

    def uses_measures(self) -> bool:
        return self.encode == "native"

    def idle_settings(self) -> dict[str, str]:
        is_native = self.encode == "native"
        native_only = [
            "measure",
            "aggregation",
            "power",
            "nominal_update",
            "carry_remainder",
            "linguistic",
        ]
        return (
            self._idle_similarity_settings()
            | idle_unless(is_native, "with `encode: native`", native_only)
            | idle_unless(not is_native, "with another `encode`", ["scale"])
        )

    def _scores(self, table: Table) -> Floats:
        return self.unit_probabilities_[self._best_units(table)]

    def artifacts(self) -> dict[str, Any]:
        shape = (self.lattice_.side, self.lattice_.side)
        unit_classes = self.classes_[self.unit_probabilities_.argmax(axis=1)]
        lattice = {
            "classes": unit_classes.reshape(shape).tolist(),
            "hits": np.ceil(self.counts_.sum(axis=1)).astype(int).reshape(shape).tolist(),
            "u_matrix": self.u_matrix().round(4).tolist(),
            "quantization_error": round(self.quantization_error_, 4),
            "topographic_error": round(self.topographic_error_, 4),
        }
        return {"map": lattice}
