"""Look up the committed results."""

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report.tables import Line, TextTable, markdown_grid
from dsnn_bench.scoring.results import Results
from dsnn_bench.scoring.significance import corrected_t_test

ROOT = Path(__file__).resolve().parents[1]


@functools.cache
def run(name: str) -> Results:
    return Results.load(ROOT / "results" / name)


def runs_in(folder: str) -> list[Results]:
    paths = sorted((ROOT / "results" / folder).glob("*/run.json"))
    return [run(f"{folder}/{path.parent.name}") for path in paths]


def row(name: str, imputation: str, model: str) -> pd.Series:
    return run(name).summary.set_index(["imputation", "model"]).loc[imputation, model]


def by_dataset(folder: str, column: str = "accuracy") -> pd.DataFrame:
    """Datasets x models."""
    columns = {
        found.name.removeprefix(f"{folder}_"): found.summary.set_index("model")[column]
        for found in runs_in(folder)
    }
    return pd.concat(columns, axis=1, sort=False).T


def lead(first: tuple[str, str, str], second: tuple[str, str, str]) -> str:
    """The difference in corrected accuracy, with the t-test's p. Both runs had the same folds."""
    folds = [run(name).detail(*cell)["fold_accuracies"] for name, *cell in (first, second)]
    _, p = corrected_t_test(np.subtract(*folds), run(first[0]).test_share)
    return f"{row(*first)['corrected'] - row(*second)['corrected']:+.1f} (p {p:.2f})"


def grid(
    headers: Sequence[str], rows: Iterable[Sequence[Any] | Line], text_columns: int = 1
) -> str:
    lines = [line if isinstance(line, Line) else Line(list(map(_shown, line))) for line in rows]
    return markdown_grid(TextTable("", list(headers), text_columns, lines))


def _shown(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return "" if np.isnan(cell) else f"{cell:.1f}"
