"""What a worker does: train, and predict the test rows. It writes nothing."""

import functools
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.compiled import compile_all
from dsnn_bench.core.provenance import Code
from dsnn_bench.core.sharing import sharing, standalone_clock
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS, impute_within_classes
from dsnn_bench.models.base import Equation, IdleSettingWarning, Learner
from dsnn_bench.parallel.own_functions import OwnFunction
from dsnn_bench.runner.kept_models import pickled
from dsnn_bench.scoring.out_of_fold import Split
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.own_measure import OwnMeasure

_LONGEST_WARNING = 1000
_LONGEST_CAUSE = 300
_TIME_AND_PLACE = re.compile(r"^\[\d\d:\d\d:\d\d\] (WARNING: )?\S+:\d+:")
"""XGBoost starts a message with a time and a source line, which would make each one distinct."""


@dataclass(frozen=True, eq=False)
class Fit:
    """One model to train on one split, with all that a worker needs except the dataset."""

    key: str
    """A hash of all that the result depends on. Fits with equal keys are run once."""
    model: Learner
    """The estimator with a grid point's settings. Only copies of it are fitted."""
    columns: tuple[str, ...]
    imputation: str
    split: Split
    is_kept: bool
    """Whether the trained model is sent back, as its label may be interpreted."""
    code: Code | None
    best_of: int | None = None
    """For a fit on all rows, the number of grid points that its point was chosen from."""
    measures: Mapping[str, OwnFunction] = field(default_factory=dict)
    """The user's own similarity functions that this fit calls, by column."""

    def estimator(self, dataset: Dataset) -> Learner:
        features = {name: dataset.features[name] for name in self.columns}
        for name, function in self.measures.items():
            features[name] = replace(features[name], measure=_measure_of(function.load()))
        imputation: Any = LEAKY_IMPUTATIONS.get(self.imputation, self.imputation)
        return replace(
            self.model, features=features, imputation=imputation, random_state=self.split.seed
        )


_measure_of = functools.cache(OwnMeasure)
"""A worker's fits share one measure, and so the pairs that it remembers."""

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
    equation: Equation | None = None
    model: bytes | None = None
    """The trained model's pickle, until it is put with the kept models."""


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
            equation = None
            if fit.best_of:
                was_chosen = fit.best_of > 1
                equation = estimator.equation(frame, dataset.outcomes, dataset.task, was_chosen)
        return FitResult(
            predicted=predictions.predicted,
            scores=predictions.scores,
            are_probabilities=predictions.are_probabilities,
            seconds=seconds,
            warnings=notes,
            artifacts=estimator.artifacts(),
            equation=equation,
            model=pickled(estimator) if fit.is_kept else None,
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
    roles = dataset.outcomes.take(split.train).for_training()
    return estimator.fit(frame.iloc[split.train], **roles)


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
