"""A label that trains: its kind of model, its grid points, and the check that each can work."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from dsnn_bench.core.errors import SettingError, under, unknown
from dsnn_bench.core.importing import PythonObject
from dsnn_bench.core.provenance import Code, are_installed
from dsnn_bench.core.settings import adapters
from dsnn_bench.kinds.catalogue import EXTERNAL, KINDS, ModelKind, models_for
from dsnn_bench.kinds.nested_settings import (
    is_pipeline,
    nested_settings,
    ranges_within,
    setting_name,
)
from dsnn_bench.kinds.portfolios import portfolios
from dsnn_bench.models.base import Learner
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.foreign import description
from dsnn_bench.models.wrapper import Wrapper
from dsnn_bench.parallel.own_functions import ask_worker
from dsnn_bench.spec.axes import Axes, axes_of, points_of, varies
from dsnn_bench.spec.document import typed
from dsnn_bench.spec.search import SEARCH, Sampler, Search
from dsnn_bench.spec.sections import LEAK_REMEDY

COLUMNS = "columns"
"""The key that limits a label to some columns. The run applies it, and not the estimator."""
_SET_BY_THE_RUN = {
    "features": "dataset.features",
    "imputation": "imputation",
    "random_state": "cv.seed",
}


def settings_of(kind: ModelKind, task: str) -> list[str]:
    """Return the names of the settings that a spec may give a model for this task."""
    return [name for name in adapters(kind.class_for(task)) if name not in _SET_BY_THE_RUN]


def typed_settings(written: dict[str, Any] | None) -> dict[str, Any]:
    """Give a label's settings their YAML types. Column names stay text, even if numeric."""
    return {
        name: value if name == COLUMNS else typed(value) for name, value in (written or {}).items()
    }


class Lacks(NamedTuple):
    """What an estimator cannot do, and a spec may need."""

    probabilities: bool = False
    row_weights: bool = False


_NOTHING = Lacks()


@dataclass(frozen=True)
class Grid:
    """A label that trains: its kind of model, and the settings of each of its grid points."""

    label: str
    kind: ModelKind
    task: str
    settings: dict[str, Any]
    """The settings as written, without `model`, `estimator` and `search`."""
    axes: Axes
    source: str | PythonObject | None = None
    """The value of the label's `estimator` key, if it has one."""
    search: Search | None = None
    """The random search, if any. Its draws then replace the combinations of the axes."""
    code: Code | None = None
    """The code that the fits will run. It is None until the grid has been checked."""
    lacks: Lacks = _NOTHING
    """What some point cannot do. Checking the grid sets this."""

    @classmethod
    def parse(
        cls, label: str, written: dict[str, Any] | None, task: str, allow_leakage: bool, seed: int
    ) -> Self:
        settings = typed_settings(written)
        kind = _kind_of(label, settings, task, allow_leakage)
        settings.pop("model", None)
        for name in settings:
            _check_name(name, kind, task)
        draw_count = settings.pop(SEARCH, None)
        if issubclass(kind.class_for(task), Wrapper):
            described = {name: settings[name] for name in description.KEYS if name in settings}
            settings |= description.describe(described)
        source = settings.pop("estimator", None)
        if settings.get("params") == {}:
            del settings["params"]
        if (columns := settings.pop(COLUMNS, None)) is not None:
            with under(COLUMNS):
                settings[COLUMNS] = _column_sets(columns)
        grid = cls(label, kind, task, settings, axes_of(settings), source)
        return grid if draw_count is None else grid._with_draws(draw_count, seed)

    def _with_draws(self, count: Any, seed: int) -> Self:
        """Return this grid with `count` random draws as its points."""
        # One stock space serves both tasks, so it may have settings that this task lacks.
        known = settings_of(self.kind, self.task)
        space = {name: value for name, value in self.kind.space.items() if name in known}

        def idle_settings_of(point: dict[str, Any]) -> dict[str, str]:
            return self.estimator(point).idle_settings()

        portfolio = portfolios().get(self.kind.name, [])
        sampler = Sampler(self.kind.name, self.settings, space, portfolio, idle_settings_of, seed)
        search = sampler.search(count)
        return replace(self, axes=self.axes | axes_of(search.stock), search=search)

    @property
    def leaky(self) -> bool:
        return self.kind.leaks

    @property
    def size(self) -> int:
        return len(self.points) if self.search else math.prod(map(len, self.axes.values()))

    @property
    def varied(self) -> list[str]:
        """The names of the settings that have several values."""
        if not self.search:
            return [setting_name(keys) for keys, values in self.axes.items() if len(values) > 1]
        if self.size == 1:
            return []
        return [setting_name(keys) for keys, values in self.axes.items() if varies(values)]

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        return self.search.points if self.search else points_of(self.settings, self.axes)

    def estimator(self, point: dict[str, Any], **common: Any) -> Learner:
        settings = {name: value for name, value in point.items() if name != COLUMNS}
        if self.source:
            settings["estimator"] = self.source
        return self.kind.class_for(self.task)(**settings, **common)

    def refuse_idle_settings(self) -> None:
        """Refuse a written setting that has no effect at any of the grid points that have it."""
        idle: dict[str, str] = {}
        in_use: set[str] = set()
        for point in self.points:
            at_point = self.estimator(point).idle_settings()
            idle |= at_point
            in_use |= {*point, *(point.get("params") or ())} - at_point.keys()
        for keys, _ in nested_settings(self.settings):
            if (len(keys) == 1 or keys[0] == "params") and keys[-1] in idle.keys() - in_use:
                problem = f"it has no effect; it would {idle[keys[-1]]}. Set that, or remove it"
                raise SettingError(problem, keys)


