"""Time and memory on adult, and on ten times its rows. Each fit has a process to itself."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import ROOT, ROUNDS, Figures, peak_megabytes
from dsnn_bench.core.sharing import standalone_clock
from dsnn_bench.kinds.catalogue import KINDS

CASES = {
    "snn_closest": ("snn", {"prototypes": 500, "imputation": "closest"}, 1),
    "dsnn_closest": ("dsnn", {"prototypes": 500, "imputation": "closest"}, 1),
    "snn_mean": ("snn", {"prototypes": 500, "imputation": "mean"}, 1),
    "snn_mean_tenfold": ("snn", {"prototypes": 500, "imputation": "mean"}, 10),
    "wsnn": ("wsnn", {}, 1),
    "wsnn_tenfold": ("wsnn", {}, 10),
    "rf": ("rf", {"trees": 500, "encode": "ranks"}, 1),
}
_TIMED = ("snn_mean", "snn_mean_tenfold", "wsnn", "wsnn_tenfold", "rf")


def adult() -> Figures:
    """The cases whose times are compared get all the rounds: the best time, the worst memory."""
    runs = pd.DataFrame(map(_in_new_process, [*CASES, *_TIMED * (ROUNDS - 1)]))
    times = dict.fromkeys(["seconds", "fit_seconds", "predict_seconds"], "min")
    found = runs.groupby("case").agg(times | {"accuracy": "first", "megabytes": "max"})
    return {f"{case}_{name}": found.at[case, name] for case in CASES for name in found}


def _in_new_process(case: str) -> dict[str, float | str]:
    with tempfile.NamedTemporaryFile() as file:
        megabytes = peak_megabytes(sys.executable, "-m", "benchmarks.large", case, file.name)
        return json.loads(Path(file.name).read_text()) | {"case": case, "megabytes": megabytes}


def fit_one_fold(case: str) -> Figures:
    """Train on seven eighths of the rows, and predict the rest."""
    kind, settings, copies = CASES[case]
    frame = pd.read_csv(ROOT / "datasets/adult.csv.gz", na_values="?")
    if copies > 1:  # nudged, so that the copies are distinct rows and nothing gets cheaper
        frame = pd.concat(frame.assign(fnlwgt=frame["fnlwgt"] + copy) for copy in range(copies))
    y, is_test = frame.pop("income").to_numpy(str), np.arange(len(frame)) % 8 == 0
    with threadpool_limits(1):
        started = standalone_clock()
        classifier = KINDS[kind].class_for("classification")
        model = classifier(random_state=0, **settings).fit(frame[~is_test], y[~is_test])
        fitted = standalone_clock()
        probabilities = model.predict_proba(frame[is_test])
        ended = standalone_clock()
    return {
        "seconds": ended - started,
        "fit_seconds": fitted - started,
        "predict_seconds": ended - fitted,
        "accuracy": 100 * np.mean(model.classes_[probabilities.argmax(axis=1)] == y[is_test]),
    }


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(fit_one_fold(sys.argv[1])))
