"""The libraries' parameters that would do nothing, or something other than they say."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from dsnn_bench.core.errors import SettingError, under
from dsnn_bench.core.importing import package_of
from dsnn_bench.core.levels import as_text, find_names
from dsnn_bench.kinds.clashes import names_of, with_usual_names
from dsnn_bench.kinds.nested_settings import nested_settings
from dsnn_bench.table.features import Circular, Compound
from dsnn_bench.table.table import Table

Params = Mapping[str, Any]

_FRACTIONS = "subsample pos_bagging_fraction neg_bagging_fraction"
_NEEDS: Mapping[str, Mapping[str, Sequence[tuple[str, Any]]]] = {
    "lightgbm.LGBM": {
        _FRACTIONS: [("subsample_freq", 1), ("boosting_type", "rf")],
        "subsample_freq": [(name, 0.8) for name in _FRACTIONS.split()],
        "drop_rate max_drop skip_drop uniform_drop drop_seed": [("boosting_type", "dart")],
        "top_rate other_rate": [("data_sample_strategy", "goss"), ("boosting_type", "goss")],
        "linear_lambda": [("linear_tree", True)],
        "alpha": [("objective", "quantile"), ("objective", "huber")],
        "fair_c": [("objective", "fair")],
        "tweedie_variance_power": [("objective", "tweedie")],
    },
    "sklearn.svm.SV": {"degree": [("kernel", "poly")]},
    "sklearn.ensemble.GradientBoosting": {"validation_fraction tol": [("n_iter_no_change", 10)]},
    "sklearn.ensemble.HistGradientBoosting": {
        "n_iter_no_change validation_fraction tol scoring": [("early_stopping", True)],
        "quantile": [("loss", "quantile")],
    },
}
"""By the start of a class's import path, the parameters that work only beside another setting.

Any one of the listed settings will do. A text is the very value that the setting needs. Any other
value is only an example, as the setting just has to be turned on.
"""

LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost")
MONOTONE = ("monotone_constraints", "monotonic_cst")
_FOR_EACH_COLUMN = {
    **dict.fromkeys([*MONOTONE, "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"], 0),
    **dict.fromkeys(["first_feature_use_penalties", "per_object_feature_penalties"], 0),
    **dict.fromkeys(["feature_contri", "feature_weights"], 1),
    "max_bin_by_feature": 255,
}
"""The parameters that have a value for each column, with the value of one that is not named."""
_LISTS_OF_COLUMNS = ["interaction_constraints", "interaction_cst", "ignored_features"]
_LISTS_OF_COLUMNS += ["cat_features", "categorical_features", "categorical_feature"]


def idle_params(path: str, params: Params) -> dict[str, str]:
    """Map each parameter that the class at `path` would ignore to when it would have an effect."""
    package = package_of(path)

    def is_set(name: str, wanted: Any) -> bool:
        values = [params[alias] for alias in names_of(package, name) if alias in params]
        if isinstance(wanted, str):
            return wanted in values
        return any(value and not isinstance(value, str) for value in values)

    idle: dict[str, str] = {}
    for start, needs in _NEEDS.items():
        for names, options in needs.items():
            if path.startswith(start) and not any(is_set(*option) for option in options):
                needed, example = options[0]
                aliases = [alias for name in names.split() for alias in names_of(package, name)]
                idle |= dict.fromkeys(aliases, f"with `{needed}: {str(example).lower()}`")
    return {name: when for name, when in idle.items() if name in params}


def check_named_columns(package: str, params: Params, table: Table) -> None:
    """Refuse a column that the table lacks, or a monotone constraint on one that has no order."""
    by_position = with_positions(package, params, table.names)
    for name in by_position.keys() & MONOTONE:
        for column, sign in zip(table.features, by_position[name] or (), strict=False):
            if sign and (isinstance(column, Circular | Compound) or not column.ordered):
                raise SettingError(f"a {column.type} column has no order for it to follow", (name,))


def refuse_positions(package: str, params: Params) -> None:
    """Refuse a parameter that gives columns by position, as a model gets them in another order."""
    for name, value in _about_columns(package, params).items():
        if name in _FOR_EACH_COLUMN and not isinstance(value, dict):
            example = "{size: 1, age: -1}"
        elif name in _LISTS_OF_COLUMNS and any(type(v) is int for _, v in nested_settings(value)):
            example = "[size, age]"
        else:
            continue
        problem = "it goes by the columns' positions, which are not the file's; name them, as in"
        raise SettingError(f"{problem} {example}", (name,))


def with_positions(package: str, params: Params, columns: Sequence[str] | None) -> dict[str, Any]:
    """Replace the columns' names in `params` by their positions, which every library takes.

    `columns` names the feature that each input column comes from. If that is not known yet, the
    parameters about columns are left out.
    """
    refuse_positions(package, params)
    converted = with_usual_names(package, params)
    for name, value in _about_columns(package, params).items():
        del converted[name]
        if columns is None:
            continue
        with under(name):
            is_per_column = name in _FOR_EACH_COLUMN
            listed = (
                _for_each(name, value, columns) if is_per_column else _positions(value, columns)
            )
        if package == "xgboost":  # It would read the items of a list as the columns' names.
            converted[name] = tuple(listed) if is_per_column else json.dumps(listed)
        else:
            converted[name] = listed
    return converted


def _about_columns(package: str, params: Params) -> dict[str, Any]:
    """Return the parameters that give columns. A word such as `pairwise` gives none."""
    if package not in LIBRARIES:
        return {}
    return {
        name: value
        for name, value in with_usual_names(package, params).items()
        if (name in _FOR_EACH_COLUMN or name in _LISTS_OF_COLUMNS)
        and value is not None
        and not (isinstance(value, str) and value.isidentifier())
    }


def _for_each(name: str, values: Mapping[Any, Any], columns: Sequence[str]) -> list[Any]:
    named = find_names("feature", list(map(as_text, values)), list(dict.fromkeys(columns)))
    if name in MONOTONE and (split := [column for column in named if columns.count(column) > 1]):
        raise SettingError(f"{split[0]!r} is encoded as several columns, which have no one order")
    by_name = dict(zip(named, values.values(), strict=True))
    return [by_name.get(column, _FOR_EACH_COLUMN[name]) for column in columns]


def _positions(names: Any, columns: Sequence[str]) -> list[Any]:
    if not isinstance(names, list | tuple):
        raise SettingError("expected a list of columns, inside another list as it is one value")
    if not all(isinstance(name, str) for name in names):
        return [_positions(group, columns) for group in names]
    named = find_names("feature", names, list(dict.fromkeys(columns)))
    return [position for position, column in enumerate(columns) if column in named]
