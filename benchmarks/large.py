"""Time and memory on adult, and on ten times its rows. Each fit has a process to itself."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import ROOT, Figures, peak_megabytes
from dsnn_bench.models.catalogue import MODELS

CASES = {
    "snn_closest": ("snn", {"prototypes": 500, "imputation": "closest"}, 1),
    "dsnn_closest": ("dsnn", {"prototypes": 500, "imputation": "closest"}, 1),
    "snn_mean": ("snn", {"prototypes": 500, "imputation": "mean"}, 1),
    "snn_mean_tenfold": ("snn", {"prototypes": 500, "imputation": "mean"}, 10),
    "wsnn": ("wsnn", {}, 1),
    "rf": ("rf", {"trees": 500, "encode": "ranks"}, 1),
}


def adult() -> Figures:
    figures = {}
    for case in CASES:
        with tempfile.NamedTemporaryFile() as file:
            megabytes = peak_megabytes(sys.executable, "-m", "benchmarks.large", case, file.name)
            found = json.loads(Path(file.name).read_text()) | {"megabytes": megabytes}
        figures |= {f"{case}_{name}": value for name, value in found.items()}
    return figures


def fit_one_fold(case: str) -> Figures:
    """Train on seven eighths of the rows, and predict the rest."""
    kind, settings, copies = CASES[case]
    frame = pd.read_csv(ROOT / "datasets/adult.csv.gz", na_values="?")
    if copies > 1:  # nudged, so that the copies are distinct rows and nothing gets cheaper
        frame = pd.concat(frame.assign(fnlwgt=frame["fnlwgt"] + copy) for copy in range(copies))
    labels, is_test = frame.pop("income").to_numpy(str), np.arange(len(frame)) % 8 == 0
    with threadpool_limits(1):
        started = time.perf_counter()
        model = MODELS[kind](random_state=0, **settings).fit(frame[~is_test], labels[~is_test])
        accuracy = 100 * model.score(frame[is_test], labels[is_test])
    return {"seconds": time.perf_counter() - started, "accuracy": accuracy}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(fit_one_fold(sys.argv[1])))
