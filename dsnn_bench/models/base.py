"""What every model shares: imputation inside the fit, classes, seeds, hints for the runner."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from dsnn_bench.core.arrays import Array, Floats, Ints, row_blocks
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.settings import CheckedBy
from dsnn_bench.learning.imputation import Imputation, Imputer, fit_imputer
from dsnn_bench.models.class_weights import ClassWeight, class_weights, reweighted
from dsnn_bench.models.groups import group_codes
from dsnn_bench.table.estimator import TableEstimator
from dsnn_bench.table.table import Table

RandomState = Annotated[Any, CheckedBy(check_random_state, {"type": "integer"})]
_ROWS_PREDICTED_AT_ONCE = 2048


class IdleSettingWarning(UserWarning):
    pass


def idle_unless(condition: object, when: str, settings: Iterable[str]) -> dict[str, str]:
    return {} if condition else dict.fromkeys(settings, when)


class Size(NamedTuple):
    """A training table's rows, its columns, and its columns once one-hot encoded."""

    rows: int
    columns: int
    encoded: int


class Footprint(NamedTuple):
    """Roughly the memory that a fit needs, and the setting that lowers it."""

    bytes: float
    setting: str


@dataclass(kw_only=True, eq=False, repr=False)
class Model(TableEstimator):
    imputation: Imputation = "none"
    random_state: RandomState = None

    def _needs_complete_rows(self) -> bool:
        return False

    def _learn_imputer(self, table: Table) -> Table:
        method = self.imputation
        if method == "none" and self._needs_complete_rows():
            method = "indicator"
        self.imputer_: Imputer
        self.imputer_, filled = fit_imputer(table, method)
        return filled

    def _prepare(self, X: Any) -> Table:
        table = self._read_table(X)
        return self.imputer_.fill(table)

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Model):
    """A subclass gives `_fit` and `_scores`, which see typed tables and a `y` of class indices."""

    effort: ClassVar[float] = 1.0
    """A fit's time beside other models', roughly. The runner starts long jobs first."""

    # Unasked, scikit-learn's metadata routing would refuse groups that are meant for a splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    class_weight: ClassWeight = None

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        raise NotImplementedError

    def _scores(self, table: Table) -> Floats:
        """A column for each class: probabilities if `gives_probabilities`, else margins."""
        raise NotImplementedError

    def _weighted_scores(self, table: Table) -> Floats:
        scores = self._scores(table)
        if self.class_weight is not None and not self._trains_with_weights():
            return reweighted(scores, self.class_weights_)
        return scores

    def _decide(self, table: Table) -> tuple[Ints, Floats | None]:
        scores = self._weighted_scores(table)
        return scores.round(12).argmax(axis=1), scores

    def _trains_with_weights(self) -> bool:
        """If not, `class_weight` is applied to the probabilities."""
        return False

    def _weights_by_index(self) -> dict[int, float] | None:
        """`class_weight` for a scikit-learn model that is given class indices."""
        return None if self.class_weight is None else dict(enumerate(self.class_weights_.tolist()))

    def gives_probabilities(self) -> bool:
        return True

    def check_columns(self, table: Table) -> None:
        """Raise a `SettingError` if the settings do not suit this table's columns."""

    def idle_settings(self) -> dict[str, str]:
        """The settings that the others leave with no effect, and when each would have one."""
        return {}

    def footprint(self, size: Size) -> Footprint:
        return Footprint(32.0 * size.rows * size.encoded, "encode")

    def shared_stage(self) -> object:
        """Equal for the models that would repeat a costly stage, so that they run together."""
        return None

    def artifacts(self) -> dict[str, Any]:
        """Small arrays of the fitted model, as JSON values, for the report to draw."""
        return {}

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with equal `groups`, such as one patient's, stay together in any validation."""
        table = self._learn_table(X)
        for name, when in self.idle_settings().items():
            if getattr(self, name) != getattr(type(self), name):
                warnings.warn(
                    f"`{name}` has no effect; it would {when}", IdleSettingWarning, stacklevel=2
                )
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(table.values, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the training rows hold only one class; at least two are needed")
        if self.class_weight is not None:
            self.class_weights_ = class_weights(self.class_weight, self.classes_, codes)
        table = replace(self._learn_imputer(table), groups=group_codes(groups, y))
        self._fit(table, codes, self._draw_seed())
        return self

    def predict_with_scores(self, X: Any) -> tuple[Array, Floats | None]:
        """Classes and scores from one pass."""
        table = self._prepare(X)
        blocks = row_blocks(len(table), 1, _ROWS_PREDICTED_AT_ONCE)
        codes, scores = zip(*(self._decide(table.take(block)) for block in blocks), strict=True)
        stacked = None if scores[0] is None else np.vstack(scores)
        return self.classes_[np.concatenate(codes)], stacked

    def predict(self, X: Any) -> Array:
        return self.predict_with_scores(X)[0]

    @available_if(lambda self: self.gives_probabilities())
    def predict_proba(self, X: Any) -> Floats | None:
        return self.predict_with_scores(X)[1]

    @available_if(lambda self: not self.gives_probabilities())
    def decision_function(self, X: Any) -> Floats | None:
        margins = self.predict_with_scores(X)[1]
        return margins[:, 1] if margins is not None and margins.shape[1] == 2 else margins


def margins_by_class(margins: Floats) -> Floats:
    """scikit-learn gives one margin for two classes; we keep a column for each."""
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
