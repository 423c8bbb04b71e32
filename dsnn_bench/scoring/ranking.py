"""Rank the models of several runs by their corrected estimates, one dataset at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.scoring.rank_tests import PAIR_COLUMNS, RankTests, compare_across_datasets
from dsnn_bench.scoring.stored.columns import DECIMALS, TIE_DECIMALS, estimate_column
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import METRICS, Metric

ENOUGH_DATASETS = 10


class TooFewToRankError(InputError):
    pass


@dataclass(frozen=True, eq=False)
class Ranking:
    runs: Sequence[Results]
    metric: Metric
    scores: pd.DataFrame
    """The corrected estimates, as datasets x models."""
    fold_sds: pd.DataFrame
    """For each of those, the standard deviation of its folds' scores."""
    metric_by_dataset: list[Metric]
    """In the magnitude of each one's target."""
    means: dict[str, pd.Series]
    """Over the datasets, by metric: but of none whose unit is each target's own."""
    tests: RankTests
    left_out: list[str]
    """The labels that lack a result on some dataset."""
    absent: Sequence[str]
    """The datasets that should be here, but have no run."""

    @property
    def mean_ranks(self) -> pd.Series:
        return self.tests.ranks.mean()

    @property
    def metrics_differ(self) -> bool:
        """Whether the runs have different primary metrics, so that their task's own ranks them."""
        return _metrics_differ(self.runs)

    def frame(self) -> pd.DataFrame:
        columns = {
            "mean_rank": self.mean_ranks,
            "mean_accuracy": np.nan,
            "friedman_p": self.tests.friedman_p,
            "critical_difference": self.tests.critical_difference,
        } | {f"mean_{name}": means for name, means in self.means.items()}
        return pd.DataFrame(columns).round(DECIMALS).rename_axis("model").reset_index()

    def pair_frame(self) -> pd.DataFrame:
        return self.tests.pairs[PAIR_COLUMNS].round(DECIMALS)


def rank_models(runs: Sequence[Results], absent: Sequence[str] = ()) -> Ranking:
    """Runs and imputations of one dataset are averaged. Leaky rows are never ranked."""
    if len({run.task.name for run in runs}) != 1:
        raise TooFewToRankError("a ranking needs runs of one task, classification or regression")
    usual = runs[0].task.default_metric
    metric = METRICS[usual if _metrics_differ(runs) else runs[0].metric.name]
    everything = _by_dataset(runs, metric.name, _estimates)
    scores = everything.dropna(axis=1)
    datasets, models = scores.shape
    if datasets < 2 or models < 2:
        raise TooFewToRankError(
            "a ranking needs two different datasets, and two labels that finished on all of them; "
            f"these runs have {datasets} and {models}"
        )
    return Ranking(
        runs,
        metric,
        scores,
        _by_dataset(runs, metric.name, _fold_sds)[scores.columns],
        [same[0].task.metric(metric.name) for same in group_by_dataset(runs)],
        {
            name: _by_dataset(runs, name, _estimates)[scores.columns].mean()
            for name in (usual, metric.name)
            if not METRICS[name].in_target_units
        },
        compare_across_datasets(scores, metric),
        [model for model in everything if model not in scores],
        absent,
    )


def _metrics_differ(runs: Sequence[Results]) -> bool:
    return len({run.metric.name for run in runs}) > 1


def _estimates(run: Results, metric: str) -> list[float]:
    return run.summary[estimate_column(metric)].tolist()


def _fold_sds(run: Results, metric: str) -> list[float]:
    return [run.fold_sd(row.imputation, row.model, metric) for row in run.summary.itertuples()]


def _by_dataset(
    runs: Sequence[Results], metric: str, figures: Callable[[Results, str], list[float]]
) -> pd.DataFrame:
    """Datasets x models. `figures` gives a number for each row of a run's summary."""
    found: dict[str, pd.Series] = {}
    for same in group_by_dataset(runs):
        rows = pd.concat([run.summary.assign(figure=figures(run, metric)) for run in same])
        by_model = rows[~rows["leaky"]].groupby("model", sort=False)["figure"]
        means = by_model.mean().where(by_model.count() == by_model.size())
        means = same[0].task.metric(metric).rounded(means, TIE_DECIMALS)
        name = " + ".join(dict.fromkeys(run.name for run in same))
        found[f"{name} ({len(found) + 1})" if name in found else name] = means
    return pd.concat(found, axis=1, sort=False).T


def group_by_dataset(runs: Sequence[Results]) -> list[list[Results]]:
    """Runs are of one dataset by their file and target, by their content, or by `same_as`."""
    groups: list[list[Results]] = []
    for run in runs:
        alike = [group for group in groups if any(_same_dataset(run, other) for other in group)]
        if not alike:
            groups.append([run])
            continue
        alike[0] += [*(other for group in alike[1:] for other in group), run]
        groups = [group for group in groups if all(group is not merged for merged in alike[1:])]
    return groups


def _same_dataset(first: Results, second: Results) -> bool:
    a, b = first.run["data"], second.run["data"]
    return (
        (a["sha256"] == b["sha256"] and _target(first) == _target(second))
        or a["content"] == b["content"]
        or (a["same_as"] is not None and a["same_as"] in (second.name, b["same_as"]))
        or b["same_as"] == first.name
    )


def _target(run: Results) -> str:
    return run.run["spec"]["dataset"]["target"]["column"].casefold()
