"""Tables and shortcuts that several test files use."""

import json
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from click.testing import CliRunner
from sklearn import metrics

from dsnn_bench.cli.main import main
from dsnn_bench.parallel.progress import Progress
from dsnn_bench.report.figures import canvas
from dsnn_bench.runner.execution import Executor, RunOptions
from dsnn_bench.runner.run import compute
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import load_experiment
from dsnn_bench.table.schema import Schema
from dsnn_bench.tasks.metrics import metrics_of

TESTS = Path(__file__).parent
ROOT = TESTS.parent
EXTERNAL = ROOT.parent / "shared" / "external"
CASES = TESTS / "cases"
COMMAND = [sys.executable, "-m", "dsnn_bench"]

OWN_ESTIMATOR = """
from sklearn.dummy import DummyClassifier

class Own(DummyClassifier):
    def predict(self, X):
        return [ANSWER] * len(X)
"""
"""A user's module, less the line that defines `ANSWER`."""

FEATURES = {
    "age": "numeric",
    "stage": {"type": "ordinal", "levels": ["low", "med", "high"]},
    "region": {"type": "nominal", "weight": 2},
    "smoker": "binary",
    "hiv": {"type": "asymmetric_binary", "present": "positive"},
    "hour": {"type": "circular", "period": 24},
    "pulse": {"type": "fuzzy", "width": 3},
    "pain": {"type": "linguistic", "terms": {"mild": [1, 2], "bad": [2, 2], "severe": [3, 1]}},
}


def mixed_frame(rows=120, gaps=0.1, seed=0):
    """A column of every type, and a label that depends on three of them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(50, 12, rows).round(1),
            "stage": rng.choice(["low", "med", "high"], rows),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "smoker": rng.choice(["no", "yes"], rows),
            "hiv": rng.choice(["negative", "positive"], rows, p=[0.7, 0.3]),
            "hour": rng.uniform(0, 24, rows).round(2),
            "pulse": rng.normal(70, 8, rows).round(),
            "pain": rng.choice(["mild", "bad", "severe"], rows),
        }
    )
    risk = _risk(frame)
    y = np.where(risk > risk.median(), "ill", "well")
    return frame.mask(rng.random(frame.shape) < gaps), y


def _risk(frame):
    return (frame["age"] - 50) / 12 + 2 * (frame["smoker"] == "yes") + (frame["stage"] == "high")


def mixed_costs(rows=120, gaps=0.1, seed=0):
    """The same table, with a number to predict."""
    noise = np.random.default_rng([seed, 1]).normal(0, 0.3, rows)
    costs = 500 + 100 * (_risk(mixed_frame(rows, 0, seed)[0]).to_numpy() + noise)
    return mixed_frame(rows, gaps, seed)[0], costs.round(2)


def rare_outcome(rows=240, seed=0):
    """About one row in six is ill. Only `marker` says which."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["marker", "noise"])
    frame["site"] = rng.choice(["north", "south"], rows)
    return frame, np.where(frame["marker"] + rng.normal(size=rows) > 1.35, "ill", "well")


