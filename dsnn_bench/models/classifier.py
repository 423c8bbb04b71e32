"""What the classifiers share: classes, their weights, and probabilities or margins."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from dsnn_bench.core.arrays import TIE_DECIMALS, Array, Floats, Ints, class_indicators
from dsnn_bench.core.errors import InputError, SettingError, unknown
from dsnn_bench.core.levels import as_text, match_levels
from dsnn_bench.core.settings import CheckedBy
from dsnn_bench.models.base import Learner, group_codes
from dsnn_bench.table.table import Table

_BALANCED = "balanced"


def _check_class_weight(value: Any) -> Any:
    if value is None or value == _BALANCED:
        return value
    if not isinstance(value, Mapping):
        raise SettingError(f"expected {_BALANCED}, or {{class: weight}}; got {value!r:.60}")
    for weight in value.values():
        if not isinstance(weight, int | float | np.number) or not 0 < weight < np.inf:
            raise SettingError(f"a weight is a number over 0; got {weight!r:.60}")
    return value


ClassWeight = Annotated[
    Literal["balanced"] | Mapping[Any, float] | None,
    CheckedBy(_check_class_weight, {"anyOf": [{"enum": [_BALANCED, None]}, {"type": "object"}]}),
]


def class_weights(setting: Any, classes: Array, sizes: Array) -> Floats:
    """Return each class's weight under this setting. A class that a mapping omits weighs 1."""
    if setting == _BALANCED:
        return sizes.sum() / (len(classes) * sizes)
    names, keys = list(map(as_text, classes)), list(map(as_text, setting))
    matched_keys = [
        key if index is None else names[index]
        for key, index in zip(keys, match_levels(keys, names), strict=True)
    ]
    given = dict(zip(matched_keys, setting.values(), strict=True))
    unknown_names = [name for name in given if name not in names]
    # As in scikit-learn, a mapping that covers every class may also name others, because a fold
    # can lack a class.
    if unknown_names and set(names) - set(given):
        raise SettingError(unknown("class", unknown_names[0], names), ("class_weight",))
    return np.array([given.get(name, 1) for name in names], dtype=float)


def reweighted(probabilities: Floats, weights: Floats) -> Floats:
    """Multiply each class's probability by its weight, and scale each row to sum to 1.

    A calibrated model trained on the weighted loss would give the same (Elkan, 2001).
    """
    weighted = probabilities * weights
    return weighted / weighted.sum(axis=1, keepdims=True)


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Learner):
    """The base of the classifiers.

    A subclass implements `_fit` and `_scores`, which get typed tables and a `y` of class indices.

    Parameters
    ----------
    class_weight
        How much a mistake on each class costs. A dict gives weights by the values of `y`, and a
        class that it leaves out weighs 1. "balanced" weighs each class inversely to its number of
        rows. With weights, predicted probabilities no longer estimate the true risk.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, in sorted order.
    """

    class_weight: ClassWeight = None

    def _learn_target(self, y: Array, weights: Floats | None) -> Ints:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the training rows hold only one class; at least two are needed")
        if self.class_weight is not None:
            sizes = np.bincount(codes, weights)
            self.class_weights_ = class_weights(self.class_weight, self.classes_, sizes)
        return codes

    def _groups_to_validate_by(self, groups: Ints | None, y: Ints) -> Ints | None:
        codes = super()._groups_to_validate_by(groups, y)
        return None if codes is None else _split_single_group_classes(codes, y)

    def _targets(self, y: Ints) -> Floats:
        return class_indicators(y)

    def _strata(self, y: Ints) -> Ints:
        return y

    def _scores(self, table: Table) -> Floats:
        """Return a column for each class: probabilities if `gives_probabilities`, else margins."""
        raise NotImplementedError

    def _weighted_scores(self, table: Table) -> Floats:
        scores = self._scores(table)
        if self.class_weight is not None and not self._trains_with_weights():
            return reweighted(scores, self.class_weights_)
        return scores

    def _decide(self, table: Table) -> tuple[Ints, Floats | None]:
        """Return the index of each row's likeliest class, and the scores if the model has any."""
        scores = self._weighted_scores(table)
        return scores.round(TIE_DECIMALS).argmax(axis=1), scores

    def _trains_with_weights(self) -> bool:
        """Return whether training uses `class_weight`. If not, it reweights the probabilities."""
        return not self.gives_probabilities()  # Margins cannot be reweighted.

    def _weights_by_index(self) -> dict[int, float] | None:
        """Return `class_weight` for a scikit-learn model that is trained on class indices."""
        return None if self.class_weight is None else dict(enumerate(self.class_weights_.tolist()))

    def gives_probabilities(self) -> bool:
        """Return whether the model has `predict_proba`. If not, it has `decision_function`."""
        return True

    def predict_with_scores(self, X: Any) -> tuple[Array, Floats | None]:
        """Return the predicted classes and their scores, from one pass over the rows."""
        codes, scores = zip(*map(self._decide, self._blocks(X)), strict=True)
        stacked = None if scores[0] is None else np.vstack(scores)
        return self.classes_[np.concatenate(codes)], stacked

    def predict(self, X: Any) -> Array:
        """Predict each row's class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes_` for each row.
        """
        return self.predict_with_scores(X)[0]

    @available_if(lambda self: self.gives_probabilities())
    def predict_proba(self, X: Any) -> Floats | None:
        """Predict each row's class probabilities.

        A model that gives only margins has `decision_function` instead of this method.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, with a column for each of `classes_`.
        """
        return self.predict_with_scores(X)[1]

    @available_if(lambda self: not self.gives_probabilities())
    def decision_function(self, X: Any) -> Floats | None:
        """Return each row's margins, which are larger for likelier classes.

        Only a model that has no `predict_proba` has this method.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            A column for each of `classes_`. With two classes, only the margin of the second.
        """
        margins = self.predict_with_scores(X)[1]
        return margins[:, 1] if margins is not None and margins.shape[1] == 2 else margins


def margins_by_class(margins: Floats) -> Floats:
    """Return a margin for each class. For two classes, scikit-learn gives only the second's."""
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def _split_single_group_classes(codes: Ints, y: Ints) -> Ints | None:
    """If all of a class's rows are in one group, make each of them a group of its own.

    Leaving out a class's only group would teach the model never to predict that class.
    """
    by_class = pd.Series(codes).groupby(y)
    is_lone = ((by_class.transform("nunique") == 1) & (by_class.transform("size") > 1)).to_numpy()
    if not is_lone.any():
        return codes
    warnings.warn(
        "a class has all its training rows in one group, so they are validated one by one, "
        "and its probabilities may be too sure",
        stacklevel=4,
    )
    return group_codes(np.where(is_lone, -1 - np.arange(len(y)), codes), len(y))
