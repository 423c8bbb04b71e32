"""Benchmarks of the two inner loops, on one thread."""

import shutil
import tempfile
import warnings

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.timing import ROOT, ROUNDS, Figures, best_seconds, run
from dsnn_bench import GowerSimilarity
from dsnn_bench.learning.network.feedforward import Network
from dsnn_bench.learning.network.trainer import Epoch, Training

_DAISY = """
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
cat(min(replicate(%d, system.time(cluster::daisy(rows, metric = "gower"))[["elapsed"]])))
"""


def gower() -> Figures:
    import gower as package

    rows = pd.read_csv(ROOT / "datasets/adult.csv.gz", na_values="?", nrows=4000).iloc[:, :-1]
    levels = rows.select_dtypes(exclude="number").columns
    # The package takes neither pandas' strings nor missing cells.
    plain = rows.fillna("?").astype({name: object if name in levels else float for name in rows})
    with threadpool_limits(1):
        # Each side's rounds run in a row, as R's do, so that all three get warm memory alike.
        seconds = best_seconds(
            {"package": lambda: package.gower_matrix(plain, cat_features=rows.columns.isin(levels))}
        )
        seconds |= best_seconds({"ours": lambda: GowerSimilarity().fit_transform(rows)})
    if shutil.which("Rscript"):
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            rows.to_csv(file.name, index=False)
            seconds["daisy"] = float(
                run("Rscript", "-e", _DAISY.strip().replace("\n", "; ") % ROUNDS, file.name)
            )
    return seconds


def epoch() -> Figures:
    rng, sizes, batch, rows = np.random.default_rng(0), (453, 800, 4), 64, 64 * 50
    inputs, y = rng.standard_normal((rows, sizes[0]), np.float32), rng.integers(4, size=rows)
    network = Network.random(sizes, "logistic", rng)
    first, second = (layer[:-1].copy() for layer in network.layers(network.parameters))
    first_gradient = np.empty_like(first)
    theirs = MLPClassifier(sizes[1:2], "logistic", batch_size=batch, max_iter=1, warm_start=True)

    def products() -> None:
        for start in range(0, rows, batch):
            block = inputs[start : start + batch]
            hidden = block @ first
            outputs = hidden @ second
            hidden.T @ outputs
            np.matmul(block.T, outputs @ second.T, out=first_gradient)

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return best_seconds(
            {
                "ours": Epoch(network, inputs, np.eye(4)[y], Training(batch_size=batch), rng),
                "scikit-learn": lambda: theirs.fit(inputs, y),
                "products": products,
            },
            turns=20,
        )
