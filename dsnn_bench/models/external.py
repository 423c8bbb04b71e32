"""Any scikit-learn-compatible classifier, named by its import path."""

import importlib
import inspect
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import has_fit_parameter

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.errors import SettingError, under, unknown
from dsnn_bench.learning.encoding import Encoder, Encoding, Scale
from dsnn_bench.learning.imputation import MISSING_LEVEL
from dsnn_bench.models.base import Classifier, margins_by_class
from dsnn_bench.models.class_weights import reweighted
from dsnn_bench.table.table import Table


def find_classifier(path: str) -> type:
    """Import the class, and refuse anything but a classifier before it is ever called."""
    module_name, _, name = path.rpartition(".")
    if not module_name or not all(part.isidentifier() for part in path.split(".")):
        raise SettingError(f"expected a class such as sklearn.svm.SVC, got {path!r}")
    not_a_classifier = SettingError(f"{path} is not a scikit-learn-compatible classifier class")
    if path.split(".")[0] in sys.stdlib_module_names or "__main__" in path:
        raise not_a_classifier
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise SettingError(f"cannot import {module_name} ({error}); is it installed?") from None
    if not hasattr(module, name):
        raise SettingError(unknown("class", name, [n for n in dir(module) if n[0].isupper()]))
    found = getattr(module, name)
    if not inspect.isclass(found) or not all(hasattr(found, m) for m in ("fit", "get_params")):
        raise not_a_classifier
    declared = getattr(found, "_estimator_type", None) == "classifier"
    if not (issubclass(found, ClassifierMixin) or declared or name.endswith("Classifier")):
        raise not_a_classifier
    return found


@dataclass(kw_only=True, eq=False, repr=False)
class ExternalClassifier(Classifier):
    """Any scikit-learn-compatible classifier, behind our preprocessing."""

    effort = 3.0
    estimator: str = "sklearn.linear_model.LogisticRegression"
    params: dict[str, Any] | None = None
    encode: Encoding = "onehot"
    scale: Scale = "standard"

    def check_settings(self) -> None:
        super().check_settings()
        with under("estimator"):
            accepted = inspect.signature(find_classifier(self.estimator)).parameters
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in accepted.values()):
            for name in self.params or {}:
                if name not in accepted:
                    raise SettingError(unknown("parameter", name, accepted), ("params", name))
        try:
            # scikit-learn's own classes can check their values without any data.
            inner = self.instantiate(seed=0)
            if hasattr(inner, "_parameter_constraints"):
                inner._validate_params()
        except (TypeError, ValueError) as error:
            raise SettingError(str(error), ("params",)) from None
        if self.class_weight is not None:
            if "class_weight" in (self.params or {}):
                raise SettingError("it is also in `params`; keep one", ("class_weight",))
            if not (self._trains_with_weights() or hasattr(inner, "predict_proba")):
                problem = f"{self.estimator} takes no weights, and gives no probabilities to weigh"
                raise SettingError(problem, ("class_weight",))

    def instantiate(self, seed: int, categorical: list[str] | None = None) -> Any:
        kind = find_classifier(self.estimator)
        offered = {"random_state": seed, "cat_features": categorical}
        accepted = inspect.signature(kind).parameters
        ours = {name: value for name, value in offered.items() if name in accepted}
        return kind(**ours | (self.params or {}))

    def gives_probabilities(self) -> bool:
        inner = self.inner_ if hasattr(self, "inner_") else self.instantiate(seed=0)
        return hasattr(inner, "predict_proba")

    def _trains_with_weights(self) -> bool:
        return has_fit_parameter(find_classifier(self.estimator), "sample_weight")

    def _needs_complete_rows(self) -> bool:
        return self.encode != "native"

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        self.encoder_, matrix = Encoder.fit_transform(table, self.encode, self.scale)
        # CatBoost must be told which columns are categorical, and takes no NaN in them.
        accepted = inspect.signature(find_classifier(self.estimator)).parameters
        self.names_missing_ = "cat_features" in accepted
        inputs, categorical = self._inputs(table, matrix), None
        if self.encode == "native":
            categorical = inputs.select_dtypes("category").columns.tolist()
        self.inner_ = self.instantiate(seed, categorical)
        if self.class_weight is not None and self._trains_with_weights():
            self.inner_.fit(inputs, y, sample_weight=self.class_weights_[y])
        else:
            self.inner_.fit(inputs, y)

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

    def _decide(self, table: Table) -> tuple[Ints, Floats | None]:
        inputs, scores = self._inputs(table, self.encoder_.matrix(table)), None
        if self.gives_probabilities():
            scores = np.asarray(self.inner_.predict_proba(inputs), dtype=float)
            if self.class_weight is not None and not self._trains_with_weights():
                scores = reweighted(scores, self.class_weights_)
                return scores.argmax(axis=1), scores
        elif hasattr(self.inner_, "decision_function"):
            scores = margins_by_class(np.asarray(self.inner_.decision_function(inputs)))
        return np.ravel(self.inner_.predict(inputs)).astype(int), scores
