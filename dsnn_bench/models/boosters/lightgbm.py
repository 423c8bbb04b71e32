"""LightGBM, from the extra `boosters`."""

import inspect
import io
import re
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.errors import SettingError, unknown
from dsnn_bench.kinds.clashes import names_of
from dsnn_bench.models.boosters.booster import Arguments, Booster, BoosterClassifier, Trees, require
from dsnn_bench.models.wrapper import WrappedRegressor


class LightGBMTrees(Trees):
    @cached_property
    def _model(self) -> Any:
        return require("lightgbm").Booster(model_str=self.content.decode())

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self._model.predict(frame, num_threads=1, verbosity=-1)


@dataclass(kw_only=True, eq=False, repr=False)
class LightGBM(Booster):
    effort = 1.0
    tree_count_params = names_of("lightgbm", "n_estimators")
    stopping_params = names_of("lightgbm", "early_stopping_rounds")

    def check_settings(self) -> None:
        """Also refuse a misspelt parameter, which LightGBM would ignore.

        It reports one only in its log, so it reads the parameters once here with warnings on.
        """
        super().check_settings()
        import lightgbm

        named = inspect.signature(lightgbm.LGBMModel).parameters
        others = {name: value for name, value in (self.params or {}).items() if name not in named}
        with redirect_stdout(io.StringIO()) as log:
            try:
                lightgbm.Dataset(np.eye(2), params=others | {"verbosity": 0}).construct()
            except (lightgbm.basic.LightGBMError, TypeError) as error:
                raise SettingError(str(error).strip(), ("params",)) from None
        if match := re.search(r"Unknown parameter: (\S+)", log.getvalue()):
            choices = [name for name in named if name != "kwargs"]
            problem = f"{unknown('parameter', match[1], choices)}; or any that LightGBM documents"
            raise SettingError(problem, ("params", match[1]))

    def _validation_arguments(self, inputs: Any, y: Array, weights: Floats | None) -> Arguments:
        return {"eval_X": inputs, "eval_y": y, "eval_sample_weight": [weights]}

    def _params_found_by(self, trial: Any) -> Arguments:
        """Keep all the trees if none is named best, as under `boosting_type: dart`."""
        return {"n_estimators": trial.best_iteration_ or trial.n_estimators_}

    def _kept(self, trained: Any) -> Trees:
        content = trained.booster_.model_to_string().encode()
        return LightGBMTrees(content, self.estimator_type == "classifier")


@dataclass(kw_only=True, eq=False, repr=False)
class LightGBMClassifier(LightGBM, BoosterClassifier):
    """LightGBM's LGBMClassifier, with native categories and missing cells."""

    path = "lightgbm.LGBMClassifier"


@dataclass(kw_only=True, eq=False, repr=False)
class LightGBMRegressor(LightGBM, WrappedRegressor):
    """LightGBM's LGBMRegressor, with native categories and missing cells."""

    path = "lightgbm.LGBMRegressor"
