"""The linear models: logistic and ridge regression, and Rosenblatt's perceptron."""

import copy
import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn import linear_model
from sklearn.base import clone
from sklearn.utils.class_weight import compute_sample_weight

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import Count
from dsnn_bench.learning.equation import (
    coefficient_rows,
    is_separated,
    linear_margins,
    logistic_margins,
    terms_of,
)
from dsnn_bench.learning.splines import Spline
from dsnn_bench.models.base import Encoded, Equation
from dsnn_bench.models.classifier import Classifier, margins_by_class
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.features import Fuzzy, Numeric
from dsnn_bench.table.table import Table
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.task import Task

_EXACT = 1e-10
"""The tolerance of a fit with no penalty, whose coefficients a paper prints."""
_EXACT_DECIMALS = 14


@dataclass(kw_only=True, eq=False, repr=False)
class Linear(Encoded):
    """What the linear classifier and regressor share.

    Parameters
    ----------
    C
        The inverse of the strength of the L2 penalty. `float("inf")` turns the penalty off.
    splines
        The number of knots, from 3 to 10, of a restricted cubic spline in each numeric column. With
        None, the model is linear in those columns.
    """

    effort = 0.2
    C: Annotated[float, Field(gt=0)] = 1.0
    splines: Annotated[int, Field(ge=3, le=10)] | None = None

    @property
    def has_penalty(self) -> bool:
        return math.isfinite(self.C)

    def _learn_numbers(self, table: Table) -> Floats:
        self.splines_: dict[int, Spline] = {}
        for column, (feature, values) in enumerate(table.columns()):
            # Columns derived from a date or a text are not in the schema, and get no spline.
            is_original = table.names[column] in self.schema_.names
            may_bend = isinstance(feature, Numeric | Fuzzy) and is_original
            if self.splines and may_bend and (spline := Spline.fit(values, self.splines)):
                self.splines_[column] = spline
        return self._with_splines(super()._learn_numbers(table), table)

    def _numbers(self, table: Table) -> Floats:
        return self._with_splines(super()._numbers(table), table)

    def _with_splines(self, matrix: Floats, table: Table) -> Floats:
        if not self.splines:
            return matrix
        bases = [spline.columns(table.values[:, index]) for index, spline in self.splines_.items()]
        return np.hstack([matrix, *bases])

    def equation(
        self, X: pd.DataFrame, outcomes: Outcomes, task: Task, was_chosen: bool
    ) -> Equation:
        table = self._prepare(X)
        all_missing = X[:1].mask(np.ones(X[:1].shape, bool))
        blank = self._prepare(all_missing)
        terms = terms_of(table, blank, self.encoder_, self.splines_)
        if self.imputation == "closest":  # Each missing cell gets a value of its own.
            terms[1:] = [replace(term, if_missing=math.nan) for term in terms[1:]]
        margins = np.full(len(terms), np.nan)
        reason = self._why_no_intervals(outcomes, was_chosen)
        if not reason:
            design = np.column_stack([np.ones(len(table)), self._numbers(table)])
            contrasts = np.array([term.contrast for term in terms])
            margins = self._margins(table, outcomes.y, design, contrasts)
        weights = np.column_stack([self.linear_.intercept_, np.atleast_2d(self.linear_.coef_)])
        is_logistic = isinstance(self.linear_, linear_model.LogisticRegression)
        rows = coefficient_rows(terms, self._printed_weights(weights, task), margins, is_logistic)
        return {"terms": rows, "is_logistic": is_logistic, "no_intervals": reason}

    def _why_no_intervals(self, outcomes: Outcomes, was_chosen: bool) -> str | None:
        """Return why the coefficients cannot have confidence intervals, or None if they can."""
        reasons = []
        if outcomes.groups is not None:
            reasons.append("the rows of one group are not independent")
        if outcomes.weights is not None:
            reasons.append("the rows have weights")
        if self.expansion_.derivers:
            reasons.append("the parts of a date or a text are learned from these same rows")
        if was_chosen:
            reasons.append("its settings were chosen among several on these same rows")
        if self.has_penalty:
            reasons.append("the penalty shrinks the coefficients (“C: .inf” turns it off)")
        return "; ".join(reasons) or None

    def _margins(self, table: Table, y: Array, design: Floats, contrasts: Floats) -> Floats:
        """Return half the width of each term's confidence interval."""
        raise NotImplementedError

    def _printed_weights(self, weights: Floats, task: Task) -> dict[str | None, Floats]:
        """Return the weights to print, by class, or under the key None for a regression.

        `weights` has a row for each of scikit-learn's outputs, with the intercept first.
        """
        raise NotImplementedError


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class LinearClassifier(Linear, Classifier):
    """Logistic regression, or with `loss: squared` the thesis's regression on class indicators.

    It encodes and imputes the table itself, so it takes mixed types and missing cells as they are.

    Parameters
    ----------
    loss
        "logistic" is logistic regression. "squared" is a ridge regression on the class indicators,
        which has `decision_function` in place of `predict_proba`.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = LinearClassifier(C=10).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """

    loss: Literal["logistic", "squared"] = "logistic"

    def gives_probabilities(self) -> bool:
        return self.loss == "logistic"

    def _trains_with_weights(self) -> bool:
        return True

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        if self.loss == "logistic":
            self.linear_ = linear_model.LogisticRegression(max_iter=1000)
            if "alpha" in self.linear_.get_params():  # It replaces `C` from scikit-learn 1.10.
                self.linear_.set_params(alpha=1 / self.C)
            else:
                self.linear_.set_params(C=self.C)
        else:
            self.linear_ = linear_model.RidgeClassifier(alpha=1 / (2 * self.C))
        self.linear_.set_params(class_weight=self._weights_by_index())
        numbers = self._learn_numbers(table)
        self.linear_.fit(numbers, y, sample_weight=table.sample_weight)
        if self.loss == "logistic" and not self.has_penalty:
            self._solve_exactly(numbers, y, table.sample_weight)

    def _solve_exactly(self, numbers: Floats, y: Ints, weights: Floats | None) -> None:
        """Refit with a tight tolerance, as the usual solver is right to only about three decimals.

        A paper prints more than that. But if some level separates the classes perfectly, the exact
        coefficients are infinite and predict badly. The usual solver's model is then kept, and the
        exact one only serves the intervals.
        """
        exact = clone(self.linear_).set_params(solver="newton-cg", tol=_EXACT)
        self.exact_ = exact.fit(numbers, y, sample_weight=weights)
        design = np.column_stack([np.ones(len(numbers)), numbers])
        if not is_separated(design, exact.predict_proba(numbers).min(axis=1)):
            self.linear_ = exact

    def _scores(self, table: Table) -> Floats:
        if self.loss == "logistic":
            return self.linear_.predict_proba(self._numbers(table))
        return margins_by_class(self.linear_.decision_function(self._numbers(table)))

    def _why_no_intervals(self, outcomes: Outcomes, was_chosen: bool) -> str | None:
        if self.loss != "logistic" or len(self.classes_) > 2:
            return "they are given only for a logistic regression of two classes"
        if self.class_weight is not None:
            return "“class_weight” changes how much each row counts"
        return super()._why_no_intervals(outcomes, was_chosen)

    def _margins(self, table: Table, y: Ints, design: Floats, contrasts: Floats) -> Floats:
        return logistic_margins(design, contrasts, self.exact_.predict_proba(design[:, 1:])[:, 1])

    def _printed_weights(self, weights: Floats, task: Task) -> dict[str | None, Floats]:
        """Return the positive class's weights. With more classes, each one's less the first's."""
        if len(task.classes) > 2:
            return dict(zip(task.classes[1:], weights[1:] - weights[0], strict=True))
        if task.positive == 0:
            return {task.classes[0]: -weights[0]}
        return {task.classes[1]: weights[0]}


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegressor(Linear, Regressor):
    """Ridge regression, with a ridge penalty of 1 / `C`.

    It encodes and imputes the table itself, so it takes mixed types and missing cells as they are.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = LinearRegressor(C=10).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """

    def _target_decimals(self) -> int:
        """Round less if there is no penalty, as the coefficients should then be exact.

        Least squares does not magnify rounding errors, so this is safe.
        """
        return super()._target_decimals() if self.has_penalty else _EXACT_DECIMALS

    def _fit(self, table: Table, y: Floats, seed: int) -> None:
        if self.has_penalty:
            self.linear_ = linear_model.Ridge(alpha=1 / self.C)
        else:  # Unlike Ridge, this copes with one-hot columns that add up to the intercept.
            self.linear_ = linear_model.LinearRegression(tol=_EXACT)
        self.linear_.fit(self._learn_numbers(table), y, sample_weight=table.sample_weight)

    def _values(self, table: Table) -> Floats:
        return self.linear_.predict(self._numbers(table))

    def _margins(self, table: Table, y: Floats, design: Floats, contrasts: Floats) -> Floats:
        return linear_margins(design, contrasts, y - self._predictions(table))

    def _printed_weights(self, weights: Floats, task: Task) -> dict[str | None, Floats]:
        in_target_unit = self.unit_ * weights[0]
        in_target_unit[0] += self.origin_
        return {None: in_target_unit}


