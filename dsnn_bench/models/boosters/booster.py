"""What the boosters share: they get the table in their library's best form, and keep its trees."""

import importlib
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.sources import package_of
from dsnn_bench.learning.encoding import Encoding, Scale
from dsnn_bench.models.foreign.building import Builder
from dsnn_bench.models.foreign.description import Description
from dsnn_bench.models.wrapper import WrappedClassifier, Wrapper
from dsnn_bench.table.table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class Booster(Wrapper):
    path: ClassVar[str]
    """Of the library's estimator, which does the training."""
    early_stopping_params: ClassVar[tuple[str, ...]] = ()
    """The parameters that need validation rows. Without those, they fail or are ignored."""

    def description(self) -> Description:
        return Description(estimator=self.path, params=self.params)

    def check_settings(self) -> None:
        super().check_settings()
        require(package_of(self.path))
        Builder(self.role, checks_values=True).build(self.description())
        self._check_early_stopping()

    def _check_early_stopping(self) -> None:
        for name in self.early_stopping_params:
            if (self.params or {}).get(name):
                raise SettingError(
                    "early stopping needs validation rows, which this model does not get; "
                    "make the number of trees a grid axis instead",
                    ("params", name),
                )

    def _encoding(self) -> tuple[Encoding, Scale]:
        return "native", "none"

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        super()._fit(table, y, seed)
        self.inner_ = self._kept(self.inner_)

    def _kept(self, trained: Any) -> Any:
        """What predicts from now on, and goes into a model file."""
        return trained


@dataclass(kw_only=True, eq=False, repr=False)
class BoosterClassifier(Booster, WrappedClassifier):
    def check_settings(self) -> None:
        super().check_settings()
        self._check_class_weight()

    def gives_probabilities(self) -> bool:
        return True

    def _trains_with_weights(self) -> bool:
        return True

    def _decide(self, table: Table) -> tuple[Ints, Floats]:
        probabilities = self._probabilities(self._inputs(table))
        return probabilities.argmax(axis=1), probabilities


class Trees:
    """A trained booster in its library's own file format, which needs no pickle."""

    package: ClassVar[str]

    def __init__(self, content: bytes, is_classifier: bool) -> None:
        self.content, self.is_classifier = content, is_classifier

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_model"}

    def _load(self) -> Any:
        raise NotImplementedError

    def _outputs(self, model: Any, frame: pd.DataFrame) -> Floats:
        """Numbers, or a column for each class. For two classes, the second's column will do."""
        raise NotImplementedError

    def predict(self, frame: pd.DataFrame) -> Floats:
        if not hasattr(self, "_model"):
            require(self.package)
            self._model = self._load()
        return self._outputs(self._model, frame)

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        outputs = self.predict(frame)
        return np.column_stack([1 - outputs, outputs]) if outputs.ndim == 1 else outputs


def require(package: str) -> None:
    try:
        importlib.import_module(package)
    except (ImportError, OSError) as error:
        raise SettingError(
            f"this model needs the package {package} ({error}); install it with: "
            'pip install "dsnn-bench[boosters]"'
        ) from None
