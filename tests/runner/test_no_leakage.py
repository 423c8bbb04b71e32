from dataclasses import replace

import every_model
import numpy as np
import pytest
from every_model import MODELS, REGRESSORS
from support import FEATURES, experiment_of, mixed_frame, results_of, write_regression, write_spec

from dsnn_bench.runner.evaluation import evaluate
from dsnn_bench.runner.plan import plan_fits
from dsnn_bench.tasks.outcomes import Outcomes

SMALL = every_model.SMALL | {
    "dsnn": {"hidden": 16, "epochs": 20},
    "mlp": {"hidden": 16, "epochs": 20},
    "rf": {"trees": 10},
    "som": {"size": 4, "steps": 100},
}
HONEST = {name: SMALL.get(name, {}) for name in MODELS} | {
    "weighted": {"model": "snn", "weights": ["relieff", "learned"], "prototype_method": "per_class"}
}


def first_fold(spec):
    experiment = experiment_of(spec)
    split = experiment.splits[0]
    return (
        experiment.dataset,
        split.test,
        [f for f in plan_fits(experiment).fits if f.split is split],
    )


def with_test_labels_flipped(dataset, test):
    y = dataset.y.copy()
    y[test] = 1 - y[test]
    return replace(dataset, outcomes=replace(dataset.outcomes, y=y))


@pytest.mark.parametrize("imputation", ["none", "mean", "closest", "indicator"])
def test_neither_test_labels_nor_other_test_rows_change_a_prediction(tmp_path, imputation):
    dataset, test, fits = first_fold(write_spec(tmp_path, HONEST, imputation=imputation))
    frame = dataset.frame.copy()
    frame.loc[test[10:], ["age", "pulse", "region"]] = [1e4, np.nan, np.nan]
    for fit in fits:
        scores = evaluate(dataset, fit).scores
        np.testing.assert_array_equal(
            evaluate(with_test_labels_flipped(dataset, test), fit).scores, scores
        )
        np.testing.assert_allclose(
            evaluate(replace(dataset, frame=frame), fit).scores[:10], scores[:10], atol=1e-9
        )


@pytest.mark.parametrize("imputation", ["none", "closest"])
def test_nor_do_they_change_a_regressors(tmp_path, imputation):
    models = {name: SMALL.get(name, {}) for name in REGRESSORS} | {"weighted": HONEST["weighted"]}
    dataset, test, fits = first_fold(write_regression(tmp_path, models, imputation=imputation))
    frame, y, moved = dataset.frame.copy(), dataset.y.copy(), dataset.y.copy()
    frame.loc[test[10:], ["age", "pulse", "region"]] = [1e4, np.nan, np.nan]
    y[test], moved[fits[0].split.train[0]] = -1e6, -1e6
    for fit in fits:
        plain, blind, taught = (
            evaluate(one, fit).predicted
            for one in (
                dataset,
                replace(dataset, frame=frame, outcomes=Outcomes(y)),
                replace(dataset, outcomes=Outcomes(moved)),
            )
        )
        np.testing.assert_allclose(blind[:10], plain[:10])
        assert not np.allclose(taught, plain)


@pytest.mark.parametrize("selection", ["best", "nested"])
@pytest.mark.parametrize("design", ["group", "order", "fold_column"])
def test_under_each_design_a_folds_test_rows_reach_no_fit_of_that_fold(tmp_path, design, selection):
    frame, y = mixed_frame(180)
    cv = {
        "folds": 2 + (design == "fold_column"),
        "repeats": 1,
        design: "block",
        "selection": selection,
    }
    table = frame.assign(block=frame.index // (60 if design == "fold_column" else 6)), y
    models, keys = {"SNN": {"prototypes": [5, 20]}}, {"cv": cv, "imputation": "closest"}
    experiment = experiment_of(write_spec(tmp_path, models, *table, {"features": FEATURES}, **keys))
    dataset, tested = experiment.dataset, experiment.splits[0].test
    changed = dataset.frame.copy()
    changed.loc[tested[10:], ["age", "pulse", "region"]] = [1e4, np.nan, np.nan]
    changed = replace(with_test_labels_flipped(dataset, tested), frame=changed)

    def is_unmoved(fit):
        rows = slice(10 if fit.split is experiment.splits[0] else None)
        return np.allclose(
            *(evaluate(one, fit).scores[rows] for one in (dataset, changed)), 0, 1e-9
        )

    fits = plan_fits(experiment).fits
    own = [fit for fit in fits if fit.split.fold == 0]
    assert len(own) > 2 * (selection == "nested")
    assert all(map(is_unmoved, own))
    assert not is_unmoved(next(fit for fit in fits if fit.split.fold == 1))  # it trains on them


@pytest.mark.parametrize(
    ("model", "imputation"),
    [
        ("snn", "leaky_class_mean"),
        ("snn", "leaky_class_donor"),
        ("leaky_dsnn", "none"),
        ("leaky_mlp", "none"),
    ],
)
def test_the_same_check_catches_each_diagnostic(tmp_path, model, imputation):
    spec = write_spec(
        tmp_path, {model: SMALL.get(model[6:], {})}, imputation=imputation, allow_leakage=True
    )
    dataset, test, (fit,) = first_fold(spec)
    flipped = evaluate(with_test_labels_flipped(dataset, test), fit)
    assert not np.allclose(flipped.scores, evaluate(dataset, fit).scores)


def test_with_shuffled_labels_only_a_leak_beats_chance(tmp_path):
    frame, y = mixed_frame(400, gaps=0.3)
    table = frame, np.random.default_rng(0).permutation(y), {"features": FEATURES}
    honest = results_of(write_spec(tmp_path, HONEST, *table, imputation="closest")).summary
    assert honest["accuracy"].max() < 50 + 3 * 2.5  # three standard errors
    leaky = write_spec(
        tmp_path, {"rf": {}}, *table, imputation="leaky_class_mean", allow_leakage=True
    )
    assert results_of(leaky).summary["accuracy"][0] > 65
