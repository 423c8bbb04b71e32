"""Any scikit-learn-compatible estimator, named by its import path."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any, ClassVar

from sklearn.utils.validation import has_fit_parameter

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import SettingError, under, unknown
from dsnn_bench.learning.encoding import Encoder, Encoding, Scale
from dsnn_bench.learning.imputation import MISSING_LEVEL
from dsnn_bench.models.base import Learner
from dsnn_bench.models.class_weights import reweighted
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.foreign.answers import (
    checked_classes,
    checked_margins,
    checked_probabilities,
    checked_values,
    in_class_order,
)
from dsnn_bench.models.foreign.code import Role, find_estimator
from dsnn_bench.models.foreign.seeding import (
    global_seed,
    is_seed_a_guess,
    seed_argument,
    takes_any_argument,
)
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class External(Learner):
    role: ClassVar[Role]
    effort = 3.0
    _seed = 0
    estimator: str = ""
    params: dict[str, Any] | None = None
    encode: Encoding = "onehot"
    scale: Scale = "standard"

    def _kind(self) -> type:
        return find_estimator(self.estimator, self.role)

    def check_settings(self) -> None:
        super().check_settings()
        with under("estimator"):
            kind = self._kind()
        if not takes_any_argument(kind):
            accepted = inspect.signature(kind).parameters
            for name in self.params or {}:
                if name not in accepted:
                    raise SettingError(unknown("parameter", name, accepted), ("params", name))
        try:
            # scikit-learn's own classes can check their values without any data.
            inner = self.instantiate()
            if hasattr(inner, "_parameter_constraints"):
                inner._validate_params()
        except (TypeError, ValueError) as error:
            raise SettingError(str(error), ("params",)) from None

    def _arguments(self) -> dict[str, Any]:
        return _with_integer_keys(self.params or {})

    def instantiate(self, seed: int | None = None, categorical: list[str] | None = None) -> Any:
        kind, params = self._kind(), self._arguments()
        accepted = inspect.signature(kind).parameters
        if "cat_features" in accepted:
            params.setdefault("cat_features", categorical)
        if (name := seed_argument(kind, params)) and (seed is not None or name in accepted):
            params[name] = self._seed if seed is None else seed
        return kind(**params)

    def _needs_complete_rows(self) -> bool:
        return self.encode != "native"

    def footprint(self, size: Size) -> Footprint:
        return size.to_encode(self.encode)

    def _fit_arguments(self, table: Table, y: Array) -> dict[str, Any]:
        takes_groups = table.groups is not None and has_fit_parameter(self._kind(), "groups")
        return {"groups": table.groups} if takes_groups else {}

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        self.encoder_, matrix = Encoder.fit_transform(table, self.encode, self.scale)
        # CatBoost must be told which columns are categorical, and takes no NaN in them.
        kind = self._kind()
        self.names_missing_ = "cat_features" in inspect.signature(kind).parameters
        inputs, categorical = self._inputs(table, matrix), None
        if self.encode == "native":
            categorical = inputs.select_dtypes("category").columns.tolist()

        def train(own_seed: int | None) -> None:
            self.inner_ = self.instantiate(own_seed, categorical)
            self.inner_.fit(inputs, y, **self._fit_arguments(table, y))

        self._seed = seed
        with global_seed(seed):
            try:
                train(seed)
            except Exception:
                if not is_seed_a_guess(kind, self.params or {}):
                    raise
                train(None)

    def _inputs(self, table: Table, matrix: Floats) -> Any:
        if self.encode != "native":
            return matrix
        frame = self.encoder_.frame(table, matrix)
        # Histogram boosting cannot bin a column with no value, and no model can learn from one.
        for name in frame.columns[self.encoder_.empty]:
            frame[name] = 0.0
        if self.names_missing_:
            for name, column in frame.select_dtypes("category").items():
                levels = dict.fromkeys([*column.cat.categories, MISSING_LEVEL])
                frame[name] = column.cat.set_categories(list(levels)).fillna(MISSING_LEVEL)
        return frame


@dataclass(kw_only=True, eq=False, repr=False)
class ExternalClassifier(External, Classifier):
    """Any scikit-learn-compatible classifier, behind our preprocessing."""

    role = "classifier"
    estimator: str = "sklearn.linear_model.LogisticRegression"

    def check_settings(self) -> None:
        super().check_settings()
        if self.class_weight is not None:
            if "class_weight" in (self.params or {}):
                raise SettingError("it is also in `params`; keep one", ("class_weight",))
            if not (self._trains_with_weights() or hasattr(self.instantiate(), "predict_proba")):
                problem = f"{self.estimator} takes no weights, and gives no probabilities to weigh"
                raise SettingError(problem, ("class_weight",))

    def _arguments(self) -> dict[str, Any]:
        params = super()._arguments()
        for name in ("class_weight", "class_weights"):
            if isinstance(weights := params.get(name), dict) and hasattr(self, "classes_"):
                # It sees indices among this fold's classes, of which one may be absent.
                params[name] = {
                    at: weights.get(c, 1) for at, c in enumerate(self.classes_.tolist())
                }
        return params

    def _fit_arguments(self, table: Table, y: Ints) -> dict[str, Any]:
        weighs = self.class_weight is not None and self._trains_with_weights()
        weights = {"sample_weight": self.class_weights_[y]} if weighs else {}
        return super()._fit_arguments(table, y) | weights

    def gives_probabilities(self) -> bool:
        inner = self.inner_ if hasattr(self, "inner_") else self.instantiate()
        return hasattr(inner, "predict_proba")

    def _trains_with_weights(self) -> bool:
        return has_fit_parameter(self._kind(), "sample_weight")

    def _decide(self, table: Table) -> tuple[Ints, Floats | None]:
        inputs, inner = self._inputs(table, self.encoder_.matrix(table)), self.inner_
        shape, scores = (len(table), len(self.classes_)), None
        with global_seed(self._seed):
            if self.gives_probabilities():
                scores = in_class_order(
                    checked_probabilities(inner.predict_proba(inputs), *shape), inner
                )
                if self.class_weight is not None and not self._trains_with_weights():
                    scores = reweighted(scores, self.class_weights_)
                    return scores.argmax(axis=1), scores
            elif self._gives_margins():
                scores = in_class_order(
                    checked_margins(inner.decision_function(inputs), *shape), inner
                )
            return checked_classes(inner.predict(inputs), *shape), scores

    def _gives_margins(self) -> bool:
        """For each class. An SVM can be set to give one for each pair of classes."""
        by_pair = getattr(self.inner_, "decision_function_shape", None) == "ovo"
        return hasattr(self.inner_, "decision_function") and not (
            by_pair and len(self.classes_) > 2
        )


@dataclass(kw_only=True, eq=False, repr=False)
class ExternalRegressor(External, Regressor):
    """Any scikit-learn-compatible regressor, behind our preprocessing."""

    role = "regressor"
    estimator: str = "sklearn.linear_model.Ridge"

    def _standardise(self, y: Floats) -> Floats:
        """It gets the target as it is: its loss may be for counts, or its settings in that unit."""
        self.origin_, self.unit_ = 0.0, 1.0
        return y

    def _values(self, table: Table) -> Floats:
        inputs = self._inputs(table, self.encoder_.matrix(table))
        with global_seed(self._seed):
            return checked_values(self.inner_.predict(inputs), len(table))


def _with_integer_keys(value: Any) -> Any:
    """A spec's keys are all text. It is a copy, so that no fit can change the next one's."""
    if not isinstance(value, dict):
        return copy.deepcopy(value)
    return {
        int(key) if isinstance(key, str) and key.isdecimal() else key: _with_integer_keys(item)
        for key, item in value.items()
    }
