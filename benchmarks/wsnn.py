"""The weighted SNN beside the forest: time to fit, and accuracy on small subsamples."""

from functools import partial

import joblib
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.commands import THESIS
from benchmarks.timing import Figures, best_seconds
from dsnn_bench import WeightedSNNClassifier
from dsnn_bench.learning.encoding import Encoder
from dsnn_bench.models.forest import ForestClassifier
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.loading import experiments_of, load_spec
from dsnn_bench.table.dataset import Dataset

_ROWS, _DRAWS = 150, 8


def _datasets(names: list[str] | None = None) -> dict[str, Dataset]:
    study = load_spec(Request("benchmark", models=["WSNN"], datasets=names))
    return {experiment.name: experiment.dataset for experiment in experiments_of(study)}


def fit_time() -> Figures:
    """Against scikit-learn's forest itself, on inputs that are already encoded."""
    ratios = {}
    for name, dataset in _datasets(THESIS).items():
        encoder, matrix = Encoder.fit_transform(dataset.table(), "ranks", "none")
        encoded = encoder.completed(matrix)
        sides = {
            "wsnn": partial(WeightedSNNClassifier(dataset.features).fit, dataset.frame, dataset.y),
            "rf": partial(RandomForestClassifier(500).fit, encoded, dataset.y),
        }
        with threadpool_limits(1):
            seconds = best_seconds(sides)
        ratios[name] = seconds["wsnn"] / seconds["rf"]
    return ratios


def _lead_in_one_draw(dataset: Dataset, draw: int) -> float:
    train, test = np.split(np.random.default_rng(draw).permutation(len(dataset.y)), [_ROWS])
    ours, forest = (
        model.set_params(features=dataset.features, random_state=draw)
        .fit(dataset.frame.iloc[train], dataset.y[train])
        .score(dataset.frame.iloc[test], dataset.y[test])
        for model in (WeightedSNNClassifier(), ForestClassifier(trees=500, encode="ranks"))
    )
    return 100 * (ours - forest)


def small() -> Figures:
    """The lead in points when both train on 150 rows and are scored on all the others."""
    leads = {}
    for name, dataset in _datasets().items():
        draws = (joblib.delayed(_lead_in_one_draw)(dataset, draw) for draw in range(_DRAWS))
        leads[name] = float(np.mean(joblib.Parallel(-1)(draws)))
    return leads
