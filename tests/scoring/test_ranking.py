"""Ranks and tests across datasets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from dsnn_bench.report.comparison_page import pair_table, rank_table
from dsnn_bench.report.figures.scores import tied_groups
from dsnn_bench.results.records import (
    Assessment,
    DataRecord,
    LabelRecord,
    RunRecord,
    StoredDataset,
    StoredSpec,
    StoredTarget,
)
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.study_results import rank_models
from dsnn_bench.scoring.across_datasets import compare_across_datasets
from dsnn_bench.tasks.metrics import METRICS


def stored_run(
    name, accuracies, table=None, same_as=None, leaky=False, target="y", metric="accuracy"
):
    """Each model has two folds, a point either side of its estimate."""
    models = list("ABCD")[: len(accuracies)]
    summary = pd.DataFrame({"imputation": "none", "model": models, "leaky": leaky})
    summary["accuracy_corrected"] = accuracies
    summary["brier_corrected"] = np.divide(accuracies, 100)  # so that it orders them the other way
    labels = [
        LabelRecord.model_construct(
            imputation="none",
            model=model,
            corrected_folds={name: [value - 1, value + 1] for name in ("accuracy", "brier")},
        )
        for model, value in zip(models, accuracies, strict=True)
    ]
    assessment = Assessment.model_construct(
        classes={}, positive=None, pooled_metrics=[], models=labels
    )
    dataset = StoredDataset.model_construct(target=StoredTarget(column=target))
    spec = StoredSpec.model_construct(name=name, metrics=[metric], dataset=dataset)
    content = f"{table or name} {target}"
    data = DataRecord.model_construct(sha256=table or name, content=content, same_as=same_as)
    record = RunRecord.model_construct(spec=spec, data=data, versions={}, code="")
    return Results(summary, None, assessment, record, None)


def ranking_of(accuracies):
    return rank_models([stored_run(f"t{n}", row) for n, row in enumerate(accuracies)])


def test_ranks_agree_with_demsars_formulas():
    accuracies = np.random.default_rng(0).normal([80, 81, 83, 78], 2, (12, 4))
    ranking = ranking_of(accuracies)
    ranks = stats.rankdata(-accuracies, axis=1).mean(axis=0)
    statistic = 12 * 12 / (4 * 5) * ((ranks**2).sum() - 4 * 25 / 4)
    error = np.sqrt(4 * 5 / (6 * 12))
    np.testing.assert_allclose(ranking.frame()["mean_rank"], ranks)
    assert ranking.tests.friedman_p == pytest.approx(stats.chi2.sf(statistic, 3))
    assert ranking.tests.critical_difference == pytest.approx(
        2.569 * error, abs=1e-3
    )  # his table 5


@pytest.mark.parametrize("datasets", [9, 20])
def test_pairs_have_wilcoxons_p_with_holms_adjustment(datasets):
    accuracies = np.random.default_rng(0).normal([80, 81, 85], 2, (datasets, 3)).round()
    accuracies[:2, 1] = accuracies[:2, 0]
    pairs = ranking_of(accuracies).pair_frame()
    gains = [accuracies[:, a] - accuracies[:, b] for a, b in ((0, 1), (0, 2), (1, 2))]
    expected = multipletests(
        [stats.wilcoxon(own[own != 0]).pvalue for own in gains], method="holm"
    )[1]
    assert pairs.columns.tolist() == ["model", "other", "wins", "ties", "losses", "p"]
    assert (pairs["model"] + pairs["other"]).tolist() == ["AB", "AC", "BC"]
    assert pairs["wins"].tolist() == [(own > 0).sum() for own in gains]
    assert pairs["ties"].tolist() == [(own == 0).sum() for own in gains]
    assert (pairs[["wins", "ties", "losses"]].sum(axis=1) == datasets).all()
    np.testing.assert_allclose(pairs["p"], expected, atol=1e-8)


def test_the_table_and_the_diagram_give_the_same_verdict():
    ranking = ranking_of(np.random.default_rng(0).normal([80, 80, 90], 2, (12, 3)))
    assert ranking.tests.beaten_by("C") == ["A", "B"]
    assert [(line.cells[-1], bool(line.bold)) for line in pair_table(ranking).lines] == [
        ("", False),
        ("C", True),
        ("C", True),
    ]
    assert list(map(sorted, tied_groups(ranking))) == [["A", "B"]]


def test_no_pair_is_called_different_unless_the_overall_test_allows_it():
    gains = [-0.1, -0.2, *range(1, 9)]  # Eight wins of ten do not pass the sign test.
    ranking = ranking_of([[70 + gain, 70] for gain in gains])
    assert ranking.pair_frame()["p"][0] < 0.05 < ranking.tests.friedman_p
    assert ranking.tests.beaten_by("A") == []
    assert not pair_table(ranking).lines[0].bold
    assert tied_groups(ranking) == [["A", "B"]]


@pytest.mark.parametrize("ties", [0, 8, 30])
def test_ties_add_no_evidence(ties):
    pairs = ranking_of([[71 + gain, 70] for gain in range(5)] + [[70, 70]] * ties).pair_frame()
    assert pairs["p"][0] == 2 / 2**5


def test_models_that_always_tie():
    assert ranking_of([[70, 70]] * 3).pair_frame().iloc[0].tolist() == ["A", "B", 0, 3, 0, 1]


def test_the_unit_of_one_datasets_target_changes_no_test():
    errors = pd.DataFrame(np.random.default_rng(0).normal([1, 1.1], 0.1, (12, 2)), columns=[*"AB"])
    units = 10.0 ** np.arange(-12, 12, 2)
    plain, scaled = (
        compare_across_datasets(own, METRICS["rmse"]).pairs
        for own in (errors, errors.mul(units, axis=0))
    )
    pd.testing.assert_frame_equal(plain, scaled)
    assert plain["wins"][0] == (errors["A"] < errors["B"]).sum() > 6


def test_every_mean_has_its_spread():
    table = rank_table(ranking_of([[70, 80], [74, 60], [90, 61]]))
    assert {line.cells[0]: line.cells[1] for line in table.lines} == {
        "t0": "70.00 ± 1.41",
        "t1": "74.00 ± 1.41",
        "t2": "90.00 ± 1.41",
        "Mean accuracy": "78.00 ± 10.58",
        "Median accuracy": "74.00",
        "Mean rank": "1.33 ± 0.58",
    }


def test_a_table_counts_once_and_leaks_are_not_ranked():
    runs = [
        stored_run("a", [70, 80]),
        stored_run("b", [60, 50]),
        stored_run("a again", [72, 80], table="a"),
        stored_run("a recoded", [74, 80], same_as="a"),
        stored_run("b leaking", [0, 100], table="b", leaky=True),
    ]
    assert rank_models(runs).scores.values.tolist() == [[72, 80], [60, 50]]


def test_datasets_are_ranked_by_their_primary_metric_if_they_share_it():
    runs = [stored_run(name, [70, 80], metric="brier") for name in "ab"]
    assert rank_models(runs).frame()["mean_rank"].tolist() == [1, 2]
    mixed = rank_models([*runs, stored_run("c", [70, 80])])
    assert mixed.metrics_differ
    assert mixed.frame()["mean_rank"].tolist() == [2, 1]


def test_two_targets_of_one_file_are_two_datasets():
    runs = [stored_run("a", [70, 80]), stored_run("b", [60, 50], table="a", target="z")]
    assert rank_models(runs).scores.values.tolist() == [[70, 80], [60, 50]]
