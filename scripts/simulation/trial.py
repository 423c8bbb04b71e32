"""Judge the labels of one generated dataset, and hold the outcome against the truth.

The choices, the intervals and the tests are the product's own.
"""

import functools
from collections.abc import Sequence
from typing import Any

import joblib
import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.scoring.against_best import Comparison, compare_with_best
from dsnn_bench.scoring.choices import choose, estimate_of_best
from dsnn_bench.scoring.intervals import LEVEL, Estimate, Measurement, with_interval
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.scoring.selection import best_point
from scripts.simulation.generated_run import GeneratedRun
from scripts.simulation.scenarios import Scenario

Row = dict[str, Any]
PERCENTAGES = [
    *("covers", "covers_saved_model", "headline_covers", "covers_on_test_file"),
    *("called_worse", "best_left_out", "power", "difference_covers"),
]
MEANS = ["error", "error_at_best_point", "headline_error", "error_of_best_label", "width", "gap"]


def run_trials(scenario: Scenario, seeds: range, jobs: int = 1) -> pd.DataFrame:
    """A row for each seed and metric."""
    trials = joblib.Parallel(jobs)(joblib.delayed(trial)(scenario, seed) for seed in seeds)
    return pd.DataFrame([row for rows in trials for row in rows])


def trial(scenario: Scenario, seed: int) -> list[Row]:
    """A row for each metric as the primary one."""
    try:
        run = GeneratedRun(scenario, seed)
    except InputError:  # The product refuses these folds, as one would train on a single class.
        return []
    has_given_folds = bool(scenario.cv.keys() & {"order", "fold_column"})
    rows = []
    for name in scenario.metrics:
        judged = _Judged(run, Scorer(run.predictions, [name], seed), has_given_folds)
        rows.append({"metric": name} | judged.estimate() | judged.headline() | judged.tests())
    return rows


def rates(trials: pd.DataFrame) -> pd.DataFrame:
    """For each metric: percentages of the datasets, and means in the metric's unit."""
    by_metric = (
        trials.reindex(columns=PERCENTAGES + MEANS)
        .astype(float)
        .groupby(trials["metric"], sort=False)
    )
    table = (100 * by_metric[PERCENTAGES].mean()).round(1).join(by_metric[MEANS].mean().round(4))
    return table.assign(error_se=by_metric["error"].sem().round(4), datasets=by_metric.size())


class _Judged:
    """A generated run, as the product judges it by one primary metric."""

    def __init__(self, run: GeneratedRun, scorer: Scorer, has_given_folds: bool) -> None:
        self._run, self._scorer, self._metric = run, scorer, scorer.primary
        self._has_given_folds = has_given_folds
        self._truth = functools.cache(self._find_truth)
        self._choices: list[Any] = choose(scorer)
        self._measured = [
            scorer.measure(one.for_estimate, one.at_final, self._metric) for one in self._choices
        ]

    def _truth_of_saved_model(self, label: int) -> float:
        point = self._choices[label].selection.best
        return self._run.truth_of_saved_model(label, point, self._metric)

    def _find_truth(self, label: int) -> float:
        """Return what the label's estimate estimates."""
        if not self._has_given_folds:
            return self._truth_of_saved_model(label)
        points = self._choices[label].selection.for_estimate
        return self._run.truth_of_fold_models(label, points, self._metric)

    def estimate(self) -> Row:
        """Hold the first label's estimate against the truth."""
        scorer, metric = self._scorer, self._metric
        choices, measured, truth = self._choices[0], self._measured[0], self._truth(0)
        estimate = scorer.estimate(measured, choices.for_estimate, metric, choices.had_alternatives)
        tested, truth_on_test = self._run.on_test_file(0, choices.selection.best, metric)
        saved = self._truth_of_saved_model(0) if self._has_given_folds else truth
        return {
            "error": estimate.value - truth,
            "error_at_best_point": estimate.value + measured.optimism - truth,
            "width": estimate.high - estimate.low,
            "covers": _covers(estimate, truth),
            "covers_saved_model": _covers(estimate, saved),
            "covers_on_test_file": _covers(
                with_interval(tested, metric, scorer.seed), truth_on_test
            ),
        }

    def headline(self) -> Row:
        """Hold the report's first figure against the truth for the label that ranks first."""
        best = self._best(self._measured)
        estimate, truth = estimate_of_best(self._scorer, self._choices), self._truth(best)
        return {
            "headline_error": estimate.value - truth,
            "error_of_best_label": self._measured[best].value - truth,
            "headline_covers": _covers(estimate, truth),
        }

    def tests(self) -> Row:
        """Compare the equal labels among themselves, all labels, and the first with the last."""
        equal, (first, *_, last) = len(self._run.contenders.best), self._measured
        row: Row = {"best_left_out": self._compare(self._measured)[0].p_vs_best < LEVEL}
        if equal > 1:
            among_equals = self._compare(self._measured[:equal])
            row["called_worse"] = any(one.p_vs_best < LEVEL for one in among_equals)
            for name, measured in (("first", first), ("equal", self._measured[1])):
                row[name] = measured.value
                row[f"{name}_at_best_point"] = measured.value + measured.optimism
        if self._run.contenders.worse:
            pair = self._compare([first, last])
            true_gap = self._truth(len(self._measured) - 1) - self._truth(0)
            if self._best([first, last]):
                covers = _covers(Estimate(*pair[0][1:]), -true_gap)
            else:
                covers = _covers(Estimate(*pair[1][1:]), true_gap)
            row |= {"power": pair[1].p_vs_best < LEVEL, "difference_covers": covers}
            row |= {"gap": -self._metric.sign * true_gap, "worse": last.value}
            row["worse_at_best_point"] = last.value + last.optimism
        return row

    def _best(self, labels: Sequence[Measurement]) -> int:
        return int(best_point([label.value for label in labels], self._metric))

    def _compare(self, labels: Sequence[Measurement]) -> list[Comparison]:
        return compare_with_best(self._scorer, labels, self._best(labels))


def _covers(estimate: Estimate, truth: float) -> bool:
    return estimate.low <= truth <= estimate.high
