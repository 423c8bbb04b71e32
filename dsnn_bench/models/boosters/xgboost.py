"""XGBoost, from the extra `boosters`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.models.boosters.booster import Booster, BoosterClassifier, Trees, Validation
from dsnn_bench.models.wrapper import WrappedRegressor


class XGBoostTrees(Trees):
    package = "xgboost"
    missing: float
    """The number that stands for a missing cell. The library's own file does not keep it."""

    def _load(self) -> Any:
        import xgboost

        model = xgboost.XGBClassifier() if self.is_classifier else xgboost.XGBRegressor()
        model.load_model(bytearray(self.content))
        return model.set_params(n_jobs=1, missing=self.missing)

    def _outputs(self, model: Any, frame: pd.DataFrame) -> Floats:
        return model.predict_proba(frame) if self.is_classifier else model.predict(frame)


@dataclass(kw_only=True, eq=False, repr=False)
class XGBoost(Booster):
    effort = 1.0
    tree_count_params = ("n_estimators",)
    stopping_params = ("early_stopping_rounds",)

    def _validation_arguments(self, validation: Validation) -> dict[str, Any]:
        inputs, y, weights = validation
        return {"eval_set": [(inputs, y)], "sample_weight_eval_set": [weights], "verbose": False}

    def _params_found_by(self, trial: Any) -> dict[str, Any]:
        return {"n_estimators": trial.best_iteration + 1}

    def _kept(self, trained: Any) -> Trees:
        content = bytes(trained.get_booster().save_raw("ubj"))
        trees = XGBoostTrees(content, self.estimator_type == "classifier")
        trees.missing = trained.missing
        return trees


@dataclass(kw_only=True, eq=False, repr=False)
class XGBoostClassifier(XGBoost, BoosterClassifier):
    """XGBoost's XGBClassifier, with native categories and missing cells."""

    path = "xgboost.XGBClassifier"


@dataclass(kw_only=True, eq=False, repr=False)
class XGBoostRegressor(XGBoost, WrappedRegressor):
    """XGBoost's XGBRegressor, with native categories and missing cells."""

    path = "xgboost.XGBRegressor"
