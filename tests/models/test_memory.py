"""The estimate of a fit's memory, beside what the fit really allocates."""

import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from support import typed

from dsnn_bench.learning.encoding import encoded_width
from dsnn_bench.models.external import ExternalClassifier
from dsnn_bench.models.forest import ForestClassifier
from dsnn_bench.models.knn import KNNClassifier
from dsnn_bench.models.kohonen import SOMClassifier
from dsnn_bench.models.mlp import MLPClassifier
from dsnn_bench.models.rbf import RBFClassifier
from dsnn_bench.models.snn import DSNNClassifier, SNNClassifier
from dsnn_bench.models.svm import SVMClassifier
from dsnn_bench.models.wsnn import WeightedSNNClassifier
from dsnn_bench.spec.memory import largest_matrix

ROWS, MB = 2000, 2**20
TREE = "sklearn.tree.DecisionTreeClassifier"


def with_postcodes(levels):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(size=ROWS), "postcode": np.arange(ROWS) % levels})
    return frame.astype({"postcode": "category"}), rng.integers(2, size=ROWS)


def estimated_and_allocated(model, frame, y):
    with warnings.catch_warnings(action="ignore"):  # It may ask for more prototypes than rows.
        model.fit(frame[:40], y[:40])  # This loads and compiles what the fit needs.
    tracemalloc.start()
    try:
        model.fit(frame, y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return largest_matrix(model, len(frame), partial(encoded_width, typed(frame).features)), peak


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.parametrize(
    ("model", "levels", "setting"),
    [
        (KNNClassifier(), 1000, "encode"),
        (ForestClassifier(trees=2), 1000, "encode"),
        (MLPClassifier(hidden=8, epochs=1), 1000, "encode"),
        (ExternalClassifier(estimator=TREE), 1000, "encode"),
        (MLPClassifier(hidden=(1500, 1500), epochs=1), 3, "hidden"),
        (SNNClassifier(prototypes=800), 3, "prototypes"),
        (DSNNClassifier(prototypes=800, epochs=1), 3, "prototypes"),
        (RBFClassifier(prototypes=800), 3, "prototypes"),
        (SVMClassifier(kernel="gower"), 3, "kernel"),
        (WeightedSNNClassifier(), 3, "prototypes"),
    ],
    ids=str,
)
def test_the_estimate_is_near_the_real_peak_and_names_its_cause(model, levels, setting):
    estimate, peak = estimated_and_allocated(model, *with_postcodes(levels))
    assert estimate.setting == setting
    assert 0.75 * peak < estimate.bytes < 4 * peak


@pytest.mark.parametrize(
    "model",
    [
        KNNClassifier(encode="codes"),
        KNNClassifier(metric="gower"),
        ExternalClassifier(estimator=TREE, encode="codes"),
        SNNClassifier(prototypes=10, prototype_method="random"),
        SOMClassifier(size=4),
    ],
    ids=str,
)
def test_many_levels_cost_little_where_they_are_not_one_hot(model):
    estimate, peak = estimated_and_allocated(model, *with_postcodes(1000))
    assert max(estimate.bytes, peak) < 10 * MB
