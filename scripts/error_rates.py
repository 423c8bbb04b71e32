"""How often the estimate, its interval and the tests mislead, on generated classes."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from dsnn_bench.scoring.across_datasets import compare_across_datasets
from dsnn_bench.tasks.metrics import METRICS
from scripts.simulation.scenarios import MANY_TREES, ORDINARY, SCENARIOS
from scripts.simulation.sources import Classes
from scripts.simulation.trial import rates, run_trials
from scripts.stored import ROOT

FILE = ROOT / "results/error_rates.csv"
STUDY_FILE = ROOT / "results/study_error_rates.csv"
_FIRST_SEED = 20_000
"""Lower seeds served to choose the method, so they cannot test it."""
_DATASETS = 400
_UNSETTLED = ["Groups", "Unequal groups", "A forest of 20 trees"]
"""In their first datasets, these scenarios called an equal label worse just over 7% of the time."""
_MORE_DATASETS = {ORDINARY: 2000} | dict.fromkeys(_UNSETTLED, 1200)
STUDIES, DATASETS_IN_A_STUDY = 1000, 10


def trials_of(name: str) -> pd.DataFrame:
    seeds = range(_FIRST_SEED, _FIRST_SEED + _MORE_DATASETS.get(name, _DATASETS))
    return run_trials(SCENARIOS[name], seeds, jobs=-1)


def study_rates(trials: pd.DataFrame, studies: int = STUDIES) -> pd.DataFrame:
    """The percentage of studies that call the first label different from the equal or worse one.

    Each study is a random set of these trials' datasets.
    """
    rng, rows = np.random.default_rng(0), []
    trials = trials[trials["metric"] == "accuracy"]
    for _ in range(studies):
        datasets = trials.sample(DATASETS_IN_A_STUDY, random_state=rng)
        for labels in (["first", "equal"], ["first", "worse"], ["first", "equal", "worse"]):
            for suffix in ("", "_at_best_point"):
                scores = datasets[[label + suffix for label in labels]].set_axis(labels, axis=1)
                tests = compare_across_datasets(scores, METRICS["accuracy"])
                rows += [
                    (len(labels), outcome + suffix, tests.differ("first", rival))
                    for outcome, rival in (("called_different", "equal"), ("power", "worse"))
                    if rival in labels
                ]
    verdicts = pd.DataFrame(rows, columns=["models", "outcome", "differ"])
    return 100 * verdicts.groupby(["models", "outcome"])["differ"].mean().unstack()


def main(only: str = "") -> None:
    """Measure the scenarios whose names match a pattern, and keep the others' stored rates."""
    for name, scenario in SCENARIOS.items():
        if re.search(only, name) and isinstance(scenario.source, Classes):
            trials = trials_of(name)
            store(FILE, name, rates(trials))
            if name in (ORDINARY, MANY_TREES):
                store(STUDY_FILE, name, study_rates(trials).round(1))


def store(file: Path, name: str, measured: pd.DataFrame) -> None:
    """Replace one scenario's rows in a file."""
    tables = {}
    if file.exists():
        stored = pd.read_csv(file, index_col=[0, 1])
        tables = {name: stored.loc[name] for name in stored.index.unique(0)}
    tables[name] = measured
    in_order = {name: tables[name] for name in SCENARIOS if name in tables}
    pd.concat(in_order, names=["design"]).to_csv(file, lineterminator="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
