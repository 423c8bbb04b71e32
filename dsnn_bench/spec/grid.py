"""Expand a label's settings into its grid points."""

import itertools
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from dsnn_bench.core.errors import KeyPath, SettingError, under, unknown
from dsnn_bench.core.settings import adapters
from dsnn_bench.diagnostics.leaks import LEAKY_MODELS
from dsnn_bench.models.base import Learner
from dsnn_bench.models.catalogue import MODELS, REGRESSORS
from dsnn_bench.models.external import ExternalClassifier, ExternalRegressor
from dsnn_bench.models.foreign.code import ForeignCode
from dsnn_bench.spec.document import typed
from dsnn_bench.spec.sections import LEAK_REMEDY

EXTERNAL = "estimator"
KINDS: dict[str, dict[str, Any]] = {
    "classification": {**MODELS, **LEAKY_MODELS, EXTERNAL: ExternalClassifier},
    "regression": {**REGRESSORS, EXTERNAL: ExternalRegressor},
}
"""By task, the class of each kind of model."""
_SET_BY_THE_RUN = {
    "features": "dataset.features",
    "imputation": "imputation",
    "random_state": "cv.seed",
}


def settings_of(kind: str, task: str) -> list[str]:
    """What a spec may set for a model."""
    return [name for name in adapters(KINDS[task][kind]) if name not in _SET_BY_THE_RUN]


@dataclass(frozen=True)
class Grid:
    label: str
    kind: str
    task: str
    axes: dict[KeyPath, list[Any]]
    """Every setting's values, by its keys: `("trees",)` or `("params", "max_depth")`."""
    estimator_path: str | None = None
    code: ForeignCode | None = None

    @classmethod
    def parse(
        cls, label: str, written: dict[str, Any] | None, task: str, allow_leakage: bool
    ) -> Self:
        if not label.strip():
            raise SettingError("a model needs a label")
        settings = typed(written or {})
        kind = _kind_of(label, settings, task, allow_leakage)
        path = settings.pop(EXTERNAL) if kind == EXTERNAL else None
        axes: dict[KeyPath, Any] = {}
        for name, value in settings.items():
            if name in _SET_BY_THE_RUN:
                raise SettingError(f"set `{_SET_BY_THE_RUN[name]}` for the whole spec", (name,))
            if name not in settings_of(kind, task):
                raise SettingError(_unknown_setting(name, kind, task), (name,))
            if name == "params" and isinstance(value, dict):
                axes |= {(name, inner): item for inner, item in value.items()}
            else:
                axes[name,] = value
        for keys, values in axes.items():
            axes[keys] = values = values if isinstance(values, list) else [values]
            if not values or len(set(map(repr, values))) < len(values):
                raise SettingError("a grid axis needs at least one value, and none twice", keys)
        return cls(label, kind, task, axes, path)

    @property
    def leaky(self) -> bool:
        return self.kind in LEAKY_MODELS

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def points(self) -> list[dict[str, Any]]:
        points = []
        for values in itertools.product(*self.axes.values()):
            point: dict[str, Any] = {}
            for (*outer, name), value in zip(self.axes, values, strict=True):
                (point.setdefault(outer[0], {}) if outer else point)[name] = value
            points.append(point)
        return points

    def estimator(self, point: dict[str, Any], **common: Any) -> Learner:
        if self.kind == EXTERNAL:
            common[EXTERNAL] = self.estimator_path
        return KINDS[self.task][self.kind](**point, **common)

    def checked(self, folder: Path) -> Self:
        """With its `code`, which may lie in the spec's folder."""
        with under("models", self.label):
            code = None
            if self.kind == EXTERNAL:
                with under(EXTERNAL):
                    role = KINDS[self.task][EXTERNAL].role
                    code = ForeignCode.find(str(self.estimator_path), folder, role)
            for point in self.points():
                self.estimator(point).check_settings()
        return replace(self, code=code)

    def idle_settings(self) -> dict[str, str]:
        """Those that were written but change no grid point, and when they would."""
        idle = [self.estimator(point).idle_settings() for point in self.points()]
        written = (keys[0] for keys in self.axes)
        return {name: idle[0][name] for name in written if all(name in found for found in idle)}


def _unknown_setting(name: str, kind: str, task: str) -> str:
    known = settings_of(kind, task)
    if any(name in settings_of(kind, other) for other in KINDS if kind in KINDS[other]):
        return f"`{name}` is no setting for {task}; choose from {', '.join(known)}"
    return unknown("setting", name, known)


def _kind_of(label: str, settings: dict[str, Any], task: str, allow_leakage: bool) -> str:
    """Takes `model` out of the settings."""
    if EXTERNAL in settings:
        if "model" in settings:
            raise SettingError("give either `model` or `estimator`", ("model",))
        return EXTERNAL
    keys = ("model",) if "model" in settings else ()
    name = str(settings.pop("model", label))
    fitting = [kind for kind in MODELS if kind in KINDS[task]]
    if name.lower() in MODELS | LEAKY_MODELS and name.lower() not in KINDS[task]:
        raise SettingError(f"{name} is no model for {task}; choose from {', '.join(fitting)}", keys)
    if name.lower() in LEAKY_MODELS and not allow_leakage:
        raise SettingError(f"{name} {LEAK_REMEDY}", keys)
    if name.lower() not in MODELS | LEAKY_MODELS:
        remedy = "" if keys else ". For a label of your own, add `model:` or `estimator:`"
        raise SettingError(unknown("model", name, fitting) + remedy, keys)
    return name.lower()
