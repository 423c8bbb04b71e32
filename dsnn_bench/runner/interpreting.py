"""Find what a label's models learned, on the test folds of the first repeat."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats, Ints
from dsnn_bench.core.errors import FitError
from dsnn_bench.core.fingerprint import fingerprint
from dsnn_bench.core.seeds import generator, sample_rows
from dsnn_bench.interpretation.association import Associations
from dsnn_bench.interpretation.changes import Predict
from dsnn_bench.interpretation.effects import effect_rows, local_effects, steps_of
from dsnn_bench.interpretation.importance import Shuffling, permutation_importance
from dsnn_bench.models.base import Learner
from dsnn_bench.parallel.worker import Lost
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import (
    Failure,
    Fit,
    cause_of_error,
    cells_for,
    prepare,
    recorded_warnings,
    train,
)
from dsnn_bench.runner.execution import Execution, Executor, cause_of
from dsnn_bench.runner.kept_models import pickled
from dsnn_bench.runner.plan import plan_fit
from dsnn_bench.scoring.choices import Choices
from dsnn_bench.scoring.out_of_fold import Interpretation
from dsnn_bench.scoring.own_metrics import functions_of
from dsnn_bench.scoring.selection import sets_of_folds
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.metrics import importance_metric, mean_of_known
from dsnn_bench.tasks.predictions import Predictions, averaged, made_alike, pooled

_COLUMNS_WITH_EFFECTS, _COLUMNS_WITH_PAIRS = 8, 20
_ROWS_FOR_EFFECTS = 1000

T = TypeVar("T")
Measure = Callable[[Dataset, Predict, Ints], T]
"""Measures something on the rows of a test fold, through the predictions of that fold's model."""


@dataclass(frozen=True, eq=False)
class _FoldModel:
    """A label's model of one fold: one fit, or the weighted mean of an ensemble's."""

    fits: list[Fit]
    weights: list[float]
    is_geometric: bool


@dataclass(frozen=True, eq=False)
class _Job:
    """One fold or, if there are very many, a set of them that is measured as one."""

    number: int
    folds: list[_FoldModel]
    pickles: dict[str, bytes]

    @property
    def fits(self) -> list[Fit]:
        return [fit for fold in self.folds for fit in fold.fits]


def shuffling_of(experiment: Experiment) -> Shuffling:
    return Shuffling.of(experiment.dataset, is_quick=experiment.spec.importance is not True)


