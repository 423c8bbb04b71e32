"""Benchmarks of reading a table: `init` and `check` beside pandas, and typed tables beside CSV."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import BENCH, Figures, best_seconds, peak_megabytes, run
from dsnn_bench.ingest.loading import load_dataset
from dsnn_bench.ingest.source import Source


def generated_table(rows: int, decimals: int | None = 2) -> pd.DataFrame:
    """Seven columns of decimals, four of levels, a count and a target."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(50, 15, (rows, 7))).add_prefix("number_")
    levels = pd.DataFrame({n: rng.integers(n, size=rows) for n in (2, 5, 12, 40)})
    return (
        (numbers if decimals is None else numbers.round(decimals))
        .join(("level " + levels.astype(str)).add_prefix("one_of_"))
        .mask(rng.random((rows, 11)) < 0.02)
        .assign(count=rng.poisson(40, rows), target=rng.choice(["no", "yes"], rows))
    )


def _write_table(folder: str, rows: int, decimals: int | None = 2) -> tuple[Path, Path]:
    """A CSV of 13 columns, and the spec that `init` writes for it."""
    table, spec = Path(folder, "table.csv"), Path(folder, "table.yaml")
    generated_table(rows, decimals).to_csv(table, index=False)
    run(*BENCH, "init", table, "--target", "target", "--output", spec)
    return table, spec


def small_table() -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        table, spec = _write_table(folder, 500)
        sides = {
            "pandas": partial(run, sys.executable, "-c", "import pandas"),
            "init": partial(run, *BENCH, "init", table, "--target", "target"),
            "check": partial(run, *BENCH, "check", spec),
        }
        return best_seconds(sides, turns=3)


def large_table() -> Figures:
    found = {}
    for case, rows, decimals in (("tenth", 10**5, 2), ("rounded", 10**6, 2), ("full", 10**6, None)):
        with tempfile.TemporaryDirectory() as folder:
            table, spec = _write_table(folder, rows, decimals)
            sides = {
                "pandas": [sys.executable, "-c", f"import pandas; pandas.read_csv({str(table)!r})"],
                "check": [*BENCH, "check", str(spec)],
            }
            seconds = best_seconds({side: partial(run, *words) for side, words in sides.items()})
            for side, words in sides.items():
                found[f"{case}_{side}_seconds"] = seconds[side]
                found[f"{case}_{side}_megabytes"] = peak_megabytes(*words)
    return found


def typed_table() -> Figures:
    """Load a million rows of unrounded numbers as a DataFrame, from Parquet and from CSV."""
    source = Source.model_validate({"path": "unused", "target": "target"})

    def load(data: Path | pd.DataFrame) -> None:
        load_dataset(source, source.read(Path(), data))

    frame = generated_table(10**6, decimals=None)
    with tempfile.TemporaryDirectory() as folder:
        forms = {"frame": frame, "parquet": Path(folder, "t.parquet"), "csv": Path(folder, "t.csv")}
        frame.to_parquet(forms["parquet"])
        frame.to_csv(forms["csv"], index=False)
        return best_seconds({name: partial(load, data) for name, data in forms.items()})
