"""Spend a budget of time on the draws of searches.

No score decides anything here. If scores decided which draws run, a test fold would help to choose
the settings that it then tests. So the searches share the time equally, and each takes its draws in
their seeded order.

A *cost* is the time that some fits take when they are shared among the workers.
"""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from dsnn_bench.core.errors import counted
from dsnn_bench.runner.cache import Cache
from dsnn_bench.runner.evaluation import Failure, Fit, FitResult, FitResults
from dsnn_bench.runner.execution import ENDLESS, Execution, Executor, Patience
from dsnn_bench.runner.finishing import FinishingTime
from dsnn_bench.runner.plan import LabelFits, plan_fits, plan_points
from dsnn_bench.spec.experiment import Draws, Experiment
from dsnn_bench.spec.grid import Grid

log = logging.getLogger(__name__)

_SECONDS_TO_START = 1.5
"""The program takes about this long to import its libraries, before it reads a spec."""
_SECONDS_TO_HAND_OVER = 0.01
"""The time to send a fit to a worker and to store its result, on top of its training."""
_MOST_FOR_A_DRAW = 0.25
"""A draw that would take more than this share of the budget is skipped."""
_GRACE = 0.05
"""Draws that prove slower than their first fold may overrun by this share of the budget."""
_GRACE_TO_INTERPRET = 0.1
"""Importances and effects may overrun by this share of the budget. Their time is hard to foresee,
as a model that trains quickly may predict slowly."""


@dataclass(eq=False)
class _Search:
    grid: Grid
    taken: list[int]
    """The draws that have run on all folds, or have failed."""
    waiting: list[int]
    costs: list[float] = field(default_factory=list)
    """The cost of each draw that was finished."""
    spent: float = 0.0


class _Draw(NamedTuple):
    search: _Search
    number: int
    labels: list[LabelFits]
    """Its fits under each imputation."""


