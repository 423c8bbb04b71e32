"""Check a label's settings on its estimators, and find the code that its fits will run."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dsnn_bench.core.errors import SettingError, under
from dsnn_bench.core.own_code import code_reached_from
from dsnn_bench.kinds.catalogue import EXTERNAL, KINDS
from dsnn_bench.kinds.nested_settings import nested_settings, ranges_within
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.foreign.code import ForeignCode, Modules, look_beside
from dsnn_bench.models.foreign.description import modules_of
from dsnn_bench.models.foreign.python_object import PythonObject
from dsnn_bench.models.model_code import ModelCode
from dsnn_bench.models.wrapper import Wrapper
from dsnn_bench.parallel.worker import Lost, borrowed_worker
from dsnn_bench.spec.grid import Grid

_OUR_ESTIMATORS = (*(kind.module for kind in KINDS.values()), "dsnn_bench.similarity.transformer")


class _Inspection(NamedTuple):
    foreign: ForeignCode | None
    lacks_probabilities: bool


def checked(grid: Grid, folder: Path) -> Grid:
    """Check every grid point, and return the grid with `code` and `lacks_probabilities` set.

    `folder` is the spec's folder, where the user's own modules may be.
    """
    with under("models", grid.label):
        if grid.kind is not EXTERNAL:
            _refuse_undrawn_range(grid)
        try:
            if issubclass(grid.kind.class_for(grid.task), Wrapper):
                foreign, lacks_probabilities = _check_foreign(grid, folder.resolve())
            else:
                foreign, lacks_probabilities = _inspect(grid, None)
        except SettingError:
            # A user's own class may accept `{range: ...}` as a value. So for such a class, a
            # missing `search` is reported only once the settings have been refused.
            _refuse_undrawn_range(grid)
            raise
    our_modules = _OUR_ESTIMATORS if foreign and foreign.uses_our_models else (grid.kind.module,)
    code = ModelCode(code_reached_from(*our_modules), foreign)
    return replace(grid, code=code, lacks_probabilities=lacks_probabilities)


def _refuse_undrawn_range(grid: Grid) -> None:
    """Refuse a `{range: ...}` in a label that has no `search` to draw from it."""
    if not grid.search and (ranges := ranges_within(grid.settings)):
        keys, _ = ranges[0]
        raise SettingError("a range needs a number of draws; add `search: 20` to the label", keys)


def _inspect(grid: Grid, foreign: ForeignCode | None) -> _Inspection:
    """Build each grid point's estimator, and raise a `SettingError` if its settings cannot work."""
    estimators = [grid.estimator(point) for point in grid.points]
    for estimator in estimators:
        estimator.check_settings()
    classifiers = [model for model in estimators if isinstance(model, Classifier)]
    return _Inspection(foreign, not all(model.gives_probabilities() for model in classifiers))


def _check_foreign(grid: Grid, folder: Path) -> _Inspection:
    """Check a grid whose estimators come from another library or from the user.

    The user's own code runs only in workers, which are replaced when that code has been edited.
    """
    wrappers = (grid.estimator(point) for point in grid.points)
    descriptions = [wrapper.description() for wrapper in wrappers if isinstance(wrapper, Wrapper)]
    modules = modules_of(descriptions)
    has_objects = any(isinstance(value, PythonObject) for _, value in nested_settings(descriptions))
    if modules.are_installed and not has_objects:
        # Building the estimators first gives the clearer error for a module that is absent.
        return _inspect(grid, None)._replace(foreign=ForeignCode.read(modules, folder))
    with borrowed_worker() as worker:
        (answer,) = worker.steps(_check_in_worker, (grid, modules, folder), [None])
    if isinstance(answer, Lost):
        raise SettingError("importing or building it crashed the process")
    if isinstance(answer, SettingError):
        raise answer
    return answer


def _check_in_worker(
    grid: Grid, modules: Modules, folder: Path
) -> list[_Inspection | SettingError]:
    """Import the user's code and inspect the grid, within a worker.

    A `SettingError` is returned instead of raised, because raising it would end the worker's
    process.
    """
    look_beside(folder, modules)
    ForeignCode.read(modules, folder).load()
    code = ForeignCode.read(modules, folder)  # Importing may have extended the import path.
    code.load()
    try:
        return [_inspect(grid, code)]
    except SettingError as error:
        return [error]
    except Exception as error:
        return [SettingError(f"cannot build it ({type(error).__name__}: {error})")]
