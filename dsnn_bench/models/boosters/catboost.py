"""CatBoost, from the extra `boosters`."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.models.boosters.booster import Booster, BoosterClassifier, Trees
from dsnn_bench.models.wrapper import WrappedRegressor


class CatBoostTrees(Trees):
    package = "catboost"

    def _load(self) -> Any:
        import catboost

        kind = catboost.CatBoostClassifier if self.is_classifier else catboost.CatBoostRegressor
        return kind().load_model(stream=io.BytesIO(self.content))

    def _outputs(self, model: Any, frame: pd.DataFrame) -> Floats:
        if self.is_classifier:
            return model.predict_proba(frame, thread_count=1)
        # Once loaded, a regressor forgets that these losses make it model the logarithm.
        is_logarithm = model.get_all_params()["loss_function"].startswith(("Poisson", "Tweedie"))
        return model.predict(frame, "Exponent" if is_logarithm else None, thread_count=1)


@dataclass(kw_only=True, eq=False, repr=False)
class CatBoost(Booster):
    early_stopping_params = ("early_stopping_rounds", "od_pval", "od_wait", "use_best_model")

    def _check_early_stopping(self) -> None:
        """With `eval_fraction`, CatBoost holds out rows by itself."""
        if not (self.params or {}).get("eval_fraction"):
            super()._check_early_stopping()

    def _kept(self, trained: Any) -> Trees:
        with tempfile.TemporaryDirectory() as folder:  # CatBoost writes a model only to a file.
            trained.save_model(str(file := Path(folder, "model.cbm")))
            return CatBoostTrees(file.read_bytes(), self.role == "classifier")


@dataclass(kw_only=True, eq=False, repr=False)
class CatBoostClassifier(CatBoost, BoosterClassifier):
    """CatBoost's classifier, with native categories and missing cells."""

    path = "catboost.CatBoostClassifier"


@dataclass(kw_only=True, eq=False, repr=False)
class CatBoostRegressor(CatBoost, WrappedRegressor):
    """CatBoost's regressor, with native categories and missing cells."""

    path = "catboost.CatBoostRegressor"
