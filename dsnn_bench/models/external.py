"""Any scikit-learn-compatible estimator or pipeline."""

from dataclasses import dataclass
from typing import Annotated, Any

from dsnn_bench.core.errors import under
from dsnn_bench.core.settings import CheckedBy
from dsnn_bench.learning.encoding import Encoding, Scale
from dsnn_bench.models.foreign.checks import check_estimator_type, check_steps
from dsnn_bench.models.foreign.description import Description
from dsnn_bench.models.foreign.frames import FrameStyle, column_pickers, expects_text
from dsnn_bench.models.wrapper import WrappedClassifier, WrappedRegressor, Wrapper
from dsnn_bench.table.table import Table

# These annotations accept any value. `_check_estimator` checks it by building the estimator.
Estimator = Annotated[Any, CheckedBy(lambda value: value, {"type": "string"})]
Steps = Annotated[Any, CheckedBy(lambda value: value, {"type": "array", "minItems": 1})]


@dataclass(kw_only=True, eq=False, repr=False)
class External(Wrapper):
    """A model that trains the `estimator`, or the pipeline of `steps`, that a spec describes."""

    estimator: Estimator = ""
    steps: Steps = None
    encode: Encoding = "onehot"
    scale: Scale = "standard"

    def description(self) -> Description:
        if self.steps:
            return Description(steps=self.steps)
        return Description(estimator=self.estimator, params=self.params)

    def _check_estimator(self) -> None:
        super()._check_estimator()
        built = self._checked
        if self.steps:
            with under("steps"):
                check_steps(built)
                with under(str(len(built) - 1)):
                    check_estimator_type(built, "the last step", self.estimator_type)
        else:
            with under("estimator"):
                check_estimator_type(built, str(self.estimator), self.estimator_type)

    def _encoding(self) -> tuple[Encoding, Scale]:
        """Return the `encode` and `scale` to use.

        An estimator that picks columns by name or type would find none in a one-hot matrix, so it
        gets the table's own columns.
        """
        if self.encode == "onehot" and column_pickers(self._unfitted()):
            return "native", "none"
        return self.encode, self.scale

    def _takes_dates_and_texts(self) -> bool:
        """Leave dates and texts to a pipeline that picks columns, as it has its own steps."""
        return self._encoding()[0] == "native" and bool(column_pickers(self._unfitted()))

    def _frame_style(self, table: Table) -> FrameStyle:
        if pickers := column_pickers(self._unfitted()):
            return FrameStyle(
                keeps_ordered_levels=self.encode == "onehot", has_text=expects_text(pickers)
            )
        return super()._frame_style(table)


@dataclass(kw_only=True, eq=False, repr=False)
class ExternalClassifier(External, WrappedClassifier):
    """Any scikit-learn-compatible classifier or pipeline, behind our preprocessing."""

    estimator: Estimator = "sklearn.linear_model.LogisticRegression"


@dataclass(kw_only=True, eq=False, repr=False)
class ExternalRegressor(External, WrappedRegressor):
    """Any scikit-learn-compatible regressor or pipeline, behind our preprocessing."""

    estimator: Estimator = "sklearn.linear_model.Ridge"
