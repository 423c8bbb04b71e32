"""What a worker does for `fit`: train one model, and turn it into a file's content."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import FitError, InputError
from dsnn_bench.core.levels import as_text
from dsnn_bench.core.provenance import versions
from dsnn_bench.core.seeds import generator
from dsnn_bench.deploy.final_model import FinalModel
from dsnn_bench.deploy.inspection import rows_held
from dsnn_bench.deploy.model_file import from_bytes, to_bytes, untrusted_types
from dsnn_bench.ingest.time_to_event import target_in_words
from dsnn_bench.interpretation.contributions import made_up_references
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.models.base import Learner
from dsnn_bench.models.explanation import Explainable
from dsnn_bench.models.wrapper import Wrapper
from dsnn_bench.models.wsnn import WeightedSNN
from dsnn_bench.results.run_results import parameters_json
from dsnn_bench.runner.evaluation import (
    Fit,
    cause_of_error,
    cells_for,
    prepare,
    recorded_warnings,
    train,
)
from dsnn_bench.runner.plan import LabelFits
from dsnn_bench.scoring.prediction_intervals import PredictionIntervals
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.table.dataset import Dataset

_ROWS_COMPARED = 100
_ROWS_OF_A_TRIAL = 199
"""This is a prime, so that a matrix of weights is unlikely to have as many rows by chance."""


class Winner(NamedTuple):
    """What `fit` trains: one grid point, or the grid points of an ensemble."""

    label: str
    members: list[LabelFits]
    """Each grid point, with its one fit on all rows."""
    weights: list[float] | None = None
    """The weight of each member if the label is an ensemble, and otherwise None."""
    threshold: float | None = None
    score: str = ""
    """Its corrected estimate in words, if it was cross-validated."""
    is_geometric: bool = False
    """Whether an ensemble takes the geometric mean of its members' probabilities."""
    intervals: PredictionIntervals | None = None
    full_score: str = ""
    """What the file tells a colleague of its score: the interval and the baseline too."""

    @property
    def imputation(self) -> str:
        return self.members[0].imputation

    @property
    def fits(self) -> list[Fit]:
        return [fit for member in self.members for fit in member.all_fits]

    @property
    def parameters(self) -> dict[str, Any]:
        if self.weights is None:
            return self.members[0].points[0]
        members = [
            {"label": member.grid.label, "weight": weight, "parameters": member.points[0]}
            for member, weight in zip(self.members, self.weights, strict=True)
        ]
        return {"members": members}


class ModelFile(NamedTuple):
    content: bytes
    types_to_trust: list[str]
    rows_held: int
    is_exact: bool
    """Whether `rows_held` is a count. Otherwise it is an upper limit."""


def train_then_store(experiment: Experiment, winner: Winner) -> Iterator[Any]:
    """Yield after each step, so that the caller can time it: preparing, each fit, and storing.

    A fit yields its warnings, and the last step the `ModelFile`.
    """
    dataset = experiment.dataset
    prepare([fit.code for fit in winner.fits], is_timed=bool(experiment.spec.time_limit))
    yield None
    estimators = []
    for member, fit in zip(winner.members, winner.fits, strict=True):
        try:
            with recorded_warnings() as notes:
                estimators.append(train(dataset, cells_for(dataset, fit), fit))
        except (Exception, SystemExit) as error:
            raise FitError(f"{member.grid.label} failed: {cause_of_error(error)}") from None
        yield notes
    yield stored(experiment, winner, estimators)


def stored(experiment: Experiment, winner: Winner, estimators: list[Learner]) -> ModelFile:
    dataset = experiment.dataset
    estimator: Any = estimators[0]
    if winner.weights is not None:
        ensemble_class = ENSEMBLE.class_for(experiment.task.name)
        estimator = ensemble_class.of_trained(
            estimators, winner.weights, winner.is_geometric, dataset.schema()
        )
    model = _final_model(experiment, winner, estimator)
    count, is_exact = _count_rows_held(dataset, winner, estimators)
    model.origin.update(rows=len(dataset.y), rows_held=count, rows_held_is_exact=is_exact)
    try:
        content = to_bytes(model)
        types = untrusted_types(content)
        if any(isinstance(member, Wrapper) for member in estimators):
            # Another library's estimator may keep some state where a model file cannot reach it.
            loaded: Any = from_bytes(content, "its file", types).estimator
            some = dataset.frame[:_ROWS_COMPARED]
            if not np.allclose(estimator.predict(some), loaded.predict(some), rtol=1e-6, atol=0):
                raise ValueError("its predictions changed")
    except Exception as error:
        raise InputError(
            f"{winner.label} cannot be saved, as it would not load again "
            f"({error}). A model file holds data and the names of classes and "
            "functions, so it cannot hold a lambda, a nested function or an open file"
        ) from None
    return ModelFile(content, types, count, is_exact)


def _count_rows_held(dataset: Dataset, winner: Winner, members: list[Learner]) -> tuple[int, bool]:
    """Return how many training rows the model holds, and whether that is a count or a limit."""
    rows = len(dataset.y)
    counts = [rows_held(member, dataset.frame) for member in members]
    if not any(counts) and any(member.grid.kind.keeps_rows for member in winner.members):
        # A map's units and a network's centres are averages, of which some may equal a row.
        return rows, False
    return int(min(sum(counts), rows)), bool(np.count_nonzero(counts) == 1)


def rows_held_after_trial(dataset: Dataset, fit: Fit) -> list[int]:
    """Train on a few rows, and count those that are kept. A trial that fails shows none."""
    prepare([fit.code], is_timed=False)
    rows = np.sort(generator("trial").permutation(len(dataset.y))[:_ROWS_OF_A_TRIAL])
    trial = replace(fit, split=replace(fit.split, train=rows))
    with suppress(Exception, SystemExit), recorded_warnings():
        estimator = train(dataset, cells_for(dataset, trial), trial)
        return [rows_held(estimator, dataset.frame.iloc[rows])]
    return [0]


def _final_model(experiment: Experiment, winner: Winner, estimator: Learner) -> FinalModel:
    spec, dataset, libraries = experiment.spec, experiment.dataset, dict(versions())
    for fit in winner.fits:
        libraries |= fit.code.libraries if fit.code else {}
    origin = {
        "experiment": spec.name,
        "label": winner.label,
        "imputation": winner.imputation,
        "parameters": json.loads(parameters_json(winner.parameters)),
        "sha256": dataset.sha256,
        "versions": libraries,
        "score": winner.full_score,
        "target": target_in_words(spec.dataset.target, dataset),
        "weights": spec.dataset.weights,
    }
    references = None
    if not isinstance(estimator, WeightedSNN):
        references = made_up_references(estimator.schema_.encode(dataset.frame))
    return FinalModel(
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
        dataset.profile(),
        winner.threshold,
        dataset.task.positive,
        references,
        None if hasattr(estimator, "predict_interval") else winner.intervals,
    )


def _prototypes(dataset: Dataset, estimator: Learner) -> dict[str, Any]:
    """Describe the training rows that a model uses as prototypes, for `predict --explain`."""
    if not isinstance(estimator, Explainable):
        return {}
    rows = estimator.prototype_rows_
    cells = [
        "; ".join(f"{name}={'?' if pd.isna(cell) else as_text(cell)}" for name, cell in row.items())
        for row in dataset.frame[list(estimator.schema_.names)].iloc[rows].to_dict("records")
    ]
    target = {dataset.task.target_noun: dataset.task.as_written(dataset.y[rows])}
    return {"index": rows, **target, "line": dataset.lines[rows], "row": np.array(cells)}
