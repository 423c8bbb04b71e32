"""How far the estimate is off, and how often intervals and tests are wrong, on generated classes.

In every scenario a judged model meets one that is equally good and one that is worse.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.scoring.significance import compare_across_datasets
from dsnn_bench.tasks.metrics import METRICS
from scripts.simulation import classes
from scripts.simulation.classes import Discriminant, Tree
from scripts.simulation.trial import UNIT, Contenders, Scenario, rates, run_trials
from scripts.stored import ROOT

FILE = ROOT / "results/error_rates.csv"
STUDY_FILE = ROOT / "results/study_error_rates.csv"
SEEDS = range(1000, 1500)
STUDIES, DATASETS_IN_A_STUDY = 1000, 10

FIRST_COLUMNS, OTHER_COLUMNS, WEAKER_COLUMNS = slice(0, 5), slice(5, 10), slice(6, 10)
"""The first two tell equally much. The third lacks the strongest column of the second."""


def leading(columns: slice) -> list[slice]:
    """Three grid points: the first column, the first three, and all five."""
    return [slice(columns.start, columns.start + count) for count in (1, 3, 5)]


def discriminants(rng: np.random.Generator) -> Contenders:
    grids = leading(FIRST_COLUMNS), leading(OTHER_COLUMNS), [WEAKER_COLUMNS]
    return Contenders(*([partial(Discriminant.fit, columns) for columns in grid] for grid in grids))


def trees(points: int, rng: np.random.Generator) -> Contenders:
    """One and the same model, listed with several seeds and with one."""
    equal, worse, *judged = rng.integers(2**31, size=points + 2).tolist()
    return Contenders(
        [partial(Tree.fit, FIRST_COLUMNS, seed) for seed in judged],
        [partial(Tree.fit, FIRST_COLUMNS, equal)],
        [partial(Tree.fit, WEAKER_COLUMNS, worse)],
    )


def noise_columns(rng: np.random.Generator) -> Contenders:
    """Each grid point sees another column of noise, so here the third model is the better one."""
    each = [partial(Discriminant.fit, slice(column, column + 1)) for column in range(10, 110)]
    return Contenders(each[:50], each[50:], [partial(Discriminant.fit, WEAKER_COLUMNS)])


def _scenario(
    draw: Any, metrics: list[str], contenders: Any = discriminants, **cv: Any
) -> Scenario:
    return Scenario(draw, cv, contenders, metrics, {"positive": 1})


_ROWS, _VISITS = partial(classes.patients, 1, 0.3), partial(classes.patients, 5, 0.3)
_USUAL = ["accuracy", "roc_auc", "sensitivity"]
_UNDER_DRIFT = ["accuracy", "balanced_accuracy", "roc_auc"]
# A tree's scores are all 0 or 1, so its AUC is its balanced accuracy.
_OF_TREES = ["accuracy", "balanced_accuracy"]
MANY_TREES = "A tree: 50 grid points against 1"
SCENARIOS = {
    "Independent rows": _scenario(_ROWS, _USUAL),
    "Groups, with cv.group": _scenario(_VISITS, _USUAL, group=UNIT),
    "Groups, with cv.group and 5 repeats": _scenario(_VISITS, _USUAL, group=UNIT, repeats=5),
    "cv.order": _scenario(_ROWS, _USUAL, order=UNIT),
    "Drift, with cv.order": _scenario(classes.drifting, _UNDER_DRIFT, order=UNIT),
    "Sites, with cv.group": _scenario(classes.random_sites, _UNDER_DRIFT, group=UNIT),
    "Sites, with cv.fold_column": _scenario(classes.fixed_sites, _UNDER_DRIFT, fold_column=UNIT),
    "A tree: 1 grid point against 1": _scenario(_ROWS, _OF_TREES, partial(trees, 1)),
    MANY_TREES: _scenario(_ROWS, _OF_TREES, partial(trees, 50)),
    "Noise: 50 columns against 50": _scenario(
        partial(classes.patients, 1, 0.5), ["accuracy"], noise_columns
    ),
    "Control: groups, without cv.group": _scenario(_VISITS, _USUAL),
}


def study_rates(trials: pd.DataFrame, studies: int = STUDIES) -> pd.DataFrame:
    """The percentage of studies that call the judged model different from the equal or worse one.

    Each study is a random set of these trials' datasets.
    """
    rng, rows = np.random.default_rng(0), []
    trials = trials[trials["metric"] == "accuracy"]
    for _ in range(studies):
        datasets = trials.sample(DATASETS_IN_A_STUDY, random_state=rng)
        for labels in (["judged", "equal"], ["judged", "worse"], ["judged", "equal", "worse"]):
            for suffix in ("", "_at_best_point"):
                scores = datasets[[label + suffix for label in labels]].set_axis(labels, axis=1)
                tests = compare_across_datasets(scores, METRICS["accuracy"])
                rows += [
                    (len(labels), outcome + suffix, tests.differ("judged", rival))
                    for outcome, rival in (("called_different", "equal"), ("power", "worse"))
                    if rival in labels
                ]
    verdicts = pd.DataFrame(rows, columns=["models", "outcome", "differ"])
    return 100 * verdicts.groupby(["models", "outcome"])["differ"].mean().unstack()


def main(only: str = "") -> None:
    """Measure the scenarios whose names hold `only`, and keep the others' stored rates."""
    names = [name for name in SCENARIOS if only in name]
    trials = {name: run_trials(SCENARIOS[name], SEEDS, jobs=-1) for name in names}
    _store(FILE, {name: rates(own) for name, own in trials.items()})
    studied = [name for name in names if name in ("Independent rows", MANY_TREES)]
    _store(STUDY_FILE, {name: study_rates(trials[name]).round(1) for name in studied})


def _store(file: Path, measured: dict[str, pd.DataFrame]) -> None:
    tables = measured
    if file.exists():
        stored = pd.read_csv(file, index_col=[0, 1])
        tables = {name: stored.loc[name] for name in stored.index.unique(0)} | measured
    in_order = {name: tables[name] for name in SCENARIOS if name in tables}
    pd.concat(in_order, names=["design"]).to_csv(file, lineterminator="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
