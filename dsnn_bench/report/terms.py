"""The definitions at the end of a page, for a reader who has not seen the manual."""

from collections.abc import Iterable

from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.tasks.metrics import Metric

_TERMS = {
    "Fold": "A part of the rows. Each model is trained without a fold, and then scored on it. "
    "“2 × 8 folds” means that the rows were cut into eight folds, in two different ways. In time "
    "order, a fold is a block of rows, and only earlier blocks train the model.",
    "Grid point": "One combination of a model's settings. A draw is a grid point that a random "
    "search picked.",
    "Corrected estimate": "The best of many grid points looks better than it is. So each fold is "
    "scored at the grid point that did best without that fold, and those scores are averaged.",
    "95% interval": "The range in which the model's true score probably lies. It is wide when "
    "there are few rows.",
    "Significantly better": "A test found the difference larger than luck would explain, with p "
    f"below {LEVEL}. If it did not, the models may still differ, but these data cannot show it.",
    "Holm's adjustment": "Among many tests, some come out significant by luck. This adjustment "
    "raises each p to allow for the number of tests.",
    "Baseline": "The score of giving every row the same answer. A useful model beats it.",
    "SD": "The standard deviation. It says how much a score varies.",
}
METRIC_MEANINGS = {
    "accuracy": "The percentage of the rows whose class is predicted rightly.",
    "balanced_accuracy": "The percentage of each class that is predicted rightly, averaged over "
    "the classes.",
    "macro_f1": "For each class, a balance between finding its rows and being right when "
    "predicting it, averaged over the classes.",
    "mcc": "The correlation of the predicted class with the true one, times 100. Guessing gives 0.",
    "sensitivity": "The percentage of the positive rows that a model finds.",
    "specificity": "The percentage of the negative rows that a model predicts as negative.",
    "precision": "Of the rows that a model predicts as positive, the percentage that are.",
    "npv": "Of the rows that a model predicts as negative, the percentage that are.",
    "f1": "A balance between finding the positive rows and being right when predicting one.",
    "roc_auc": "The chance, in percent, that a model scores a random positive row above a random "
    "negative one. Guessing gives 50.",
    "average_precision": "How well a model sorts the positive rows to the top. Guessing gives "
    "about their percentage of the rows.",
    "log_loss": "A penalty for giving the true class a low probability, averaged over the rows. "
    "A confident mistake costs most.",
    "brier": "The mean squared error of the probabilities.",
    "net_benefit": "The cases that a model finds, minus its false alarms, divided by the number "
    "of rows. The lower the threshold, the less a false alarm counts. “Treating all” means acting "
    "on every row, and “treating none” means acting on no row.",
    "calibration_slope": "Whether the probabilities are spread as widely as they should be.",
    "calibration_intercept": "Whether the probabilities are too low or too high on the whole.",
    "observed_expected": "The number of positive rows, divided by the number that a model expects.",
    "rmse": "The root of the mean squared error. Large errors count most.",
    "mae": "The mean size of the errors.",
    "r2": "The share of the target's variance that a model explains.",
}


def terms_for(metrics: Iterable[Metric]) -> dict[str, str]:
    """Define the terms that every page uses, and then these metrics."""
    return _TERMS | {metric.title: METRIC_MEANINGS[metric.name] for metric in metrics}