@dataclass(kw_only=True, eq=False, repr=False)
class PerceptronClassifier(Encoded, Classifier):
    """Rosenblatt's perceptron, one for each class.

    With `pocket`, it keeps the epoch that gets most training rows right, and not the last.
    """

    effort = 0.2
    epochs: Count = 1000
    pocket: bool = False

    def gives_probabilities(self) -> bool:
        return False

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        inputs, of_classes = self._learn_numbers(table), self._weights_by_index()
        weights = table.relative_weights
        if self.pocket:
            rng = generator(seed, "order")
            self.perceptron_ = _pocket_perceptron(inputs, y, weights, of_classes, self.epochs, rng)
        else:
            self.perceptron_ = linear_model.Perceptron(max_iter=self.epochs, random_state=seed)
            self.perceptron_.set_params(class_weight=of_classes)
            self.perceptron_.fit(inputs, y, sample_weight=weights)

    def _scores(self, table: Table) -> Floats:
        return margins_by_class(self.perceptron_.decision_function(self._numbers(table)))


def _pocket_perceptron(
    inputs: Floats,
    y: Ints,
    weights: Floats,
    class_weight: dict[int, float] | None,
    epochs: int,
    rng: np.random.Generator,
) -> linear_model.Perceptron:
    """Train epoch by epoch, and return the perceptron with the fewest weighted training errors."""
    current = best = linear_model.Perceptron(shuffle=False, class_weight=class_weight)
    classes = np.unique(y)
    costs = weights * compute_sample_weight(class_weight, y)
    fewest_errors = np.inf
    for _ in range(epochs):
        order = rng.permutation(len(y))
        current.partial_fit(inputs[order], y[order], classes, sample_weight=weights[order])
        errors = costs @ (current.predict(inputs) != y)
        if errors < fewest_errors:
            best, fewest_errors = copy.deepcopy(current), errors
        if not errors:
            break
    return best
