"""Scores on the test file, and the paired differences between two models there."""

from dsnn_bench.scoring.bootstrap import Estimate, difference_with_interval, with_interval
from dsnn_bench.scoring.scorer import Scorer
from dsnn_bench.tasks.metrics import Metric
from dsnn_bench.tasks.predictions import Predictions


def scores_on_test_file(scorer: Scorer, predictions: Predictions) -> list[Estimate]:
    """Return the test file's score and its interval, for each of the scorer's metrics."""
    assert scorer.run.test_rows
    groups = scorer.run.test_rows.outcomes.groups
    return [with_interval(predictions, metric, groups, scorer.seed) for metric in scorer.metrics]


def differences_on_test_file(
    scorer: Scorer, predictions: Predictions, reference: Predictions
) -> dict[Metric, Estimate]:
    """Return one model's scores minus another's, with intervals from the same draws of the rows."""
    assert scorer.run.test_rows
    groups = scorer.run.test_rows.outcomes.groups
    return {
        metric: difference_with_interval(predictions, reference, metric, groups, scorer.seed)
        for metric in map(scorer.run.task.metric, scorer.names)
        if scorer.can_compare_models_by(metric)
    }
