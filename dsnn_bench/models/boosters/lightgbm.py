"""LightGBM, from the extra `boosters`."""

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


class LightGBMTrees(Trees):
    @cached_property
    def _model(self) -> Any:
        return require("lightgbm").Booster(model_str=self.content.decode())

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self._model.predict(frame, num_threads=1, verbosity=-1)


class LightGBM(Booster):
    effort = 1.0

    def _validation_arguments(self, inputs: Any, y: Array, weights: Floats | None) -> Arguments:
        return {"eval_X": inputs, "eval_y": y, "eval_sample_weight": [weights]}

    def _params_found_by(self, trial: Any) -> Arguments:
        """Keep all the trees if none is named best, as under `boosting_type: dart`."""
        return {"n_estimators": trial.best_iteration_ or trial.n_estimators_}

    def _kept(self, trained: Any) -> Trees:
        content = trained.booster_.model_to_string().encode()
        return LightGBMTrees(content, self.estimator_type == "classifier")


class LightGBMClassifier(LightGBM, BoosterClassifier):
    """LightGBM's LGBMClassifier, with native categories and missing cells."""

    path = "lightgbm.LGBMClassifier"


class LightGBMRegressor(LightGBM, BoosterRegressor):
    """LightGBM's LGBMRegressor, with native categories and missing cells."""

    path = "lightgbm.LGBMRegressor"
