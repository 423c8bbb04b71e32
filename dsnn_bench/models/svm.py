"""The support vector machine, with Gower's kernel or a standard one."""

from dataclasses import dataclass
from typing import Literal

from sklearn.svm import SVC, SVR

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.settings import Count, NonNegative, Positive
from dsnn_bench.core.sharing import shared
from dsnn_bench.models.base import ENCODING_SETTINGS, Encoded, idle_unless
from dsnn_bench.models.classifier import Classifier, margins_by_class
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.similarity.transformer import SimilaritySettings
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class SVM(SimilaritySettings, Encoded):
    """What the support vector classifier and regressor share.

    Parameters
    ----------
    kernel
        "gower" is the positive semi-definite form of Gower's similarity, which handles missing
        cells itself, and uses `measure`, `aggregation`, `power` and `weights`. The others are
        scikit-learn's kernels on encoded rows, and use `encode` and `scale`.
    C
        The cost of training errors. Smaller values regularise more.
    gamma
        The coefficient of the "rbf", "poly" and "sigmoid" kernels. None is scikit-learn's "scale".
    degree
        The degree of the "poly" kernel.
    """

    kernel: Literal["gower", "rbf", "poly", "sigmoid"] = "gower"
    C: Positive = 1.0
    gamma: Positive | None = None
    degree: Count = 3

    def _needs_complete_rows(self) -> bool:
        return self.kernel != "gower"

    def uses_measures(self) -> bool:
        return self.kernel == "gower"

    def idle_settings(self) -> dict[str, str]:
        by_gower = self.kernel == "gower"
        return (
            self._idle_similarity_settings(None if by_gower else "with `kernel: gower`")
            | idle_unless(not by_gower, "with another `kernel`", ["gamma", *ENCODING_SETTINGS])
            | idle_unless(self.kernel == "poly", "with `kernel: poly`", ["degree"])
        )

    def check_columns(self, table: Table) -> None:
        Gower.fit(table, self._gower_options(kernel=self.kernel == "gower"))

    def _machine(self) -> SVC | SVR:
        raise NotImplementedError

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        self.machine_ = self._machine()
        if self.kernel == "gower":
            self.gower_, inputs = _gram_matrix(table, self._gower_options(kernel=True))
            self.rows_ = table
            self.machine_.set_params(kernel="precomputed")
        else:
            inputs = self._learn_numbers(table)
            self.machine_.set_params(
                kernel=self.kernel,
                gamma=self.gamma or "scale",
                degree=self.degree,
                coef0=1.0 if self.kernel == "poly" else 0.0,
            )
        self.machine_.fit(inputs, y, sample_weight=table.sample_weight)

    def _inputs(self, table: Table) -> Floats:
        by_gower = self.kernel == "gower"
        return self.gower_.between(table, self.rows_) if by_gower else self._numbers(table)

    def shared_stage(self) -> object:
        return self._gower_options(kernel=True) if self.kernel == "gower" else None


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SVMClassifier(SVM, Classifier):
    """scikit-learn's SVC on the positive semi-definite Gower kernel, or on encoded inputs.

    It gives margins and not probabilities, so it has `decision_function` in place of
    `predict_proba`.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = SVMClassifier(C=10).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """

    def gives_probabilities(self) -> bool:
        return False

    def _machine(self) -> SVC:
        return SVC(C=self.C, break_ties=True, class_weight=self._weights_by_index())

    def _scores(self, table: Table) -> Floats:
        return margins_by_class(self.machine_.decision_function(self._inputs(table)))


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SVMRegressor(SVM, Regressor):
    """scikit-learn's SVR on the positive semi-definite Gower kernel, or on encoded inputs.

    It learns the standardised target, so `C` and `epsilon` do not depend on the target's unit.

    Parameters
    ----------
    epsilon
        Errors smaller than this cost nothing. It is in standard deviations of the target.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = SVMRegressor(C=10).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """

    epsilon: NonNegative = 0.1

    def _machine(self) -> SVR:
        return SVR(C=self.C, epsilon=self.epsilon)

    def _values(self, table: Table) -> Floats:
        return self.machine_.predict(self._inputs(table))


@shared
def _gram_matrix(table: Table, options: GowerOptions) -> tuple[Gower, Floats]:
    gower = Gower.fit(table, options)
    return gower, gower.between(table, table)
