"""Read the columns that divide the rows into subgroups, which the report scores separately."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, known
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.levels import as_text, match_levels
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.inference import guess_types
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.features import Discrete, Feature, Fuzzy, Numeric, feature_named

MISSING_LEVEL = "(missing)"
_MOST_LEVELS = 100
_MOST_NUMBERS_AS_LEVELS = 12
"""A column of numbers with more values than this is cut at its quartiles."""


def read_subgroups(
    reader: CellReader, names: Sequence[str], training: Dataset, training_reader: CellReader
) -> dict[str, pd.Categorical]:
    """Return each row's level in each of the named columns.

    `reader` holds the rows to label, which are the training file's or a test file's.
    `training_reader` always holds the training file's. A test file's levels begin with the training
    file's, so that equal levels get equal names.
    """
    subgroups = {}
    features = dict(zip(training.schema().names, training.schema().features, strict=True))
    for name in names:
        column = reader.find(name)
        feature = feature_named(name, features) or _type_if_measured(training_reader, name)
        if isinstance(feature, Numeric | Fuzzy):
            training_values = training_reader.numbers(training_reader.find(name), feature.missing)
            levels = _levels_of_numbers(reader.numbers(column, feature.missing), training_values)
        else:
            levels = reader.levels(column, feature.missing if feature else ())
        if levels.isna().any():
            names_so_far = dict.fromkeys([*levels.categories, MISSING_LEVEL])
            levels = levels.set_categories(list(names_so_far)).fillna(MISSING_LEVEL)
        if name in training.subgroups:
            levels = _named_as(levels, training.subgroups[name].categories.tolist())
        elif isinstance(feature, Discrete):
            levels = _named_as(levels, feature.levels)
        if (count := len(levels.remove_unused_categories().categories)) > _MOST_LEVELS:
            raise SettingError(
                f"{name!r} has {count:,} different values in {reader.table.source}, and a subgroup "
                f"column may have {_MOST_LEVELS}; add a column of broader levels to the file"
            )
        subgroups[name] = levels
    return subgroups


def _type_if_measured(reader: CellReader, name: str) -> Feature | None:
    """Return a numeric type for a column that is not a feature, if it holds measurements.

    Consecutive numbers from 0 or 1 are taken for codes, such as those of sites, and give None.
    """
    column = reader.find(name)
    (guess,) = guess_types([column], reader.missing).values()
    if not isinstance(guess.feature, Numeric):
        return None
    distinct = np.unique(known(reader.numbers(column, guess.feature.missing)))
    are_codes = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    return None if are_codes else guess.feature


def _levels_of_numbers(values: Floats, training: Floats) -> pd.Categorical:
    """Make each number a level, or cut at the training rows' quartiles if they have many values."""
    if len(np.unique(known(training))) <= _MOST_NUMBERS_AS_LEVELS:
        levels = pd.Categorical(values)
        return levels.rename_categories(list(map(as_text, levels.categories)))
    cuts = np.unique(np.nanquantile(training, [0.25, 0.5, 0.75], method="lower"))
    ends = list(map(as_text, cuts))
    between = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
    names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"]
    return pd.cut(values, [-np.inf, *cuts, np.inf], labels=names, ordered=False)


def _named_as(levels: pd.Categorical, names: Sequence[str]) -> pd.Categorical:
    """Respell each level as its match among `names`. Levels with no match come last."""
    current_names = levels.categories.tolist()
    spelt = [
        level if index is None else names[index]
        for level, index in zip(current_names, match_levels(current_names, names), strict=True)
    ]
    categories = pd.Index(dict.fromkeys([*names, *spelt]), dtype=object)
    return pd.Categorical.from_codes(categories.get_indexer(spelt)[levels.codes], categories)
