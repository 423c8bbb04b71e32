"""A study's results: a run for each dataset, and the ranking of the labels across those runs."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError, counted
from dsnn_bench.results.columns import DECIMALS, estimate_column
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.stored_files import check_format, reading, to_json
from dsnn_bench.scoring.across_datasets import PAIR_COLUMNS, RankTests, compare_across_datasets
from dsnn_bench.scoring.selection import RANK_DECIMALS
from dsnn_bench.tasks.metrics import Metric, find_metric

ENOUGH_DATASETS = 10
"""With fewer datasets, the report warns that the tests miss all but the largest differences."""
FORMAT_VERSION = 1
STUDY_FILE = "study.json"
COMPARISON = "comparison"
RESERVED_NAMES = (STUDY_FILE, COMPARISON)
"""A dataset cannot have these names, as its run's folder lies beside them."""


class TooFewToRankError(InputError):
    """The runs do not have two datasets of one task, and two labels that finished on all."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """The comparison of models across datasets: their scores, their ranks and the tests."""

    runs: Sequence[Results]
    metric: Metric
    metrics_differ: bool
    """Whether the runs' primary metrics differ. The task's default metric then ranks them."""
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
        """Each model's mean rank, from the best model to the worst."""
        return self.tests.ranks.mean().sort_values(kind="stable")

    def frame(self) -> pd.DataFrame:
        """Return the table that `ranks.csv` stores."""
        columns = {
            "mean_rank": self.tests.ranks.mean(),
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
    metrics_differ = len({(run.metric.name, run.metric.definition) for run in runs}) > 1
    own = runs[0].task.own_metrics
    metric = find_metric(default_metric if metrics_differ else runs[0].metric.name, own=own)
    groups = _group_by_dataset(runs)
    all_scores = _by_dataset(groups, metric.name, _estimates)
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
        metrics_differ,
        scores,
        _by_dataset(groups, metric.name, _fold_sds)[scores.columns],
        [group[0].task.metric(metric.name) for group in groups],
        {
            name: _by_dataset(groups, name, _estimates)[scores.columns].mean()
            for name in (default_metric, metric.name)
            if not find_metric(name, own=own).in_target_units
        },
        compare_across_datasets(scores, metric),
        [model for model in all_scores if model not in scores],
        absent,
    )


def _by_dataset(
    groups: list[list[Results]], metric: str, figures: Callable[[Results, str], list[float]]
) -> pd.DataFrame:
    """Return the mean of some figure, as datasets x models. It is NaN if any value is missing.

    `figures` gives that figure for each row of a run's summary.
    """
    by_dataset: dict[str, pd.Series] = {}
    for group in groups:
        rows = pd.concat([run.summary.assign(figure=figures(run, metric)) for run in group])
        by_model = rows[~rows["leaky"]].groupby("model", sort=False)["figure"]
        means = group[0].task.metric(metric).rounded(by_model.mean(skipna=False), RANK_DECIMALS)
        name = " + ".join(dict.fromkeys(run.name for run in group))
        by_dataset[f"{name} ({len(by_dataset) + 1})" if name in by_dataset else name] = means
    return pd.concat(by_dataset, axis=1, sort=False).T


def _estimates(run: Results, metric: str) -> list[float]:
    return run.summary[estimate_column(metric)].tolist()


def _fold_sds(run: Results, metric: str) -> list[float]:
    return [run.fold_sd(row.imputation, row.model, metric) for row in run.summary.itertuples()]


def _group_by_dataset(runs: Sequence[Results]) -> list[list[Results]]:
    """Group the runs that used the same dataset.

    Two runs did so if they have the same file and target or the same content, or if `same_as` links
    them.
    """
    from scipy.sparse.csgraph import connected_components

    links = np.array([[_same_dataset(run, other) for other in runs] for run in runs])
    # A run that matches several others shows that they are all of one dataset.
    count, group_of = connected_components(links, directed=False)
    return [list(compress(runs, group_of == group)) for group in range(count)]


def _same_dataset(first: Results, second: Results) -> bool:
    ours, theirs = first.record.data, second.record.data
    targets = {run.spec.dataset.target.column.casefold() for run in (first, second)}
    return (
        (ours.sha256 == theirs.sha256 and len(targets) == 1)
        or ours.content == theirs.content
        or (ours.same_as is not None and ours.same_as in (second.name, theirs.same_as))
        or theirs.same_as == first.name
    )


@dataclass(frozen=True, eq=False)
class StudyResults:
    """The results of a study, a spec with several datasets, as `run_experiment` returns them.

    Attributes
    ----------
    runs : dict of str to Results
        Each dataset's results, by the dataset's name.
    summary : pandas.DataFrame
        The rows of all the runs' summaries. The column ``experiment`` names the dataset.
    ranks : pandas.DataFrame or None
        Each label's mean rank over the datasets, with Friedman's test, as in
        ``comparison/ranks.csv``. It is None unless there are two different datasets of one task,
        and two labels that finished on all the datasets.
    pairs : pandas.DataFrame or None
        The wins, ties and losses of each pair of labels, and Wilcoxon's p-value with Holm's
        adjustment, as in ``comparison/pairs.csv``. It is None whenever `ranks` is.
    errors : dict of str to str
        Why a dataset was left out, by the dataset's name.
    folder : pathlib.Path
        The study's folder, which holds a folder for each run.

    See Also
    --------
    Results : The results on one dataset.
    """

    name: str
    designs: dict[str, str]
    """For every dataset of the spec, a hash of what is to be run on it."""
    runs: dict[str, Results]
    """The results of the datasets whose stored run matches its hash in `designs`."""
    errors: dict[str, str]
    folder: Path

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of all the runs. `experiment` names the dataset."""
        return pd.concat([run.summary for run in self.runs.values()], ignore_index=True)

    @property
    def absent(self) -> list[str]:
        """The datasets of the spec that have no run."""
        return [dataset for dataset in self.designs if dataset not in self.runs]

    @cached_property
    def ranking(self) -> Ranking | None:
        """The comparison across datasets, or None with too few datasets or labels to compare."""
        try:
            return rank_models(list(self.runs.values()), self.absent)
        except TooFewToRankError:
            return None

    @property
    def ranks(self) -> pd.DataFrame | None:
        """The table of `ranks.csv`, or None if there is no ranking."""
        return self.ranking.frame() if self.ranking else None

    @property
    def pairs(self) -> pd.DataFrame | None:
        """The table of `pairs.csv`, or None if there is no ranking."""
        return self.ranking.pair_frame() if self.ranking else None

    def files(self) -> dict[str, bytes]:
        content = {"format_version": FORMAT_VERSION, "name": self.name, "designs": self.designs}
        content |= {"runs": list(self.runs), "errors": self.errors}
        return {STUDY_FILE: to_json(content, indent=2)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a study's folder.

        Only the runs that `study.json` lists are read, as others may remain from an earlier spec or
        seed.
        """
        with reading(folder / STUDY_FILE) as content:
            study = json.loads(content)
            check_format(folder, study["format_version"], FORMAT_VERSION)
            folders = [folder / Path(dataset).name for dataset in study["runs"]]
            name, designs, errors = study["name"], dict(study["designs"]), dict(study["errors"])
        runs = {path.name: Results.load(path) for path in folders}
        return cls(name, designs, runs, errors, folder)


def holds_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()
