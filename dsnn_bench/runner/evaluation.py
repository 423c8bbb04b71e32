"""What a worker does: train, predict the test rows and measure importance. It writes nothing."""

import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.compiled import compile_all
from dsnn_bench.core.provenance import Code
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.sharing import sharing, standalone_clock
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS, impute_within_classes
from dsnn_bench.models.base import Equation, IdleSettingWarning, Learner
from dsnn_bench.scoring.out_of_fold import Split
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.metrics import mean_of_known, metrics_of
from dsnn_bench.tasks.predictions import Predictions

SHUFFLES = 5
"""How often each column is shuffled to measure its importance."""
_LONGEST_WARNING = 1000
_LONGEST_CAUSE = 300
_TIME_AND_PLACE = re.compile(r"^\[\d\d:\d\d:\d\d\] (WARNING: )?\S+:\d+:")
"""XGBoost starts a message with a time and a source line, which would make each one distinct."""


@dataclass(frozen=True, eq=False)
class Fit:
    """One model to train on one split, with all that a worker needs except the dataset."""

    key: str
    """A hash of the other fields and of the dataset. Fits with equal keys are run once."""
    model: Learner
    """The estimator with a grid point's settings. Only copies of it are fitted."""
    columns: tuple[str, ...]
    imputation: str
    split: Split
    measures_importance: bool
    code: Code | None
    best_of: int | None = None
    """For a fit on all rows, the number of grid points that its point was chosen from."""

    def estimator(self, dataset: Dataset) -> Learner:
        features = {name: dataset.features[name] for name in self.columns}
        imputation: Any = LEAKY_IMPUTATIONS.get(self.imputation, self.imputation)
        return replace(
            self.model, features=features, imputation=imputation, random_state=self.split.seed
        )


Job = list[Fit]
"""Fits that go to one worker together."""


@dataclass(frozen=True, eq=False)
class FitResult:
    """What a successful fit gives: its predictions for the test rows, and facts for the report."""

    predicted: Array
    scores: Floats | None
    are_probabilities: bool
    seconds: float
    warnings: list[str]
    artifacts: dict[str, Any]
    importance: dict[str, list[float]]
    equation: Equation | None = None


@dataclass(frozen=True)
class Failure:
    cause: str
    seconds: float = 0.0
    """The time limit, if the fit was stopped there."""


FitResults = dict[str, FitResult | Failure]
"""The result or the failure of each fit, by the fit's key."""


def evaluate_job(
    dataset: Dataset, test_set: Dataset | None, is_timed: bool, job: Job
) -> Iterator[FitResult | Failure]:
    """Prepare the process, and return an iterator that runs each fit when it is reached."""
    prepare((fit.code for fit in job), is_timed)

    def evaluate_each() -> Iterator[FitResult | Failure]:
        with sharing():
            yield from (evaluate(dataset, fit, test_set) for fit in job)

    return evaluate_each()


def prepare(codes: Iterable[Code | None], is_timed: bool) -> None:
    """Load the models' code and, if fits have a time limit, compile the Numba loops.

    A process does this once. If it counted towards a fit's time limit, it might be stopped at every
    try.
    """
    for code in codes:
        if code is not None:
            code.load()
    if is_timed:
        compile_all()


def evaluate(dataset: Dataset, fit: Fit, test_set: Dataset | None = None) -> FitResult | Failure:
    """Train, and predict `test_set` or else the split's test rows. An error becomes a `Failure`."""
    split = fit.split
    try:
        with recorded_warnings() as notes:
            frame = cells_for(dataset, fit)
            if test_set:
                rows, outcomes = cells_for(test_set, fit), test_set.outcomes
            else:
                rows, outcomes = frame.iloc[split.test], dataset.outcomes.take(split.test)
            started = standalone_clock()
            estimator = train(dataset, frame, fit)
            predictions = dataset.task.predict(estimator, rows, outcomes)
            seconds = standalone_clock() - started
            importance, equation = {}, None
            if fit.measures_importance:
                importance = _permutation_importance(estimator, dataset, frame, split, predictions)
            if fit.best_of:
                groups, was_chosen = dataset.outcomes.groups, fit.best_of > 1
                equation = estimator.equation(frame, dataset.y, groups, dataset.task, was_chosen)
        return FitResult(
            predicted=predictions.predicted,
            scores=predictions.scores,
            are_probabilities=predictions.are_probabilities,
            seconds=seconds,
            warnings=notes,
            artifacts=estimator.artifacts(),
            importance=importance,
            equation=equation,
        )
    except (Exception, SystemExit) as error:
        return Failure(cause_of_error(error))


