import numpy as np
import pandas as pd
import pytest
from support import cli, experiment_of, repeated_measures, results_of, write_regression, write_spec

from dsnn_bench.report.opening import conclusion
from dsnn_bench.results.run_results import Results
from dsnn_bench.runner.learning_curve import _in_order_of_use

CURVE = {"learning_curve": True}


def linear_table(columns, rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(3)).add_prefix("x")
    return frame, (frame.sum(axis=1) + rng.normal(size=rows)).round(3)


@pytest.mark.parametrize(
    ("columns", "rows", "answer"),
    [(40, 150, "More rows would probably help"), (1, 600, "do not show that more rows would help")],
)
def test_the_answer_follows_what_half_the_rows_lose(tmp_path, columns, rows, answer):
    spec = write_regression(tmp_path, {"Linear": {}}, *linear_table(columns, rows), **CURVE)
    results = results_of(spec)
    curve = results.learning_curve
    assert curve["rows"].tolist() == [round(2 * rows / 3 / part) for part in (8, 4, 2, 1)]
    assert curve["rmse"].iloc[-1] == results.summary["rmse_corrected"].item()
    gain, _, _ = results.label("none", "Linear").gain_by_doubling
    assert gain == pytest.approx(curve["rmse"].iloc[-2] - curve["rmse"].iloc[-1], abs=1e-6)
    assert answer in conclusion(results)


def test_an_ensembles_curve_is_stored_and_judged_again(tmp_path):
    models = {name: {"model": "linear", "columns": [name]} for name in ("age", "smoker")}
    models["Both"] = {"members": list(models)}
    cli("run", write_spec(tmp_path, models, metrics=["roc_auc"], **CURVE), "--jobs", 1)
    before = pd.read_csv("results/spec/learning_curve.csv")
    assert list(before) == ["imputation", "model", "rows", "roc_auc", "roc_auc_low", "roc_auc_high"]
    assert set(before["model"]) == {"Both"}
    cli("report", "results/spec", "--metric", "brier")
    after = Results.load(tmp_path / "results/spec").learning_curve
    pd.testing.assert_frame_equal(after[list(before)], before)
    assert after["brier"].between(0.1, 0.3).all()


def test_a_part_that_is_too_small_for_the_model_is_left_out(tmp_path):
    frame, _ = linear_table(1, 30)
    y = np.where(frame.index < 6, "ill", "well")
    results = results_of(write_spec(tmp_path, {"Linear": {}}, frame[:12], y[:12], **CURVE))
    assert results.learning_curve["rows"].tolist() == [2, 4, 8]


@pytest.mark.parametrize("key", ["group", "order"])
def test_a_part_has_whole_groups_or_the_latest_rows(tmp_path, key):
    frame, y, subject = repeated_measures(24)
    source = {"ignore": ["subject"]}
    spec = write_spec(
        tmp_path, {"Linear": {}}, frame.assign(subject=subject), y, source, cv={key: "subject"}
    )
    experiment = experiment_of(spec)
    split = experiment.splits[-1]
    order = _in_order_of_use(experiment.dataset, split)
    assert sorted(order) == sorted(split.train)
    assert len(set(subject[order[:18]])) == 3
    assert (subject[order[0]] == subject[split.train].max()) == (key == "order")
