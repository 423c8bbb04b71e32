"""How well a run keeps to its budget, as a whole command with its report."""

import json
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.timing import BENCH, Figures, run


class Case(NamedTuple):
    rows: int
    seconds: int
    is_regression: bool = False
    has_test_file: bool = False


CASES = [
    Case(200, 30),
    Case(3_000, 30),
    Case(3_000, 60, is_regression=True, has_test_file=True),
    Case(20_000, 60, has_test_file=True),
    Case(200_000, 120),
]
_FEW_ROWS = 2_500
_MODELS = {
    "Linear": {"search": 8},
    "Boosting": {"search": 1000},
    "LightGBM": {"search": 1000},
    "Ensemble": {"members": ["Linear", "Boosting", "LightGBM"], "weights": "greedy"},
}


def budget() -> Figures:
    figures = {}
    for index, case in enumerate(CASES):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            spec = _written_spec(case, folder)
            started = time.perf_counter()
            run(*BENCH, "run", spec, "--out", folder, "--quiet")
            figures[f"{index}_seconds"] = time.perf_counter() - started
            figures[f"{index}_draws"] = pd.read_csv(folder / "spec/summary.csv")["draws"].sum()
    return figures


def _written_spec(case: Case, folder: Path) -> Path:
    rng = np.random.default_rng(0)
    for name in ("rows.csv", "test.csv"):
        table = pd.DataFrame(rng.normal(size=(case.rows, 10)).round(3)).add_prefix("x")
        y = table.eval("x0 + x1 * x2 + abs(x3)") + rng.normal(size=case.rows)
        table.assign(y=y if case.is_regression else y > 1).to_csv(folder / name, index=False)
    target = {"column": "y"} | ({"task": "regression"} if case.is_regression else {})
    test = {"test": "test.csv"} if case.has_test_file else {}
    spec = {
        "dataset": {"path": "rows.csv", "target": target} | test,
        "cv": {"folds": 8, "repeats": 2} if case.rows < _FEW_ROWS else {"folds": 5, "repeats": 1},
        "metrics": ["rmse", "mae"] if case.is_regression else ["log_loss", "accuracy", "roc_auc"],
        "budget": case.seconds,
        "models": _MODELS,
    }
    (folder / "spec.yaml").write_text(json.dumps(spec))
    return folder / "spec.yaml"