def cells_for(dataset: Dataset, fit: Fit) -> pd.DataFrame:
    """Return the dataset's cells as a fit reads them."""
    is_leaky = fit.imputation in LEAKY_IMPUTATIONS
    frame = impute_within_classes(dataset, fit.imputation) if is_leaky else dataset.frame
    return frame[list(fit.columns)]


def train(dataset: Dataset, frame: pd.DataFrame, fit: Fit) -> Learner:
    """Train an estimator on its split's training rows, for a fold and a final model alike."""
    estimator, split = fit.estimator(dataset), fit.split
    if hasattr(estimator, "reveal"):  # Only the diagnostics that leak have this.
        estimator.reveal(frame.iloc[split.test], dataset.y[split.test])
    roles = dataset.outcomes.take(split.train).roles
    taken = {name: values for name, values in roles.items() if has_fit_parameter(estimator, name)}
    return estimator.fit(frame.iloc[split.train], **taken)


def _permutation_importance(
    estimator: Learner, dataset: Dataset, frame: pd.DataFrame, split: Split, intact: Predictions
) -> dict[str, list[float]]:
    """Return, for each metric, how much the score worsens when each column is shuffled.

    Metrics that the spec does not list are measured too, so that a run can be judged again. All
    models get the same shuffles. A column that the estimator was not given has a loss of zero.

    `frame` holds the dataset's cells as the estimator reads them, and `intact` holds the
    estimator's predictions for the split's test rows before any shuffle.
    """
    task, count = dataset.task, len(split.test)
    # Within one site or one period a column may hardly vary, and a shuffle there would change
    # nothing. Such a fold takes its new values from the whole dataset.
    donors = split.test if dataset.is_split_by_row else np.arange(len(frame))
    copies = np.arange(SHUFFLES * count).reshape(SHUFFLES, -1)
    stacked = frame.iloc[np.tile(split.test, SHUFFLES)].reset_index(drop=True)
    outcomes = dataset.outcomes.take(np.tile(split.test, SHUFFLES))
    metrics = {one.name: one for one in metrics_of(task.name) if not one.needs_two_classes}
    before = {name: metric.of(intact) for name, metric in metrics.items()}
    losses: dict[str, list[float]] = {name: [] for name in metrics}
    for column in dataset.frame:
        if column not in frame:
            for name, value in before.items():
                losses[name].append(np.nan if np.isnan(value) else 0.0)
            continue
        rng = generator(split.seed, "importance", column)
        order = rng.permuted(np.tile(donors, (SHUFFLES, 1)), axis=1)[:, :count].ravel()
        shuffled = stacked.copy(deep=False)
        shuffled[column] = frame[column].array.take(order)
        predictions = task.predict(estimator, shuffled, outcomes)
        per_shuffle = [predictions.take(copy) for copy in copies]
        for name, metric in metrics.items():
            after = mean_of_known(np.array(list(map(metric.of, per_shuffle))))
            losses[name].append(metric.sign * (before[name] - after))
    return losses


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """Record the distinct warnings of a block. The yielded list is filled when the block ends."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # Settings that have no effect were already reported when the spec was checked.
        warnings.simplefilter("ignore", IdleSettingWarning)
        yield notes
    texts = (_text(warning.message) for warning in caught)
    notes += dict.fromkeys(textwrap.shorten(text, _LONGEST_WARNING) for text in texts)


def cause_of_error(error: BaseException) -> str:
    """Put an error on one line, which reads the same in every fold."""
    first_line = _text(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:_LONGEST_CAUSE]}"


def _text(message: object) -> str:
    return _TIME_AND_PLACE.sub("", str(message)).strip()