def repeated_measures(subjects, seed=0):
    """Six noisy rows of each subject, and a class for each subject that nothing predicts."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), 6)
    cells = rng.normal(size=(subjects, 10))[subject] + rng.normal(0, 0.2, (len(subject), 10))
    frame = pd.DataFrame(cells.round(3)).add_prefix("x")
    return frame, rng.permutation(subjects)[subject] % 2, subject


def random_days(rng, rows, days=730):
    return pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, days, rows), unit="D")


def random_words(rng, rows, words=6):
    vocabulary = ["".join(rng.choice(list("bdkmprstaeiou"), 5)) for _ in range(60)]
    return [" ".join(rng.choice(vocabulary, words)) for _ in range(rows)]


def reviews(rows=150, gaps=0.05, seed=0):
    """A date, a text and a number, and a price that rises at weekends and with one word."""
    rng = np.random.default_rng(seed)
    days, is_praised = random_days(rng, rows), rng.random(rows) < 0.5
    verdicts = np.where(is_praised, " excellent", " dreadful")
    frame = pd.DataFrame(
        {
            "day": days,
            "review": np.char.add(random_words(rng, rows), verdicts),
            "nights": rng.integers(1, 30, rows),
        }
    )
    price = 100 + 40 * is_praised + 20 * (days.day_of_week >= 5) + rng.normal(0, 3, rows)
    return frame.mask(rng.random(frame.shape) < gaps), price.round(2)


IN_SCIKIT_LEARN = [m.name for m in metrics_of("classification") if not m.needs_two_classes]


def by_scikit_learn(name, ill, said_ill, probability, **weights):
    """A metric of two classes, in our units."""
    of_labels = {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "macro_f1": partial(metrics.f1_score, average="macro"),
        "mcc": metrics.matthews_corrcoef,
        "sensitivity": metrics.recall_score,
        "specificity": partial(metrics.recall_score, pos_label=False),
        "precision": partial(metrics.precision_score, zero_division=0),
        "npv": partial(metrics.precision_score, pos_label=False, zero_division=0),
        "f1": metrics.f1_score,
    }
    of_scores = {
        "roc_auc": metrics.roc_auc_score,
        "average_precision": metrics.average_precision_score,
    }
    losses = {"log_loss": metrics.log_loss, "brier": metrics.brier_score_loss}
    if name in losses:
        return losses[name](ill, probability, **weights)
    said = said_ill if name in of_labels else probability
    return 100 * (of_labels | of_scores)[name](ill, said, **weights)


def typed(frame, features=None):
    return Schema.learn(frame, features).encode(frame)


def write_spec(folder, models, frame=None, y=None, dataset=None, **keys):
    """Write `data.csv` and `spec.yaml`. By default: the mixed table, and 3 folds once."""
    source = {"path": "data.csv", "target": "y"}
    if frame is None:
        frame, y = mixed_frame()
        source["features"] = FEATURES
    frame.assign(y=y).to_csv(folder / "data.csv", index=False, na_rep="?")
    spec = {"dataset": source | (dataset or {}), "cv": {"folds": 3, "repeats": 1}, "models": models}
    spec["importance"] = False  # Few tests need it, and it would slow them all.
    (folder / "spec.yaml").write_text(json.dumps(spec | keys, indent=1))
    return folder / "spec.yaml"


def write_regression(folder, models, frame=None, y=None, dataset=None, **keys):
    """As `write_spec`, by default with the mixed table's costs."""
    source = {"target": {"column": "y", "task": "regression"}}
    if frame is None:
        (frame, y), source["features"] = mixed_costs(), FEATURES
    return write_spec(folder, models, frame, y, source | (dataset or {}), **keys)


def experiment_of(spec, **changes):
    return load_experiment(Request(str(spec), **changes))


class ThisProcess:
    """A pool with no workers: the plain version that the real ones are compared with."""

    workers = 1

    def map(self, function, batches, *common, **limits):
        return ((batch, list(function(*common, batch))) for batch in batches)


def results_of(spec, **changes):
    """Run in this process, with no cache and no report."""
    executor = Executor(RunOptions(), ThisProcess(), Progress("", 0, "fits", quiet=True))
    return compute(experiment_of(spec, **changes), executor, Path(spec).parent / "out")


def empty_figures():
    """In this context a figure's files are written empty, as plotting is most of a small run."""

    def plot_nothing(plots, workers):
        return {name: b"" for plot in plots for name in plot.file_names}

    return mock.patch.object(canvas, "plot_figures", plot_nothing)


def cli(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert status is None or result.exit_code == status, result.output
    return result


def refusal(*words):
    """The one message of a command that must exit with status 2."""
    result = cli(*words, status=2)
    assert not result.stdout
    assert result.stderr.count("Error:") == 1
    return result.stderr


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
