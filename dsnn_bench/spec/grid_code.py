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
    """With its `code`, of which some may lie in the spec's folder."""
    with under("models", grid.label):
        if grid.kind is not EXTERNAL:
            _refuse_undrawn_range(grid)
        try:
            if issubclass(grid.kind.class_for(grid.task), Wrapper):
                foreign, lacks_probabilities = _check_foreign(grid, folder.resolve())
            else:
                foreign, lacks_probabilities = _inspect(grid, None)
        except SettingError:
            # A user's own class may take such a mapping, so it is blamed only on a refusal.
            _refuse_undrawn_range(grid)
            raise
    ours = _OUR_ESTIMATORS if foreign and foreign.uses_our_models else (grid.kind.module,)
    code = ModelCode(code_reached_from(*ours), foreign)
    return replace(grid, code=code, lacks_probabilities=lacks_probabilities)


def _refuse_undrawn_range(grid: Grid) -> None:
    if not grid.search and (ranges := ranges_within(grid.settings)):
        keys, _ = ranges[0]
        raise SettingError("a range needs a number of draws; add `search: 20` to the label", keys)


def _inspect(grid: Grid, foreign: ForeignCode | None) -> _Inspection:
    """Raises a `SettingError` if a point's settings cannot work."""
    estimators = [grid.estimator(point) for point in grid.points]
    for estimator in estimators:
        estimator.check_settings()
    classifiers = [one for one in estimators if isinstance(one, Classifier)]
    return _Inspection(foreign, not all(one.gives_probabilities() for one in classifiers))


def _check_foreign(grid: Grid, folder: Path) -> _Inspection:
    """The user's own code runs only in workers, which are replaced when it has been edited."""
    wrappers = (grid.estimator(point) for point in grid.points)
    descriptions = [one.description() for one in wrappers if isinstance(one, Wrapper)]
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
    """A refusal is returned, because raising it would cost the worker its process."""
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
