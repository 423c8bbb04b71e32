"""Is a model better across datasets? Friedman's and Nemenyi's tests (Demšar, 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import METRICS, Metric

ENOUGH_DATASETS = 10


class TooFewToRankError(InputError):
    pass


@dataclass(frozen=True, eq=False)
class Ranking:
    metric: Metric
    scores: pd.DataFrame
    """Datasets x models."""
    metric_by_dataset: list[Metric]
    """In the magnitude of each one's target."""
    means: dict[str, pd.Series]
    """Over the datasets, by metric: but of none whose unit is each target's own."""
    mean_ranks: pd.Series
    friedman_p: float
    nemenyi_p: pd.DataFrame
    critical_difference: float
    left_out: list[str]
    """The labels that lack a result on some dataset."""
    absent: Sequence[str]
    """The datasets that should be here, but have no run."""
    doubtful: list[str]
    """The runs that have findings."""
    metrics_differ: bool
    """The runs have different primary metrics, so their task's own ranks them."""

    def frame(self) -> pd.DataFrame:
        columns = {
            "mean_rank": self.mean_ranks,
            "mean_accuracy": np.nan,
            "friedman_p": self.friedman_p,
            "critical_difference": self.critical_difference,
        } | {f"mean_{name}": means for name, means in self.means.items()}
        return pd.DataFrame(columns).round(8).rename_axis("model").reset_index()


def rank_models(runs: Sequence[Results], absent: Sequence[str] = ()) -> Ranking:
    """Runs and imputations of one dataset are averaged. Leaky rows are never ranked."""
    import scikit_posthocs
    from scipy import stats

    if len({run.task.name for run in runs}) != 1:
        raise TooFewToRankError("a ranking needs runs of one task, classification or regression")
    usual, metrics_differ = runs[0].task.default_metric, len({r.metric.name for r in runs}) > 1
    metric = METRICS[usual if metrics_differ else runs[0].metric.name]
    everything = _by_dataset(runs, metric.name)
    scores = everything.dropna(axis=1)
    datasets, models = scores.shape
    if datasets < 2 or models < 2:
        raise TooFewToRankError(
            "a ranking needs two different datasets, and two labels that finished on all of them; "
            f"these runs have {datasets} and {models}"
        )
    ranks = scores.rank(axis=1, ascending=not metric.higher_is_better)
    if (ranks.nunique(axis=1) == 1).all():
        friedman_p = 1.0
    elif models == 2:  # Friedman's test is then the sign test
        first = ranks.iloc[:, 0]
        friedman_p = stats.binomtest(int((first == 1).sum()), int((first != 1.5).sum())).pvalue
    else:
        friedman_p = stats.friedmanchisquare(*scores.to_numpy().T).pvalue
    q = stats.studentized_range.ppf(1 - LEVEL, models, np.inf) / np.sqrt(2)
    return Ranking(
        metric,
        scores,
        [same[0].task.metric(metric.name) for same in group_by_dataset(runs)],
        {
            name: _by_dataset(runs, name)[scores.columns].mean()
            for name in (usual, metric.name)
            if not METRICS[name].in_target_units
        },
        ranks.mean(),
        float(friedman_p),
        scikit_posthocs.posthoc_nemenyi_friedman(scores.reset_index(drop=True)),
        float(q * np.sqrt(models * (models + 1) / (6 * datasets))),
        [model for model in everything if model not in scores],
        absent,
        [run.name for run in runs if run.findings],
        metrics_differ,
    )


def _by_dataset(runs: Sequence[Results], column: str) -> pd.DataFrame:
    found: dict[str, pd.Series] = {}
    for same in group_by_dataset(runs):
        rows = pd.concat([run.summary for run in same])
        by_model = rows[~rows["leaky"]].groupby("model", sort=False)[column]
        means = by_model.mean().where(by_model.count() == by_model.size())
        means = same[0].task.metric(column).rounded(means, 6)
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
