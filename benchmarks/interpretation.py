"""What the default importances and effects add to the run of `init`'s spec."""

import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.timing import BENCH, ROOT, Figures, run

_WIDE = ROOT / "build/wide.csv"
TABLES = {
    "pima": (ROOT / "datasets/pima.csv", "diabetes"),
    "car": (ROOT / "datasets/car.csv", "acceptability"),
    "wide": (_WIDE, "y"),
    "diamonds": (ROOT / "build/tables/diamonds.csv", "price"),
}


def interpretation() -> Figures:
    columns, y = make_classification(1_000, 300, n_informative=10, random_state=0)
    pd.DataFrame(columns.round(3)).add_prefix("x").assign(y=y).to_csv(_WIDE, index=False)
    figures = {}
    for name, (path, target) in TABLES.items():
        with tempfile.TemporaryDirectory() as temporary:
            spec = Path(temporary, "spec.yaml")
            run(*BENCH, "init", path, "--target", target, "-o", spec)
            written = spec.read_text()
            for side, extra in (("with", ""), ("without", "importance: false\n")):
                spec.write_text(written + extra)
                started = time.perf_counter()
                run(*BENCH, "run", spec, "--out", Path(temporary, side), "--quiet")
                figures[f"{name}_{side}"] = time.perf_counter() - started
    return figures
