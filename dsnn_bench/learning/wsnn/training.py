"""Train the weighted SNN's layers on the columns that pass screening, with held-out scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.seeds import generator
from dsnn_bench.learning.validation import effective_row_weights, fold_masks
from dsnn_bench.learning.wsnn.additive import AdditiveLayer, fit_additive_layer
from dsnn_bench.learning.wsnn.blend import Blend, BlendAggregation, Blends
from dsnn_bench.learning.wsnn.columns import Axes, Distance, RankAndSize, fit_axes, fit_distance
from dsnn_bench.learning.wsnn.embedding import Embeddings
from dsnn_bench.learning.wsnn.evidence import Evidence, split_into_blocks
from dsnn_bench.learning.wsnn.experts import fit_experts, fit_regions
from dsnn_bench.learning.wsnn.kernel_layer import KernelRegression
from dsnn_bench.learning.wsnn.stacking import Layer, TrainedLayer
from dsnn_bench.learning.wsnn.targets import Target
from dsnn_bench.learning.wsnn.trend import fit_trend
from dsnn_bench.table.features import Feature
from dsnn_bench.table.table import Table

MOST_EXACT_ROWS = 4000
"""Beyond this many rows, local experts take the place of one exact kernel regression."""
_MOST_TREND_COLUMNS = 2000
"""Up to this many columns, the trend layer uses them all, without screening."""
_LEAST_ROWS_PER_PARAMETER = 20
"""With fewer rows than this, the held-out scores come from training all layers again in folds."""
_OTHER_PARAMETERS = 4
"""The number of parameters that are counted besides one weight for each column."""
_FOLDS = 4
_MOST_STRETCH, _ROWS_FOR_HALF_THE_STRETCH = 0.9, 1000
"""On a very large table, this share of a number's position in the blend follows its effect."""

_LEAST_ROOM, _ROWS_PER_COLUMN = 100, 5
"""There is room for 100 columns, or for one column per 5 rows if that is more."""
_LEAST_KEPT, _FALSE_DISCOVERY_RATE = 10, 0.5
_WIDESPREAD_SIGNAL = 3
"""If the mean p-value is this many standard errors below 0.5, the whole room is filled.

Many columns then carry a little signal each, though few may pass the test.
"""


@dataclass(frozen=True, eq=False)
class LayerSettings:
    """The settings that decide which layers are trained, and on which columns and prototypes."""

    declared: Floats
    """Each column's weight as the user declared it. A column of weight 0 is not used."""
    aggregation: BlendAggregation
    learns_weights: bool
    """If false, the blend is the only layer, as the others would learn their own weights."""
    prototypes: Ints | None
    """The prototypes' row indices, in ascending order.

    None means all rows, which a large table shares out among local experts.
    """
    limits_prototypes: bool
    """If true, the model may know only the prototypes.

    It then has no additive layer, which would learn effects beyond them.
    """
    has_trend: bool = False

    @property
    def has_main_effects(self) -> bool:
        """Whether there are layers that take each column by itself."""
        return (
            self.learns_weights
            and self.aggregation != "multiplicative"
            and not self.limits_prototypes
        )


class ColumnUse(NamedTuple):
    """How the layers read the table, for explanations."""

    blend: Blend
    typical_distances: Floats
    """Each column's mean distance between training rows."""
    columns: Ints
    """The indices of the columns that any layer reads."""


def train_layers(
    shuffled: Table, target: Target, settings: LayerSettings, seed: int
) -> tuple[list[TrainedLayer], ColumnUse]:
    """Train every layer that the settings call for, each with held-out scores for stacking."""
    # A constant column gets weight 0, unless that would leave no column.
    varying = settings.declared * [len(np.unique(cells)) > 1 for cells in shuffled.values.T]
    if varying.any():
        settings = replace(settings, declared=varying)
    trained, column_use = _train_once(shuffled, target, settings, seed)
    effective_rows = effective_row_weights(target.values, shuffled).sum()
    parameters = np.count_nonzero(settings.declared) + _OTHER_PARAMETERS
    if settings.learns_weights and effective_rows < _LEAST_ROWS_PER_PARAMETER * parameters:
        # The weights have all but memorised these rows, so leaving one out would flatter them.
        # A table wide enough to be screened always comes here.
        _cross_validate(trained, shuffled, target, settings, seed)
    return trained, column_use


