"""Score and report 50,000 rows from stored predictions, beside release 0.1.0."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.timing import ROOT, ROUNDS, Figures, run

RELEASE = "7318dc7"
ROWS = 50_000
_USUAL = ["log_loss", "accuracy", "balanced_accuracy", "roc_auc"]
_OF_DECISIONS = ["roc_auc", "sensitivity", "specificity", "calibration_slope", "observed_expected"]
_ONE_MODEL = {"Linear": {}}
_FIVE_MODELS = {f"Linear {n}": {"model": "linear", "C": [10.0**-n, 10.0**n]} for n in range(1, 6)}
SPECS = {
    "one": {"metrics": _USUAL, "models": _ONE_MODEL},
    "decisions": {"metrics": _OF_DECISIONS, "threshold": 0.3, "models": _ONE_MODEL},
    "five": {"metrics": _USUAL, "models": _FIVE_MODELS},
}


def scoring() -> Figures:
    """The CPU seconds of `report --metric` as a whole command, with its imports and figures."""
    figures = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run("git", "archive", "--output", folder / "release.tar", RELEASE)
        (folder / "release").mkdir()
        run("tar", "--extract", "--file", folder / "release.tar", "--directory", folder / "release")
        run(sys.executable, "-m", "compileall", "-q", folder / "release/dsnn_bench")
        _table().to_csv(folder / "rows.csv", index=False)
        sides = {"ours": ROOT, "release": folder / "release"}
        for name, spec in SPECS.items():
            dataset = {"dataset": {"path": "rows.csv", "target": "y"}}
            (folder / f"{name}.yaml").write_text(json.dumps(dataset | spec))
            for side, code in sides.items():
                _cpu_seconds(code, folder, "run", f"{name}.yaml", "--out", f"by_{side}")
            for side, code in [*sides.items()] * ROUNDS:
                words = "report", f"by_{side}/{name}", "--metric", spec["metrics"][0]
                seconds, key = _cpu_seconds(code, folder, *words), f"{name}_{side}"
                figures[key] = min(seconds, figures.get(key, seconds))
    return figures


def _table() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(ROWS, 10)).round(3)).add_prefix("x")
    is_positive = rng.random(ROWS) < special.expit(features["x0"] + features["x1"] / 2 - 1)
    return features.assign(y=np.where(is_positive, "yes", "no"))


def _cpu_seconds(code: Path, folder: Path, *words: str) -> float:
    """Run a command in `folder`, with the package that is under `code`."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "dsnn_bench", *words],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(code)},
        capture_output=True,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
