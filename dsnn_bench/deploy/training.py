"""What a worker does for `fit`: train one model, and turn it into a file's content."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import FitError, InputError
from dsnn_bench.core.levels import as_text
from dsnn_bench.deploy.model_file import SavedModel, untrusted_types
from dsnn_bench.models.base import Learner
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.models.wrapper import Wrapper
from dsnn_bench.runner.evaluation import prepare
from dsnn_bench.runner.messages import cause_of_error, recorded_warnings
from dsnn_bench.runner.plan import Choice
from dsnn_bench.runner.provenance import versions
from dsnn_bench.scoring.designs import final_seed
from dsnn_bench.scoring.stored.results import parameters_json
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.table.dataset import Dataset

_ROWS_COMPARED = 100


def train_then_store(experiment: Experiment, choice: Choice) -> Iterator[Any]:
    """Two steps, so that only the first is timed: training's warnings, then what `stored` gives."""
    prepare([choice.grid.code], is_timed=bool(experiment.spec.time_limit))

    def steps() -> Iterator[Any]:
        try:
            with recorded_warnings() as notes:
                estimator = _train(experiment, choice)
        except (Exception, SystemExit) as error:
            raise FitError(f"{choice.grid.label} failed: {cause_of_error(error)}") from None
        yield notes
        yield stored(experiment, choice, estimator)

    return steps()


def _train(experiment: Experiment, choice: Choice) -> Learner:
    dataset, columns = experiment.dataset, list(experiment.columns_of(choice.point))
    estimator = experiment.estimator(
        choice.grid,
        choice.point,
        features={name: dataset.features[name] for name in columns},
        imputation=choice.imputation,
        random_state=final_seed(experiment.spec.cv),
    )
    return estimator.fit(dataset.frame[columns], dataset.y, dataset.groups)


def stored(experiment: Experiment, choice: Choice, estimator: Learner) -> tuple[bytes, list[str]]:
    """The file's content, and the types in it that a user must trust."""
    model = _package(experiment, choice, estimator)
    try:
        content = model.to_bytes()
        types = untrusted_types(content)
        if isinstance(estimator, Wrapper):
            loaded = SavedModel.from_bytes(content, "its file", types).estimator
            _compare(estimator, loaded, experiment.dataset.frame[:_ROWS_COMPARED])
    except Exception as error:
        raise InputError(
            f"{choice.grid.label} cannot be saved, as it would not load again "
            f"({error}). A model file holds data and the names of classes and "
            "functions, so it cannot hold a lambda, a nested function or an open file"
        ) from None
    return content, types


def _compare(trained: Any, loaded: Any, rows: pd.DataFrame) -> None:
    """A foreign estimator may keep some of its state where a model file cannot reach."""
    if not np.allclose(trained.predict(rows), loaded.predict(rows), rtol=1e-6, atol=0):
        raise ValueError("its predictions changed")


def _package(experiment: Experiment, choice: Choice, estimator: Learner) -> SavedModel:
    spec, dataset, code = experiment.spec, experiment.dataset, choice.grid.code
    origin = {
        "experiment": spec.name,
        "label": choice.grid.label,
        "imputation": choice.imputation,
        "parameters": json.loads(parameters_json(choice.point)),
        "sha256": dataset.sha256,
        "versions": versions() | (code.foreign.libraries if code and code.foreign else {}),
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
        origin,
        spec.dataset.encoding,
    )


def _prototypes(dataset: Dataset, estimator: Learner) -> dict[str, Any]:
    if not isinstance(estimator, Explainable):
        return {}
    rows = estimator.prototype_rows_
    cells = [
        "; ".join(f"{name}={'?' if pd.isna(cell) else as_text(cell)}" for name, cell in row.items())
        for row in dataset.frame[list(estimator.schema_.names)].iloc[rows].to_dict("records")
    ]
    target = {dataset.task.target_noun: dataset.task.as_written(dataset.y[rows])}
    return {"index": rows, **target, "line": dataset.lines[rows], "row": np.array(cells)}
