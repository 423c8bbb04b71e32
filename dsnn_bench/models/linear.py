"""Logistic and ridge regression, behind our preprocessing."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field
from sklearn import linear_model

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.models.classifier import Classifier, margins_by_class
from dsnn_bench.models.encoded import Encoded
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class LinearClassifier(Encoded, Classifier):
    """Logistic regression, or with `loss: squared` the thesis's regression on class indicators."""

    effort = 0.2
    loss: Literal["logistic", "squared"] = "logistic"
    C: Annotated[float, Field(gt=0)] = 1.0

    def gives_probabilities(self) -> bool:
        return self.loss == "logistic"

    def _trains_with_weights(self) -> bool:
        return True

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        if self.loss == "logistic":
            self.linear_ = linear_model.LogisticRegression(max_iter=1000)
            is_renamed = "alpha" in self.linear_.get_params()  # from scikit-learn 1.10
            self.linear_.set_params(**{"alpha": 1 / self.C} if is_renamed else {"C": self.C})
        else:
            self.linear_ = linear_model.RidgeClassifier(alpha=1 / (2 * self.C))
        self.linear_.set_params(class_weight=self._weights_by_index())
        self.linear_.fit(self._learn_numbers(table), y)

    def _scores(self, table: Table) -> Floats:
        if self.loss == "logistic":
            return self.linear_.predict_proba(self._numbers(table))
        return margins_by_class(self.linear_.decision_function(self._numbers(table)))


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegressor(Encoded, Regressor):
    """Ridge regression, with a ridge term of 1 / `C`."""

    effort = 0.2
    C: Annotated[float, Field(gt=0)] = 1.0

    def _fit(self, table: Table, y: Floats, seed: int) -> None:
        self.linear_ = linear_model.Ridge(alpha=1 / self.C).fit(self._learn_numbers(table), y)

    def _values(self, table: Table) -> Floats:
        return self.linear_.predict(self._numbers(table))