class Budget:
    """Runs an experiment's folds in rounds, and keeps account of the time.

    A reused fit is charged to the budget with its original time.
    """

    def __init__(self, experiment: Experiment, executor: Executor, cache: Cache | None) -> None:
        assert experiment.spec.budget
        self._experiment, self._cache, self._seconds = experiment, cache, experiment.spec.budget
        self._started = time.time()
        self._end = self._started + self._seconds - experiment.seconds_to_load - _SECONDS_TO_START
        # One fold of every draw shows the most memory that a worker may need.
        self._plan = plan_fits(replace(experiment, splits=experiment.splits[:1]))
        self._pool = executor.pool_for(self._plan, self._plan.fits)
        self._executor = replace(executor, pool=self._pool)
        self._results: FitResults = {}
        self._reused: set[str] = set()
        self._searches: list[_Search] = []
        self._further_costs: list[float] = []
        self._unkept_costs: dict[str, list[float]] = {}
        self._finishing = FinishingTime(experiment, executor.options.workers)

    def spend(self, first_draws: Draws) -> Execution:
        """Run every grid and these draws, and then further draws until the time is spent."""
        experiment, progress = self._experiment, self._executor.progress
        # The number of fits is not known beforehand, so each round adds its own to the total.
        progress.skip(experiment.fit_count - experiment.test_fit_count)
        self._run_first_round(experiment.with_draws(first_draws))
        if self._open_searches():
            self._finishing.rehearse(self._execution())
        while searches := self._open_searches():
            self._complete(self._after_trial(self._next_draws(searches)))
        return self._execution()

    def _execution(self) -> Execution:
        taken = {search.grid.label: search.taken for search in self._searches}
        plan = plan_fits(self._experiment.with_draws(taken))
        now = time.time()
        to_interpret = self._finishing.to_interpret + _GRACE_TO_INTERPRET * self._seconds
        deadline = now + self._time_left() + to_interpret
        return Execution(plan, self._results, self._reused, now - self._started, deadline)

    def _run_first_round(self, first: Experiment) -> None:
        """Give every label a result, even if that takes longer than the budget."""
        by_label = {}
        for grid, narrowed in zip(self._experiment.grids, first.grids, strict=True):
            by_label[grid.label] = plan_points(self._experiment, grid, narrowed.points)
            if grid.search and narrowed.search:
                taken = list(narrowed.search.numbers)
                waiting = [number for number in grid.search.numbers if number not in taken]
                self._searches.append(_Search(grid, taken, waiting))
        labels = list(chain.from_iterable(by_label.values()))
        fits = counted(len(_fits_of(labels)), "fit")
        self._executor.progress.say(
            f"{first.name}: {fits} in the first round, and a budget of {self._seconds:g} s"
        )
        self._run(_first_folds_of(labels))
        costs = {label: self._cost(own) for label, own in by_label.items()}
        self._finishing.one_point_each = sum(costs[grid.label] / grid.size for grid in first.grids)
        self._warn_if_too_slow(costs, done=self._cost_of_results(_first_folds_of(labels)))
        self._run(_fits_of(labels))
        for label, own in by_label.items():
            self._allow_for_unkept_models(label, own)
        for search in self._searches:
            search.spent = self._cost(by_label[search.grid.label])
            search.costs = [search.spent / len(search.taken)] * len(search.taken)

    def _warn_if_too_slow(self, costs: dict[str, float], done: float) -> None:
        lacking = sum(costs.values()) - done - self._time_left()
        if lacking > _GRACE * self._seconds:
            slowest = max(costs, key=costs.__getitem__)
            log.warning(
                "%s",
                f"{self._experiment.name}: the first round and the report need about "
                f"{self._seconds + lacking:.0f} s, but the budget is {self._seconds:g} s. The run "
                "goes on, so that every label gets a result. The "
                f"slowest label is {slowest}, with {costs[slowest]:.0f} s",
            )

    def _open_searches(self) -> list[_Search]:
        """Return the searches that have draws left, if their quickest so far would still fit."""
        left = self._time_left()
        return [search for search in self._searches if search.waiting and min(search.costs) < left]

    def _next_draws(self, searches: list[_Search]) -> list[_Draw]:
        """Take a draw for each worker, each from the search that has had the least time."""
        expected = {search: search.spent for search in searches}
        draws: list[_Draw] = []
        while expected and len(draws) < self._pool.workers:
            search = min(expected, key=expected.__getitem__)
            number = search.waiting.pop(0)
            labels = plan_points(self._experiment, search.grid, [search.grid.points[number]])
            draws.append(_Draw(search, number, labels))
            expected[search] += sum(search.costs) / len(search.costs)
            if not search.waiting:
                del expected[search]
        return draws

    def _after_trial(self, draws: list[_Draw]) -> list[_Draw]:
        """Try draws on one fold, and return those that there is time to finish.

        A draw can be a hundred times slower than the one before it.
        """
        most = _MOST_FOR_A_DRAW * self._seconds
        trials = [_fits_of(draw.labels)[0] for draw in draws]
        cost_of_a_fit = min(most, self._time_left()) / len(_fits_of(draws[0].labels))
        deadline = time.time() + self._time_left()
        self._run(
            trials,
            Patience(max(cost_of_a_fit * self._pool.workers, _SECONDS_TO_HAND_OVER), deadline),
        )
        affordable: list[_Draw] = []
        for draw, trial in zip(draws, trials, strict=True):
            result = self._results.get(trial.key)
            costs = [self._cost(one.labels) for one in (*affordable, draw)]
            fits_in_time = costs[-1] <= most and sum(costs) <= self._time_left(costs)
            if isinstance(result, FitResult) and fits_in_time:
                affordable.append(draw)
                continue
            draw.search.spent += cost_of_a_fit
            if isinstance(result, Failure):  # The draw is lost, so its other folds need not run.
                self._results |= {fit.key: result for fit in _fits_of(draw.labels)}
                draw.search.taken.append(draw.number)
        return affordable

    def _complete(self, draws: list[_Draw]) -> None:
        fits = [fit for draw in draws for fit in _fits_of(draw.labels)]
        left = self._time_left([self._cost(draw.labels) for draw in draws])
        self._run(fits, Patience(deadline=time.time() + left + _GRACE * self._seconds))
        for search, number, labels in draws:
            cost = self._cost(labels)
            search.spent += cost
            if all(fit.key in self._results for fit in _fits_of(labels)):
                search.taken.append(number)
                search.costs.append(cost)
                self._further_costs.append(cost)
                self._allow_for_unkept_models(search.grid.label, labels)

    def _allow_for_unkept_models(self, label: str, planned: list[LabelFits]) -> None:
        """Set time aside to train again the models that could not be kept.

        Any grid point may be chosen, so a label gets the mean cost of its points. That cost counts
        twice, as importances and effects each need the models. A reused fit is left out, because
        the budget has already been charged with its time.
        """
        kept = self._executor.kept or ()
        for fits in (fits for one in planned for fits in one.fits):
            to_keep = [fit for fit in fits if fit.is_kept and fit.key not in self._reused]
            cost = self._cost_of_results(fit for fit in to_keep if fit.key not in kept)
            self._unkept_costs.setdefault(label, []).append(cost)
        self._finishing.to_train_again = 2 * sum(map(fmean, self._unkept_costs.values()))

    def _run(self, fits: list[Fit], patience: Patience = ENDLESS) -> None:
        """Get the results that are still lacking. A fit that is not done in time gets none."""
        lacking = {fit.key: fit for fit in fits if fit.key not in self._results}
        stored = self._executor.stored(list(lacking.values()), self._cache)
        self._results |= stored
        self._reused |= stored.keys()
        self._end -= self._cost_of_results(lacking[key] for key in stored)
        to_run = [fit for key, fit in lacking.items() if key not in stored]
        self._executor.progress.expect(len(to_run), until=self._end)
        self._results |= self._executor.run(self._plan, to_run, self._cache, patience)

    def _cost(self, labels: Sequence[LabelFits]) -> float:
        """Return the cost of a label's fits.

        A fit that has not run is taken to last as long as its grid point's first fit did.
        """
        return self._cost_of_results(
            fit if fit.key in self._results else on_first_imputation[0]
            for label in labels
            for fits, on_first_imputation in zip(label.fits, labels[0].fits, strict=True)
            for fit in fits
        )

    def _cost_of_results(self, fits: Iterable[Fit]) -> float:
        results = [self._results.get(fit.key) for fit in fits]
        training = sum(result.seconds for result in results if result)
        return (training + _SECONDS_TO_HAND_OVER * len(results)) / self._pool.workers

    def _time_left(self, planned: Sequence[float] = ()) -> float:
        """Return the seconds that are left for the folds, less the time to score and report.

        `planned` has the costs of draws that are about to run, as they too must be scored.
        """
        return self._end - time.time() - self._finishing.seconds([*self._further_costs, *planned])


def _fits_of(labels: Iterable[LabelFits]) -> list[Fit]:
    return [fit for label in labels for fit in label.all_fits]


def _first_folds_of(labels: Iterable[LabelFits]) -> list[Fit]:
    return [fits[0] for label in labels for fits in label.fits]
