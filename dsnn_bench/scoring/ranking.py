"""Rank the models of several runs by their corrected estimates, one dataset at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from dsnn_bench.core.errors import InputError, counted
from dsnn_bench.scoring.rank_tests import PAIR_COLUMNS, RankTests, compare_across_datasets
from dsnn_bench.scoring.stored.columns import DECIMALS, TIE_DECIMALS, estimate_column
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import Metric, find_metric

ENOUGH_DATASETS = 10
"""With fewer datasets, the report warns that the tests miss all but the largest differences."""


class TooFewToRankError(InputError):
    """The runs do not have two datasets of one task, and two labels that finished on all."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """The comparison of models across datasets: their scores, their ranks and the tests."""

    runs: Sequence[Results]
    metric: Metric
    scores: pd.DataFrame
    """The corrected estimates, as datasets x models."""
    fold_sds: pd.DataFrame
    """The standard deviation of the fold scores behind each estimate, as datasets x models."""
    metric_by_dataset: list[Metric]
    """The metric for each dataset, with the precision that suits that dataset's target."""
    means: dict[str, pd.Series]
    """Each model's mean over the datasets, by metric. A metric in the target's units has none."""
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
        """Whether the runs' primary metrics differ. The task's default metric then ranks them."""
        return _metrics_differ(self.runs)

    def frame(self) -> pd.DataFrame:
        """Return the table that `ranks.csv` stores."""
        columns = {
            "mean_rank": self.mean_ranks,
            **{f"mean_{name}": means for name, means in self.means.items()},
            "friedman_p": self.tests.friedman_p,
            "critical_difference": self.tests.critical_difference,
        }
        return pd.DataFrame(columns).round(DECIMALS).rename_axis("model").reset_index()

    def pair_frame(self) -> pd.DataFrame:
        """Return the table that `pairs.csv` stores."""
        return self.tests.pairs[PAIR_COLUMNS].round(DECIMALS)


def rank_models(runs: Sequence[Results], absent: Sequence[str] = ()) -> Ranking:
    """Rank the labels that finished on every dataset, and test their differences.

    The runs and imputations of one dataset are averaged. Leaky rows are never ranked.
    """
    if len({run.task.name for run in runs}) != 1:
        raise TooFewToRankError("a ranking needs runs of one task, classification or regression")
    default_metric = runs[0].task.default_metric
    metric = find_metric(default_metric if _metrics_differ(runs) else runs[0].metric.name)
    all_scores = _by_dataset(runs, metric.name, _estimates)
    scores = all_scores.dropna(axis=1)
    datasets, models = scores.shape
    if datasets < 2 or models < 2:
        raise TooFewToRankError(
            "a ranking needs two different datasets, and two labels that finished on all of them; "
            f"these runs have {counted(datasets, 'dataset')} and {counted(models, 'such label')}"
        )
    return Ranking(
        runs,
        metric,
        scores,
        _by_dataset(runs, metric.name, _fold_sds)[scores.columns],
        [group[0].task.metric(metric.name) for group in group_by_dataset(runs)],
        {
            name: _by_dataset(runs, name, _estimates)[scores.columns].mean()
            for name in (default_metric, metric.name)
            if not find_metric(name).in_target_units
        },
        compare_across_datasets(scores, metric),
        [model for model in all_scores if model not in scores],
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
    """Return the mean of some figure, as datasets x models. It is NaN if any value is missing.

    `figures` gives that figure for each row of a run's summary.
    """
    by_dataset: dict[str, pd.Series] = {}
    for group in group_by_dataset(runs):
        rows = pd.concat([run.summary.assign(figure=figures(run, metric)) for run in group])
        by_model = rows[~rows["leaky"]].groupby("model", sort=False)["figure"]
        means = by_model.mean().where(by_model.count() == by_model.size())
        means = group[0].task.metric(metric).rounded(means, TIE_DECIMALS)
        name = " + ".join(dict.fromkeys(run.name for run in group))
        by_dataset[f"{name} ({len(by_dataset) + 1})" if name in by_dataset else name] = means
    return pd.concat(by_dataset, axis=1, sort=False).T


def group_by_dataset(runs: Sequence[Results]) -> list[list[Results]]:
    """Group the runs that used the same dataset.

    Two runs did so if they have the same file and target or the same content, or if `same_as` links
    them.
    """
    groups: list[list[Results]] = []
    for run in runs:
        alike = [group for group in groups if any(_same_dataset(run, other) for other in group)]
        if not alike:
            groups.append([run])
            continue
        # A run that matches several groups shows that they are all of one dataset.
        kept, *absorbed = alike
        for group in absorbed:
            kept.extend(group)
        kept.append(run)
        groups = [group for group in groups if all(group is not merged for merged in absorbed)]
    return groups


def _same_dataset(first: Results, second: Results) -> bool:
    ours, theirs = first.record.data, second.record.data
    return (
        (ours.sha256 == theirs.sha256 and _target(first) == _target(second))
        or ours.content == theirs.content
        or (ours.same_as is not None and ours.same_as in (second.name, theirs.same_as))
        or theirs.same_as == first.name
    )


def _target(run: Results) -> str:
    return run.spec.dataset.target.column.casefold()
