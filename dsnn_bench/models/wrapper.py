"""The base of the models that train another library's estimator, behind our preprocessing."""

import inspect
from dataclasses import dataclass
from typing import Any, ClassVar

from sklearn.ensemble import StackingClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import InputError, SettingError, under
from dsnn_bench.core.importing import package_of
from dsnn_bench.learning.encoding import Encoder, Encoding, Scale
from dsnn_bench.models.base import Learner
from dsnn_bench.models.classifier import Classifier, reweighted
from dsnn_bench.models.foreign import checks, parameters
from dsnn_bench.models.foreign.building import (
    Builder,
    global_seed,
    is_seed_a_guess,
    takes_cat_features,
)
from dsnn_bench.models.foreign.description import Description
from dsnn_bench.models.foreign.frames import FrameStyle, column_pickers, parts_that_get_the_table
from dsnn_bench.models.foreign.libraries import library_of
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class Wrapper(Learner):
    """A model that trains a foreign estimator. A subclass gives its `description`."""

    estimator_type: ClassVar[str]
    effort = 3.0
    _seed = 0
    params: dict[str, Any] | None = None

    def description(self) -> Description:
        raise NotImplementedError

    def _encoding(self) -> tuple[Encoding, Scale]:
        return "native", "none"

    def _unfitted(self) -> Any:
        return Builder(self.estimator_type).build(self.description())

    def check_settings(self) -> None:
        super().check_settings()
        self._check_estimator()

    def _check_estimator(self) -> None:
        """Build the estimator with its parameters checked.

        It is kept until the fit, to answer for the fitted one. So nothing else has to import by a
        name, which in a loaded model would come from the file.
        """
        builder = Builder(self.estimator_type, checks_values=True)
        self._checked = builder.build(self.description())
        if not column_pickers(self._checked):  # Otherwise the user's own step orders the columns.
            for part in builder.parts:
                package = package_of(part.__module__)
                if package in parameters.LIBRARIES and hasattr(part, "fit"):
                    parameters.refuse_positions(package, part.get_params(deep=False))

    def _path(self) -> str:
        """Return the import path of the outermost estimator, if it has one."""
        return str(self.description().get("estimator", ""))

    def idle_settings(self) -> dict[str, str]:
        return parameters.idle_params(self._path(), self.params or {})

    def check_columns(self, table: Table) -> None:
        with under("params"):
            parameters.check_named_columns(package_of(self._path()), self.params or {}, table)

    def _needs_complete_rows(self) -> bool:
        return self._encoding()[0] != "native"

    def _frame_style(self, table: Table) -> FrameStyle:
        """Return the form of DataFrame that the estimator's libraries need."""
        builder = Builder(self.estimator_type)
        estimator = builder.build(self.description())
        libraries = [library_of(type(part)) for part in builder.parts]
        first_parts = parts_that_get_the_table(estimator)
        return FrameStyle(
            names_missing=any(map(takes_cat_features, first_parts)),
            has_coded_levels=any(library_of(type(part)) for part in first_parts),
            has_plain_names="lightgbm" in libraries or "xgboost" in libraries,
        )

    def _inner(self) -> Any:
        """Return the fitted estimator or, before `fit`, the one that was checked."""
        return self._checked if hasattr(self, "_checked") else self.inner_

    def takes_row_weights(self) -> bool:
        return fit_parameter(self._inner(), "sample_weight") is not None

    def _sample_weight(self, table: Table, y: Array) -> Floats | None:
        if table.sample_weight is not None and not self.takes_row_weights():
            raise InputError(f"{self._path() or 'the last step'} takes no `sample_weight`")
        return table.sample_weight

    def _fit_arguments(self, table: Table, y: Array) -> dict[str, Any]:
        """Return the keyword arguments for the estimator's `fit`."""
        roles = {"groups": table.groups, "sample_weight": self._sample_weight(table, y)}
        return {
            name: values
            for role, values in roles.items()
            if values is not None and (name := fit_parameter(self.inner_, role))
        }

    def _learn_inputs(self, table: Table, seed: int) -> tuple[Builder, Any]:
        """Return a builder that knows the columns, and the rows as the estimator gets them."""
        self.encoder_, inputs = Encoder.fit_transform(table, *self._encoding())
        self._seed = seed
        self.__dict__.pop("_checked", None)
        columns = [table.part(table.names[source]).source for source in self.encoder_.sources]
        builder = Builder(self.estimator_type, seed, columns=columns, guesses_seed=True)
        if self.encoder_.encode == "native":
            self.style_ = self._frame_style(table)
            inputs = frame = self.style_.frame(self.encoder_, table)
            builder.categorical = frame.select_dtypes("category").columns.tolist()
        if isinstance(self, Classifier):
            builder.classes = self.classes_.tolist()
        return builder, inputs

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        builder, inputs = self._learn_inputs(table, seed)

        def train() -> None:
            self.inner_ = builder.build(self.description())
            self.inner_.fit(inputs, y, **self._fit_arguments(table, y))

        with global_seed(seed):
            try:
                train()
            except Exception:
                if not is_seed_a_guess(type(self._unfitted()), self.params or {}):
                    raise
                # The guess that it takes `random_state` may be the cause, so try without one.
                builder.guesses_seed = False
                train()

    def inputs_for(self, X: Any) -> Any:
        """Return rows in the form that the fitted estimator gets them."""
        return self._inputs(self._prepare(X))

    def _inputs(self, table: Table) -> Any:
        if self.encoder_.encode == "native":
            return self.style_.frame(self.encoder_, table)
        return self.encoder_.matrix(table)

    def _call(self, method: str, inputs: Any) -> Any:
        """Call a method of the fitted estimator. CatBoost must be told again to use one thread."""
        call = getattr(self.inner_, method)
        is_catboost = library_of(type(self.inner_)) == "catboost"
        # A user's subclass may take fewer arguments.
        if is_catboost and "thread_count" in inspect.signature(call).parameters:
            return call(inputs, thread_count=1)
        return call(inputs)


