import pytest
from support import rare_outcome, results_of, write_spec

from dsnn_bench.report.opening import conclusion


@pytest.mark.parametrize(
    ("column", "metrics", "ending"),
    [
        ("noise", ["log_loss", "accuracy", "roc_auc"], "on any reported metric."),
        ("marker", ["roc_auc", "accuracy", "specificity"], "in accuracy."),
        ("marker", ["roc_auc", "log_loss", "calibration_slope"], None),
    ],
)
def test_the_answer_names_the_metrics_that_do_not_beat_the_baseline(
    tmp_path, column, metrics, ending
):
    frame, y = rare_outcome()
    said = conclusion(
        results_of(write_spec(tmp_path, {"Linear": {}}, frame[[column]], y, metrics=metrics))
    )
    assert (said.partition(" no better than the baseline ")[2] or None) == ending