def _column_sets(written: Any) -> list[list[str]]:
    """Read the value of `columns` as a list of column sets.

    Unlike other settings, a list of names is one value. Only a list of such lists is a grid axis.
    """
    listed = written if isinstance(written, list) else [written]
    sets = listed if listed and all(isinstance(item, list) for item in listed) else [listed]
    if not all(names and all(isinstance(name, str) for name in names) for names in sets):
        raise SettingError("expected names such as [age, sex], or a list of such lists")
    if len(set(map(frozenset, sets))) < len(sets):
        raise SettingError("two lists have the same columns, in whatever order; remove one")
    return [list(map(str, names)) for names in sets]


def _check_name(name: str, kind: ModelKind, task: str) -> None:
    if name in _SET_BY_THE_RUN:
        raise SettingError(f"set `{_SET_BY_THE_RUN[name]}` for the whole spec", (name,))
    known = [*settings_of(kind, task), COLUMNS, SEARCH]
    if name in known:
        return
    if any(name in settings_of(kind, other) for other in kind.class_names):
        problem = f"`{name}` is no setting for {task}; choose from {', '.join(known)}"
    else:
        problem = unknown("setting", name, known)
        if "params" in known:
            problem += ". The library's own settings go under `params`"
    raise SettingError(problem, (name,))


def _kind_of(label: str, settings: dict[str, Any], task: str, allow_leakage: bool) -> ModelKind:
    """Return a label's kind of model, from `estimator`, `steps` or `model`, or else its name."""
    keys = ("model",) if "model" in settings else ()
    name = str(settings.get("model", label))
    choices = models_for(task)
    kind = KINDS.get(name.lower())
    has_pipeline = "steps" in settings and (kind is None or is_pipeline(settings["steps"]))
    if "estimator" in settings or has_pipeline:
        if "model" in settings:
            other = "estimator" if "estimator" in settings else "steps"
            raise SettingError(f"give either `model` or `{other}`", ("model",))
        return EXTERNAL
    if kind is None or kind is EXTERNAL:
        problem = unknown("model", name, choices)
        if "model" not in settings:
            problem += ". For a label of your own, add `model:`, `estimator:` or `members:`"
        raise SettingError(problem, keys)
    if task not in kind.class_names:
        raise SettingError(f"{name} is no model for {task}; choose from {', '.join(choices)}", keys)
    if kind.leaks and not allow_leakage:
        raise SettingError(f"{name} {LEAK_REMEDY}", keys)
    return kind


def checked(grid: Grid, folder: Path) -> Grid:
    """Check every grid point, and return the grid with `code` and `lacks` set.

    `folder` is the spec's folder, where the user's own modules may be.
    """
    if grid.kind is not EXTERNAL:
        _refuse_undrawn_range(grid)
    try:
        code, lacks = _inspect(grid, folder.resolve())
    except SettingError:
        # A user's own class may accept `{range: ...}` as a value. So for such a class, a missing
        # `search` is reported only once the settings have been refused.
        _refuse_undrawn_range(grid)
        raise
    grid.refuse_idle_settings()
    return replace(grid, code=code, lacks=lacks)


def _refuse_undrawn_range(grid: Grid) -> None:
    """Refuse a `{range: ...}` in a label that has no `search` to draw from it."""
    if not grid.search and (ranges := ranges_within(grid.settings)):
        keys, _ = ranges[0]
        raise SettingError("a range needs a number of draws; add `search: 20` to the label", keys)


def _inspect(grid: Grid, folder: Path) -> tuple[Code, Lacks]:
    """Check the grid's estimators, and return their code and what any of them lacks.

    The user's own code runs only in workers, which are replaced when that code has been edited.
    """
    estimators = list(map(grid.estimator, grid.points))
    described = [each.description() for each in estimators if isinstance(each, Wrapper)]
    modules = description.modules_of(described)
    has_objects = any(isinstance(value, PythonObject) for _, value in nested_settings(described))
    if are_installed(modules) and not has_objects:
        return Code.read(modules, folder), _check_each(estimators)
    return ask_worker("importing or building it", _inspect_in_worker, estimators, modules, folder)


def _inspect_in_worker(
    estimators: list[Learner], modules: frozenset[str], folder: Path
) -> tuple[Code, Lacks]:
    code = Code.imported(modules, folder)
    try:
        return code, _check_each(estimators)
    except SettingError:
        raise
    except Exception as error:
        raise SettingError(f"cannot build it ({type(error).__name__}: {error})") from None


def _check_each(estimators: list[Learner]) -> Lacks:
    """Refuse settings that cannot work, and return what any of the estimators lacks."""
    for estimator in estimators:
        estimator.check_settings()
    classifiers = [estimator for estimator in estimators if isinstance(estimator, Classifier)]
    return Lacks(
        probabilities=not all(classifier.gives_probabilities() for classifier in classifiers),
        row_weights=not all(estimator.takes_row_weights() for estimator in estimators),
    )
