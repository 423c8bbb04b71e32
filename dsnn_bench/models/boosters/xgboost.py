"""XGBoost, from the extra `boosters`."""

from functools import cached_property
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


class XGBoostTrees(Trees):
    missing: float
    """The number that stands for a missing cell. The library's own file does not keep it."""

    @cached_property
    def _model(self) -> Any:
        xgboost = require("xgboost")
        model = xgboost.XGBClassifier() if self.is_classifier else xgboost.XGBRegressor()
        model.load_model(bytearray(self.content))
        return model.set_params(n_jobs=1, missing=self.missing)

    def predict(self, frame: pd.DataFrame) -> Floats:
        predict = self._model.predict_proba if self.is_classifier else self._model.predict
        return predict(frame)


class XGBoost(Booster):
    effort = 1.0

    def _validation_arguments(self, inputs: Any, y: Array, weights: Floats | None) -> Arguments:
        return {"eval_set": [(inputs, y)], "sample_weight_eval_set": [weights], "verbose": False}

    def _params_found_by(self, trial: Any) -> Arguments:
        return {"n_estimators": trial.best_iteration + 1}

    def _kept(self, trained: Any) -> Trees:
        content = bytes(trained.get_booster().save_raw("ubj"))
        trees = XGBoostTrees(content, self.estimator_type == "classifier")
        trees.missing = trained.missing
        return trees


class XGBoostClassifier(XGBoost, BoosterClassifier):
    """XGBoost's XGBClassifier, with native categories and missing cells."""

    path = "xgboost.XGBClassifier"


class XGBoostRegressor(XGBoost, BoosterRegressor):
    """XGBoost's XGBRegressor, with native categories and missing cells."""

    path = "xgboost.XGBRegressor"
