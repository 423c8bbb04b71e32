"""What the default importances and effects add to the run of `init`'s spec."""

import tempfile
import time
from pathlib import Path

from benchmarks.timing import BENCH, ROOT, Figures, run

TABLES = {"pima": "diabetes", "car": "acceptability"}


def interpretation() -> Figures:
    figures = {}
    for name, target in TABLES.items():
        with tempfile.TemporaryDirectory() as temporary:
            spec = Path(temporary, "spec.yaml")
            run(*BENCH, "init", ROOT / f"datasets/{name}.csv", "--target", target, "-o", spec)
            written = spec.read_text()
            for side, extra in (("with", ""), ("without", "importance: false\n")):
                spec.write_text(written + extra)
                started = time.perf_counter()
                run(*BENCH, "run", spec, "--out", Path(temporary, side), "--quiet")
                figures[f"{name}_{side}"] = time.perf_counter() - started
    return figures
