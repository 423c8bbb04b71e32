"""Where a statistic is not defined, there is a blank and its reason."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import CASES, cli, experiment_of, results_of, write_spec

from dsnn_bench.tasks.curves import curves_of
from dsnn_bench.tasks.metrics import METRICS
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions, pooled

OF_RANKING = ["roc_auc", "average_precision"]


def sites(count, folds, seed=0, repeats=10):
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(count), 6 + 3 * np.arange(count))
    frame = pd.DataFrame({"x": rng.normal(size=len(site)), "site": site})
    cv = {"group": "site", "folds": folds, "repeats": repeats, "seed": seed}
    y = frame["x"] + rng.normal(size=len(site)) > 0
    return write_spec(Path(), {"KNN": {}, "Linear": {}}, frame, y, cv=cv)


def partitions_of(spec):
    found = {}
    for split in experiment_of(spec).splits:
        found.setdefault(split.repeat, set()).add(tuple(split.test))
    return [frozenset(folds) for folds in found.values()]


def test_with_fewer_positives_than_folds_the_baseline_gets_half():
    assert results_of(CASES / "pooled_auc.yaml").details["baseline"]["roc_auc"] == 50


@pytest.mark.slow
def test_with_fewer_positives_than_folds_noise_gets_half():
    found = []
    for seed in range(40):
        frame = pd.DataFrame({"x": np.random.default_rng(seed).normal(size=80)})
        cv = {"folds": 8, "repeats": 1}
        spec = write_spec(Path(), {"Linear": {}}, frame, frame.index < 5, cv=cv, metrics="roc_auc")
        found.append(results_of(spec).summary["roc_auc"][0])
    assert abs(np.mean(found) - 50) < 3 * stats.sem(found) < 10


def test_with_no_usable_fold_every_figure_is_blank():
    frame = pd.read_csv(CASES / "pooled_auc.csv")[:20]
    spec = write_spec(
        Path(), {"Linear": {}}, frame, frame.pop("y"), cv={"folds": 20}, metrics=OF_RANKING
    )
    assert "No fold can give average precision" in cli("run", spec, "--jobs", 1).stdout
    summary = pd.read_csv("results/spec/summary.csv")
    assert summary.filter(regex="|".join(OF_RANKING)).isna().all(axis=None)


@given(st.integers(0, 999))
def test_no_figure_depends_on_the_scale_of_one_folds_scores(seed):
    rng = np.random.default_rng(seed)
    truths = [rng.integers(2, size=size) for size in (6, 9, 12)]
    margins = [(y + rng.normal(size=len(y))).round(1) for y in truths]

    def figures(margins):
        folds = zip(truths, margins, strict=True)
        found = pooled([Predictions(Outcomes(y), y, np.c_[-m, m], positive=1) for y, m in folds])
        return [METRICS[name].of(found) for name in OF_RANKING], curves_of(found)

    assert figures(margins) == figures([m * 2**n + 10 * n for n, m in enumerate(margins)])
    assert figures([y + n for n, y in enumerate(truths)])[0] == pytest.approx([100, 100])


def test_repeats_and_seeds_give_different_partitions_of_uneven_groups():
    assert len(set(partitions_of(sites(10, 5)))) == 10
    assert len({partitions_of(sites(10, 5, seed, repeats=1))[0] for seed in range(10)}) > 7


def test_copies_of_a_partition_count_once():
    said = cli("check", sites(10, 10))
    assert "9 of the 10 repeats would only copy" in said.stderr
    assert "1 × 10 folds" in said.stdout
    asked, once = (results_of(sites(10, 10, repeats=count)).summary for count in (10, 1))
    pd.testing.assert_frame_equal(asked, once)


def test_one_site_a_fold():
    experiment = experiment_of(CASES / "one_site_out.yaml")
    held_out = [set(experiment.dataset.outcomes.groups[split.test]) for split in experiment.splits]
    assert sorted(map(list, held_out)) == [[0], [1], [2], [3]]


def test_a_perfect_model_is_better_than_guessing_but_not_certain():
    frame = pd.DataFrame({"x": np.arange(60) % 2 * 9 + np.random.default_rng(0).random(60)})
    models = {"KNN": {}, "Guess": {"estimator": "sklearn.dummy.DummyClassifier"}}
    spec = write_spec(Path(), models, frame, np.arange(60) % 2, metrics=["roc_auc", "brier"])
    shown = cli("run", spec, "--jobs", 1).stdout
    assert "†50.00" in shown
    assert pd.read_csv("results/spec/summary.csv")["roc_auc_low"][0] < 96
    assert "no interval if its rows showed no variation" in shown
