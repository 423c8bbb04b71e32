"""What a worker does: train on a fold and predict its test rows. It writes nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.compiled import compile_all
from dsnn_bench.core.sharing import sharing, standalone_clock
from dsnn_bench.diagnostics.leaky_imputation import LEAKY_IMPUTATIONS, impute_within_classes
from dsnn_bench.models.base import Equation, Learner
from dsnn_bench.models.model_code import ModelCode
from dsnn_bench.runner.importance import permutation_importance
from dsnn_bench.runner.messages import cause_of_error, recorded_warnings
from dsnn_bench.scoring.splits import Split
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.outcomes import Outcomes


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
    code: ModelCode | None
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


FitResults = dict[str, FitResult | Failure]
"""The outcome or the failure of each fit, by the fit's key."""


def evaluate_job(dataset: Dataset, is_timed: bool, job: Job) -> Iterator[FitResult | Failure]:
    """Prepare the process, and return an iterator that runs each fit when it is reached."""
    prepare((fit.code for fit in job), is_timed)
    return _evaluate_each(dataset, job)


def prepare(codes: Iterable[ModelCode | None], is_timed: bool) -> None:
    """Load the models' code and, if fits have a time limit, compile the Numba loops.

    A process does this once. If it counted towards a fit's time limit, it might be stopped at every
    try.
    """
    for code in codes:
        if code is not None:
            code.load()
    if is_timed:
        compile_all()


def _evaluate_each(dataset: Dataset, job: Job) -> Iterator[FitResult | Failure]:
    with sharing():
        yield from (evaluate(dataset, fit) for fit in job)


def roles_for(estimator: Learner, outcomes: Outcomes) -> dict[str, Array]:
    """Return those of the rows' roles that an estimator's `fit` takes, as its arguments."""
    roles = outcomes.roles.items()
    return {name: values for name, values in roles if has_fit_parameter(estimator, name)}


def evaluate(dataset: Dataset, fit: Fit) -> FitResult | Failure:
    """Train on a split's training rows and predict its test rows. An error becomes a `Failure`."""
    try:
        with recorded_warnings() as notes:
            frame, y = dataset.frame, dataset.y
            if fit.imputation in LEAKY_IMPUTATIONS:
                frame = impute_within_classes(dataset, fit.imputation)
            frame = frame[list(fit.columns)]
            train, test = fit.split.train, fit.split.test
            training = dataset.outcomes.take(train)
            tested = Outcomes(y[test]) if fit.best_of else dataset.outcomes.take(test)
            estimator = fit.estimator(dataset)
            if hasattr(estimator, "reveal"):  # Only the diagnostics that leak have this.
                estimator.reveal(frame.iloc[test], y[test])
            started = standalone_clock()
            estimator.fit(frame.iloc[train], **roles_for(estimator, training))
            predictions = dataset.task.predict(estimator, frame.iloc[test], tested)
            seconds = standalone_clock() - started
            importance = {}
            if fit.measures_importance:
                importance = permutation_importance(
                    estimator, dataset, frame, fit.split, predictions
                )
            equation = None
            if fit.best_of:
                rows = frame.iloc[train], training.y, training.groups
                equation = estimator.equation(*rows, dataset.task, fit.best_of > 1)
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