def _train_once(
    table: Table, target: Target, settings: LayerSettings, seed: int
) -> tuple[list[TrainedLayer], ColumnUse]:
    learns, aggregation = settings.learns_weights, settings.aggregation
    declared = settings.declared
    if learns:
        declared = screened(table, target.indicators, declared)
    columns = np.flatnonzero(declared)
    axes = fit_axes(table, columns)
    blocks = split_into_blocks(table, len(columns))

    block_tables = [table.take(rows) for rows in blocks]
    distances = [fit_distance(*column) for column in table.columns()]
    main_effects = []
    if settings.has_main_effects:
        main_effects.append(fit_additive_layer(table, target, axes, declared))
        distances = _stretched(distances, main_effects[0].layer, len(table))

    blends = Blends(distances, block_tables, declared, aggregation, each_weight=learns)
    parameters, noise = Evidence(blends, table, target, blocks).best()
    blend, typical = blends.at(parameters), blends.typical
    # This frees much memory, as `blends` holds every column's distances in every block.
    del blends
    regressions = [KernelRegression(blend, noise, table, target.scaled)]
    regions = None
    if learns and aggregation != "additive":
        embeddings = Embeddings(block_tables, axes, declared, target.freedom)
        parameters, noise = Evidence(embeddings, table, target, blocks).best()
        embedding = embeddings.at(parameters)
        regressions.append(KernelRegression(embedding, noise, table, target.scaled))
        if settings.prototypes is None and len(table) > MOST_EXACT_ROWS:
            regions = fit_regions(embedding, table, generator(seed, "regions"))

    prototypes = np.arange(len(table)) if settings.prototypes is None else settings.prototypes
    trained = [
        fit_experts(regression, regions) if regions else regression.layer(prototypes)
        for regression in regressions
    ]
    if settings.has_main_effects and settings.has_trend:
        # A ridge can sum many weak columns, which screening would set aside.
        if np.count_nonzero(settings.declared) <= _MOST_TREND_COLUMNS:
            declared, columns = settings.declared, np.flatnonzero(settings.declared)
        main_effects.append(fit_trend(table, target.scaled, declared))
    return trained + main_effects, ColumnUse(blend, typical, columns)


def _stretched(distances: list[Distance], additive: Layer, rows: int) -> list[Distance]:
    """Set each column's numbers further apart where the additive layer's effect changes.

    This lets the blend follow thresholds. A small table is stretched less, as its effects are
    less certain.
    """
    assert isinstance(additive, AdditiveLayer)
    share = _MOST_STRETCH * rows / (rows + _ROWS_FOR_HALF_THE_STRETCH)
    stretched = list(distances)
    for column, knots, effects in additive.curves():
        if isinstance(scale := distances[column].similarity, RankAndSize):
            similarity = scale.stretched(knots, effects, share)
            stretched[column] = replace(distances[column], similarity=similarity)
    return stretched


def _cross_validate(
    trained: list[TrainedLayer], table: Table, target: Target, settings: LayerSettings, seed: int
) -> None:
    """Replace each row's held-out scores with those of layers trained without the row's fold."""
    for held in fold_masks(len(table), table.groups, _FOLDS):
        others = table.take(~held)
        fold_settings = settings
        if settings.prototypes is not None:
            # Choosing prototypes again costs too much, so take as many of the shuffled rows.
            prototypes = np.arange(len(others))[: len(settings.prototypes)]
            fold_settings = replace(settings, prototypes=prototypes)
        retrained, _ = _train_once(others, target.take(~held), fold_settings, seed)
        for (_, held_out), (layer, _) in zip(trained, retrained, strict=True):
            held_out[held] = layer.scores(table.take(held))


def screened(table: Table, indicators: Floats, declared: Floats) -> Floats:
    """Return the declared weights, with 0 for the least informative columns of a wide table.

    This screening comes before any weight is learned.
    """
    columns = np.flatnonzero(declared)
    room = max(_LEAST_ROOM, len(table) // _ROWS_PER_COLUMN)
    if len(columns) <= room:
        return declared
    features, values = table.features, table.values
    p_values = np.array(
        [_p_value(features[column], values[:, column], indicators) for column in columns]
    )
    weakest_last = np.argsort(np.log(p_values.clip(1e-300)).round(9), kind="stable")
    weights = declared.copy()
    weights[columns[weakest_last[_count_to_keep(p_values, room) :]]] = 0
    return weights


def _count_to_keep(p_values: Floats, room: int) -> int:
    """Return how many columns to keep, which is at most `room`.

    Spare room is no reason to keep more: noise that passes looks like signal to the layers.
    """
    # Without any signal, p-values are uniform, with a mean of 0.5 and a variance of 1/12.
    below_chance = (0.5 - p_values.mean()) * np.sqrt(12 * len(p_values))
    if below_chance > _WIDESPREAD_SIGNAL:
        return room
    passed = stats.false_discovery_control(p_values) <= _FALSE_DISCOVERY_RATE
    return int(np.clip(passed.sum(), _LEAST_KEPT, room))


def _p_value(feature: Feature, cells: Floats, indicators: Floats) -> float:
    """Return the p-value of a χ² test that a column does not differ between the classes.

    It compares the classes' means on each axis, and for an ordered column their spreads too.
    """
    points = Axes.fit(feature, cells)(cells)
    if feature.ordered:
        points = np.column_stack([points, np.abs(points[:, 0])])
    centred, sizes = points - points.mean(axis=0), indicators.sum(axis=0)
    between = np.square(centred.T @ indicators) @ (1 / sizes.clip(1))
    statistic = (between / centred.var(axis=0).clip(1e-12)).max(initial=0)
    freedom = max(np.count_nonzero(sizes) - 1, 1)
    smallest_p = min(stats.chi2.sf(statistic, freedom), 1 - 1e-12)
    # Šidák's correction allows for taking the smallest p-value over the axes.
    return float(-np.expm1(max(len(between), 1) * np.log1p(-smallest_p)))
