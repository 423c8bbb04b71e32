"""The support vector machine, with Gower's kernel or a standard one."""

from dataclasses import dataclass
from typing import Literal

from sklearn.svm import SVC

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.settings import Count, Positive
from dsnn_bench.core.sharing import shared
from dsnn_bench.models.base import Footprint, Size, idle_unless, margins_by_class
from dsnn_bench.models.encoded import ENCODING_SETTINGS, EncodedClassifier
from dsnn_bench.similarity.gower import Gower, GowerOptions
from dsnn_bench.similarity.transformer import SimilaritySettings
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class SVMClassifier(SimilaritySettings, EncodedClassifier):
    """scikit-learn's SVC on the positive semi-definite Gower kernel, or on encoded inputs.

    It gives margins, not probabilities.
    """

    kernel: Literal["gower", "rbf", "poly", "sigmoid"] = "gower"
    C: Positive = 1.0
    gamma: Positive | None = None
    degree: Count = 3

    def gives_probabilities(self) -> bool:
        return False

    def _trains_with_weights(self) -> bool:
        return True

    def _needs_complete_rows(self) -> bool:
        return self.kernel != "gower"

    def idle_settings(self) -> dict[str, str]:
        by_gower = self.kernel == "gower"
        return (
            self._idle_similarity_settings(None if by_gower else "with `kernel: gower`")
            | idle_unless(not by_gower, "with another `kernel`", ["gamma", *ENCODING_SETTINGS])
            | idle_unless(self.kernel == "poly", "with `kernel: poly`", ["degree"])
        )

    def check_columns(self, table: Table) -> None:
        Gower.fit(table, self._gower_options(kernel=self.kernel == "gower"))

    def _fit(self, table: Table, y: Ints, seed: int) -> None:
        self.machine_ = SVC(C=self.C, break_ties=True, class_weight=self._weights_by_index())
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
        self.machine_.fit(inputs, y)

    def _scores(self, table: Table) -> Floats:
        by_gower = self.kernel == "gower"
        inputs = self.gower_.between(table, self.rows_) if by_gower else self._numbers(table)
        return margins_by_class(self.machine_.decision_function(inputs))

    def shared_stage(self) -> object:
        return self._gower_options(kernel=True) if self.kernel == "gower" else None

    def footprint(self, size: Size) -> Footprint:
        if self.kernel == "gower":
            return Footprint(8.0 * size.rows * (size.rows + 2048), "kernel")
        return super().footprint(size)


@shared
def _gram_matrix(table: Table, options: GowerOptions) -> tuple[Gower, Floats]:
    gower = Gower.fit(table, options)
    return gower, gower.between(table, table)
