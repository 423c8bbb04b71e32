"""Choose a label's best grid point, and train it on all rows."""

import logging
import sys
import warnings
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import FitError, InputError, listing
from dsnn_bench.core.files import refuse_overwriting, write_whole, writing_to
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.deploy.model_file import SavedModel, untrusted_types
from dsnn_bench.diagnostics.leaks import LEAKY_IMPUTATIONS
from dsnn_bench.models.base import IdleSettingWarning, Learner
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.runner.assembly import assemble
from dsnn_bench.runner.evaluation import Failure
from dsnn_bench.runner.execution import RunOptions, open_executor
from dsnn_bench.runner.plan import plan_fits
from dsnn_bench.runner.provenance import versions
from dsnn_bench.scoring.designs import final_seed
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.grid import EXTERNAL
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.levels import as_text

log = logging.getLogger(__name__)

_TRIAL_ROWS_A_CLASS = 20

Candidate = tuple[str, dict[str, Any]]
"""An imputation and a grid point."""


def fit_model(experiment: Experiment, destination: Path, options: RunOptions) -> SavedModel:
    """The experiment has one label."""
    (grid,) = experiment.grids
    if grid.leaky or set(experiment.spec.imputation) & set(LEAKY_IMPUTATIONS):
        raise InputError(
            f"{experiment.request.spec}: a leaking protocol is a diagnostic, and cannot be saved "
            "as a model"
        )
    refuse_overwriting([destination], experiment.files, "choose another -o")
    with writing_to(destination):
        if destination.is_dir():
            raise IsADirectoryError("it is a folder")
        destination.parent.mkdir(parents=True, exist_ok=True)
    candidates = [(name, point) for name in experiment.spec.imputation for point in grid.points()]
    if grid.kind == EXTERNAL:
        for point in grid.points():
            _refuse_unloadable(experiment, (candidates[0][0], point))

    best = candidates[0] if len(candidates) == 1 else candidates[_select(experiment, options)]
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore", IdleSettingWarning)  # told when the spec was read
            estimator = _train(experiment, best, np.arange(len(experiment.dataset.y)))
    except Exception as error:
        raise FitError(f"{grid.label} failed: {type(error).__name__}: {error}") from error
    for note in dict.fromkeys(str(warning.message) for warning in caught):
        log.warning("%s: %s", grid.label, note)
    model = _package(experiment, best, estimator)
    write_whole(destination, _loadable_bytes(model, grid.label))
    return model


def _select(experiment: Experiment, options: RunOptions) -> int:
    """The index of the best candidate. Nested folds would only estimate this choice, so they go."""
    outer = replace(
        experiment,
        spec=experiment.spec.model_copy(update={"importance": False}),
        splits=[split for split in experiment.splits if split.inner is None],
        test_set=None,
    )
    with open_executor(options, outer.name, outer.fit_count) as executor:
        execution = executor.execute(plan_fits(outer))
    for outcome in execution.outcomes.values():
        if isinstance(outcome, Failure):
            raise FitError(f"{outer.grids[0].label} failed in cross-validation: {outcome.cause}")
    run = assemble(execution)
    candidates = [point for search in run.searches for point in search.points]
    return Scorer(run, outer.spec.metrics, outer.spec.cv.seed).select(candidates).best


def _train(experiment: Experiment, candidate: Candidate, rows: Any) -> Learner:
    dataset, (imputation, point) = experiment.dataset, candidate
    seed = final_seed(experiment.spec.cv)
    estimator = experiment.estimator(
        experiment.grids[0],
        point,
        features=dataset.features,
        imputation=imputation,
        random_state=seed,
    )
    with redirect_stdout(sys.stderr):
        return estimator.fit(dataset.frame.iloc[rows], dataset.y[rows], dataset.groups_of(rows))


def _refuse_unloadable(experiment: Experiment, candidate: Candidate) -> None:
    """A class is judged as it is; what it holds once fitted, by a trial on a few rows."""
    (grid,), strata, rng = experiment.grids, experiment.dataset.strata, generator("trial")
    bare: Any = experiment.estimator(grid, candidate[1])
    bare.inner_ = bare.instantiate()
    _loadable_bytes(_package(experiment, candidate, bare), grid.label)
    by_class = [np.flatnonzero(strata == label) for label in np.unique(strata)]
    rows = [members[sample_rows(len(members), _TRIAL_ROWS_A_CLASS, rng)] for members in by_class]
    try:
        with warnings.catch_warnings(action="ignore"):
            trial = _train(experiment, candidate, np.concatenate(rows))
    except Exception:  # too few rows for it; the real model is judged again before it is written
        return
    _loadable_bytes(_package(experiment, candidate, trial), grid.label)


def _loadable_bytes(model: SavedModel, label: str) -> bytes:
    try:
        stored = model.to_bytes()
        problem = listing(untrusted_types(stored))
    except Exception as error:
        problem = str(error)
    if problem:
        raise InputError(
            f"{label} could not be loaded again without running code from its file, as it holds "
            f"untrusted types ({problem}); choose another model, or save this one from Python"
        )
    return stored


def _package(experiment: Experiment, candidate: Candidate, estimator: Learner) -> SavedModel:
    spec, dataset = experiment.spec, experiment.dataset
    origin = {
        "experiment": spec.name,
        "label": experiment.grids[0].label,
        "imputation": candidate[0],
    }
    return SavedModel(
        estimator,
        list(dataset.classes),
        list(spec.dataset.missing),
        spec.dataset.decimal,
        dataset.conventions,
        list(spec.dataset.columns),
        spec.dataset.target.column,
        _prototypes(dataset, estimator),
        origin | {"parameters": candidate[1], "sha256": dataset.sha256, "versions": versions()},
        spec.dataset.encoding,
    )


def _prototypes(dataset: Dataset, estimator: Learner) -> dict[str, Any]:
    if not isinstance(estimator, Explainable):
        return {}
    rows = estimator.prototype_rows_
    cells = [
        "; ".join(f"{name}={'?' if pd.isna(cell) else as_text(cell)}" for name, cell in row.items())
        for row in dataset.frame.iloc[rows].to_dict("records")
    ]
    y = dataset.y[rows]
    target = {"class": np.array(dataset.classes)[y]} if dataset.classes else {"target": y}
    return {"index": rows, **target, "line": dataset.lines[rows], "row": np.array(cells)}
