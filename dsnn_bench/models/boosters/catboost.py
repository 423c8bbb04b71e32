"""CatBoost, from the extra `boosters`."""

import io
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.models.boosters.booster import (
    Arguments,
    Booster,
    BoosterClassifier,
    BoosterRegressor,
    Trees,
    require,
)


class CatBoostTrees(Trees):
    @cached_property
    def _model(self) -> Any:
        library = require("catboost")
        model = library.CatBoostClassifier() if self.is_classifier else library.CatBoostRegressor()
        return model.load_model(stream=io.BytesIO(self.content))

    def predict(self, frame: pd.DataFrame) -> Floats:
        if self.is_classifier:
            return self._model.predict_proba(frame, thread_count=1)
        # Once loaded, a regressor forgets that these losses make it model the logarithm.
        loss = self._model.get_all_params()["loss_function"]
        is_logarithm = loss.startswith(("Poisson", "Tweedie"))
        return self._model.predict(frame, "Exponent" if is_logarithm else None, thread_count=1)


class CatBoost(Booster):
    stopping_params = ("early_stopping_rounds", "od_pval", "od_type", "use_best_model")

    def _validation_share(self, rows: int) -> float:
        """Set no rows aside under `eval_fraction`, as CatBoost then holds out its own."""
        return 0 if (self.params or {}).get("eval_fraction") else super()._validation_share(rows)

    def _validation_arguments(self, inputs: Any, y: Array, weights: Floats | None) -> Arguments:
        import catboost

        categorical = self.inner_.get_params().get("cat_features")
        return {"eval_set": catboost.Pool(inputs, y, cat_features=categorical, weight=weights)}

    def _params_found_by(self, trial: Any) -> Arguments:
        """Also carry over the defaults that CatBoost derives from the number of trees."""
        used, given = trial.get_all_params(), self._usual_params()
        derived = {
            name: used[name]
            for name in ("learning_rate", "leaf_estimation_iterations", "max_ctr_complexity")
            if name in used and given.get(name) is None
        }
        return derived | {"iterations": trial.get_best_iteration() + 1}

    def _kept(self, trained: Any) -> Trees:
        with tempfile.TemporaryDirectory() as folder:  # CatBoost writes a model only to a file.
            file = Path(folder, "model.cbm")
            trained.save_model(str(file))
            return CatBoostTrees(file.read_bytes(), self.estimator_type == "classifier")


class CatBoostClassifier(CatBoost, BoosterClassifier):
    """CatBoost's classifier, with native categories and missing cells."""

    path = "catboost.CatBoostClassifier"


class CatBoostRegressor(CatBoost, BoosterRegressor):
    """CatBoost's regressor, with native categories and missing cells."""

    path = "catboost.CatBoostRegressor"