@dataclass(kw_only=True, eq=False, repr=False)
class WrappedClassifier(Wrapper, Classifier):
    estimator_type = "classifier"

    def check_settings(self) -> None:
        super().check_settings()
        if self.class_weight is None:
            return
        if (self.params or {}).keys() & {"class_weight", "class_weights", "auto_class_weights"}:
            raise SettingError("it is also in `params`; keep one", ("class_weight",))
        if not (self._trains_with_weights() or self.gives_probabilities()):
            name = self.description().get("estimator", "its last step")
            problem = (
                f"{name} takes no weights, and gives no probabilities to weigh; "
                "remove `class_weight`"
            )
            raise SettingError(problem, ("class_weight",))

    def _sample_weight(self, table: Table, y: Ints) -> Floats | None:
        of_rows = super()._sample_weight(table, y)
        if self.class_weight is None:
            return of_rows
        return self.class_weights_[y] * (1 if of_rows is None else of_rows)

    def gives_probabilities(self) -> bool:
        inner = self._inner()
        last = _last_step(inner)
        if isinstance(last, StackingClassifier) and last.final_estimator is None:
            # Its default final estimator gives probabilities, but does not exist before `fit`.
            return True
        return hasattr(inner, "predict_proba")

    def _trains_with_weights(self) -> bool:
        return self.takes_row_weights()

    def _probabilities(self, inputs: Any) -> Floats:
        returned = self._call("predict_proba", inputs)
        checked = checks.checked_probabilities(returned, len(inputs), len(self.classes_))
        return checks.in_class_order(checked, self.inner_)

    def _decide(self, table: Table) -> tuple[Ints, Floats | None]:
        inputs = self._inputs(table)
        shape = (len(table), len(self.classes_))
        scores = None
        with global_seed(self._seed):
            if self.gives_probabilities():
                scores = self._probabilities(inputs)
                if self.class_weight is not None and not self._trains_with_weights():
                    scores = reweighted(scores, self.class_weights_)
                    return scores.argmax(axis=1), scores
            elif self._gives_margins():
                margins = checks.checked_margins(self.inner_.decision_function(inputs), *shape)
                scores = checks.in_class_order(margins, self.inner_)
            return checks.checked_classes(self._call("predict", inputs), *shape), scores

    def _gives_margins(self) -> bool:
        """Return whether there is a margin for each class. An SVM may give one for each pair."""
        last = _last_step(self.inner_)
        by_pair = getattr(last, "decision_function_shape", None) == "ovo"
        return hasattr(last, "decision_function") and not (by_pair and len(self.classes_) > 2)


@dataclass(kw_only=True, eq=False, repr=False)
class WrappedRegressor(Wrapper, Regressor):
    estimator_type = "regressor"

    def _standardise(self, y: Floats) -> Floats:
        """Leave the target as it is.

        The estimator's loss may be meant for counts, or its settings may be in the target's unit.
        """
        self.origin_, self.unit_ = 0.0, 1.0
        return y

    def _values(self, table: Table) -> Floats:
        with global_seed(self._seed):
            return checks.checked_values(self._call("predict", self._inputs(table)), len(table))


def _last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def fit_parameter(estimator: Any, name: str) -> str | None:
    """Return the name under which `fit` takes this argument, or None if it does not.

    For a pipeline, the argument goes to the last step.
    """
    if has_fit_parameter(estimator, name):
        return name
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        if inner_name := fit_parameter(last, name):
            return f"{step}__{inner_name}"
    return None
