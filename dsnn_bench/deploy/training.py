"""What a worker does for `fit`: train one model, and turn it into a file's content."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Ints
from dsnn_bench.core.errors import FitError, InputError, listing
from dsnn_bench.core.levels import as_text
from dsnn_bench.deploy.model_file import SavedModel, untrusted_types
from dsnn_bench.models.base import IdleSettingWarning, Learner
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.runner.evaluation import prepare
from dsnn_bench.runner.provenance import versions
from dsnn_bench.scoring.designs import final_seed
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.table.dataset import Dataset

Candidate = tuple[str, dict[str, Any]]
"""An imputation and a grid point."""


def train_then_store(experiment: Experiment, candidate: Candidate, rows: Ints) -> Iterator[Any]:
    """Two steps, so that only the first is timed: training's warnings, then the file's content."""
    (grid,) = experiment.grids
    prepare([grid.code], is_timed=bool(experiment.spec.time_limit))

    def steps() -> Iterator[Any]:
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                warnings.simplefilter("ignore", IdleSettingWarning)  # told when the spec was read
                estimator = _train(experiment, candidate, rows)
        except (Exception, SystemExit) as error:
            raise FitError(f"{grid.label} failed: {type(error).__name__}: {error}") from None
        yield list(dict.fromkeys(str(warning.message) for warning in caught))
        yield stored(experiment, candidate, estimator)

    return steps()


def _train(experiment: Experiment, candidate: Candidate, rows: Ints) -> Learner:
    dataset, (imputation, point) = experiment.dataset, candidate
    estimator = experiment.estimator(
        experiment.grids[0],
        point,
        features=dataset.features,
        imputation=imputation,
        random_state=final_seed(experiment.spec.cv),
    )
    return estimator.fit(dataset.frame.iloc[rows], dataset.y[rows], dataset.groups_of(rows))


def stored(experiment: Experiment, candidate: Candidate, estimator: Learner) -> bytes:
    """Refuses a model that `predict` would refuse."""
    model, label = _package(experiment, candidate, estimator), experiment.grids[0].label
    try:
        content = model.to_bytes()
        problem = listing(untrusted_types(content))
    except Exception as error:
        problem = str(error)
    if problem:
        raise InputError(
            f"{label} could not be loaded again without running code from its file, as it holds "
            f"untrusted types ({problem}); choose another model, or save this one from Python"
        )
    return content


def _package(experiment: Experiment, candidate: Candidate, estimator: Learner) -> SavedModel:
    spec, dataset = experiment.spec, experiment.dataset
    origin = {
        "experiment": spec.name,
        "label": experiment.grids[0].label,
        "imputation": candidate[0],
    }
    return SavedModel(
        estimator,
        list(dataset.task.classes),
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
    target = {dataset.task.target_noun: dataset.task.as_written(dataset.y[rows])}
    return {"index": rows, **target, "line": dataset.lines[rows], "row": np.array(cells)}