class Interpreter:
    """Interprets a label. Each fold uses the grid points and weights that were chosen for it."""

    def __init__(self, execution: Execution, choices: Choices, executor: Executor) -> None:
        self._plan, self._executor = execution.plan, executor
        self._experiment = experiment = execution.plan.experiment
        self._deadline = execution.interpretation_deadline
        folds = [
            _FoldModel(
                [plan_fit(experiment, point, split).all_fits[0] for point in mixture],
                list(mixture.values()),
                choices.is_geometric,
            )
            for split, mixture in zip(experiment.interpreted_splits, choices.by_fold, strict=False)
        ]
        self._jobs = [
            _Job(number, [folds[at] for at in members], {})
            for number, members in enumerate(sets_of_folds(len(folds)))
        ]

    def interpret(self, cache: Cache | None, *, with_effects: bool) -> Interpretation:
        """Return the label's importances and any effects.

        Raises `FitError` if its model fails, and `TimeoutError` if the run's budget is spent.
        """
        experiment, shuffling = self._experiment, shuffling_of(self._experiment)
        spec, task = experiment.spec, experiment.task
        metric = importance_metric(
            task.metric(spec.metric_names[0]), spec.threshold is not None
        ).name
        own_metrics = [dict(one) for one in spec.metrics if not isinstance(one, str)]
        asked = (task, shuffling, metric, with_effects, own_metrics, functions_of(task))
        models = [
            ([fit.key for fit in fold.fits], fold.weights, fold.is_geometric)
            for job in self._jobs
            for fold in job.folds
        ]
        key = fingerprint(models, asked)[:32]
        if cache and not self._executor.options.fresh and (stored := cache.get(key)):
            return Interpretation(**stored)

        importance = self._on_each_fold(partial(permutation_importance, shuffling, spec.cv.seed))
        means = _mean_importance(importance, metric)
        if np.isnan(means).all():
            means = _mean_importance(importance, task.default_metric)
        leading = experiment.dataset.frame.columns[np.argsort(-means, kind="stable")].tolist()
        found = self._of_leading_columns(leading, with_effects)
        found.importance = importance
        if cache:
            cache.put(key, vars(found))
        return found

    def _of_leading_columns(self, leading: list[str], with_effects: bool) -> Interpretation:
        experiment, dataset = self._experiment, self._experiment.dataset
        tested = np.concatenate([split.test for split in experiment.interpreted_splits])
        rng = generator(experiment.spec.cv.seed, "effects")
        rows = np.sort(tested[sample_rows(len(tested), _ROWS_FOR_EFFECTS, rng)])
        sample = dataset.schema().encode(dataset.frame.iloc[rows])
        associations = Associations(sample)
        found = Interpretation(correlated=associations.close_pairs(leading[:_COLUMNS_WITH_PAIRS]))
        if with_effects:
            all_steps = [
                steps
                for column in leading[:_COLUMNS_WITH_EFFECTS]
                if (steps := steps_of(column, sample, rows, dataset.y[rows], associations))
            ]
            by_fold = self._on_each_fold(partial(local_effects, all_steps))
            for steps, local in zip(all_steps, zip(*by_fold, strict=True), strict=True):
                found.effects += effect_rows(steps, np.array(local), dataset.task)
        return found

    def _on_each_fold(self, measure: Measure[T]) -> list[T]:
        kept, measured = self._executor.kept, {}

        def with_pickles(job: _Job) -> list[_Job]:
            return [replace(job, pickles=kept.get_all(fit.key for fit in job.fits) if kept else {})]

        pool = self._executor.pool_for(self._plan, [fit for job in self._jobs for fit in job.fits])
        batches = map(with_pickles, self._jobs)
        common = self._experiment.dataset, measure
        with closing(pool.map(_measure_each, batches, *common, deadline=self._deadline)) as calls:
            for (job,), (result,) in calls:
                if result is Lost.PAST_DEADLINE:
                    raise TimeoutError
                if isinstance(result, Lost):
                    raise FitError(cause_of(result, None))
                if isinstance(result, Failure):
                    raise FitError(result.cause)
                measured[job.number], trained = result
                if kept:
                    kept.put_all(trained)
        return [measured[number] for number in sorted(measured)]


def _mean_importance(importance: list[dict[str, list[float]]], metric: str) -> Floats:
    by_column = np.transpose([fold[metric] for fold in importance])
    return np.array(list(map(mean_of_known, by_column)))


def _measure_each(dataset: Dataset, measure: Measure[Any], jobs: Sequence[_Job]) -> Iterator[Any]:
    """In a worker, yield each job's measurement, with the pickles of any models that it trained."""
    prepare((fit.code for job in jobs for fit in job.fits), is_timed=False)
    for function in functions_of(dataset.task).values():
        function.code.load()
        function.load()

    def measured(job: _Job) -> Any:
        try:
            with recorded_warnings():  # The folds' own fits have given these warnings.
                estimators = {key: pickle.loads(content) for key, content in job.pickles.items()}
                lacking = [fit for fit in job.fits if fit.key not in estimators]
                trained = {one.key: train(dataset, cells_for(dataset, one), one) for one in lacking}
                pickles = {key: pickled(estimator) for key, estimator in trained.items()}
                predict = partial(_predict, dataset, job.folds, estimators | trained)
                tested = np.concatenate([fold.fits[0].split.test for fold in job.folds])
                return measure(dataset, predict, tested), pickles
        except (Exception, SystemExit) as error:
            return Failure(cause_of_error(error))

    return map(measured, jobs)


def _predict(
    dataset: Dataset,
    folds: list[_FoldModel],
    estimators: dict[str, Learner],
    cells: pd.DataFrame,
    rows: Ints,
) -> Predictions:
    """Predict each line of cells by the model of the fold that tests its row."""
    parts, places = [], []
    for fold in folds:
        own = np.flatnonzero(np.isin(rows, fold.fits[0].split.test))
        if not len(own):
            continue
        lines, outcomes = cells.iloc[own], dataset.outcomes.take(rows[own])
        members = [
            dataset.task.predict(estimators[fit.key], lines[list(fit.columns)], outcomes)
            for fit in fold.fits
        ]
        is_alone = len(members) == 1
        parts.append(members[0] if is_alone else averaged(members, fold.weights, fold.is_geometric))
        places.append(own)
    in_order = pooled(made_alike(parts)).take(np.concatenate(places).argsort())
    return replace(in_order, fold=None)
