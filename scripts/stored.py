"""Look up the committed results."""

import functools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from dsnn_bench.core.arrays import Floats
from dsnn_bench.report.tables import Line, TextTable, markdown_grid
from dsnn_bench.report.wording import p_value
from dsnn_bench.scoring.significance import margin_of_error
from dsnn_bench.scoring.stored.results import Results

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


def folds(name: str, imputation: str, model: str) -> Floats:
    """The accuracies of the best grid point. Runs of one dataset and seed have the same folds."""
    return np.array(run(name).detail(imputation, model)["fold_accuracies"])


def grid_folds(name: str, imputation: str, model: str, column: str = "accuracy") -> pd.DataFrame:
    """A row for each fit, with its settings as columns."""
    fits = run(name).folds.query("imputation == @imputation and model == @model")
    settings = pd.DataFrame(map(json.loads, fits["parameters"]), index=fits.index)
    return settings.join(fits[column])


def interval(differences: Floats, test_share: float = 0.0) -> str:
    mean, margin = differences.mean(), margin_of_error(differences, test_share)
    return f"{mean:+.1f} ({mean - margin:+.1f} to {mean + margin:+.1f})"


def differences(accuracies: pd.DataFrame, pairs: list[tuple[str, str]]) -> str:
    lines = []
    for first, second in pairs:
        gains = (accuracies[first] - accuracies[second]).round(6)
        record = f"{(gains > 0).sum()}–{(gains < 0).sum()}"
        figures = [interval(gains.to_numpy()), f"{gains.median():+.1f}", record]
        lines.append([first, second, *figures, p_value(stats.wilcoxon(gains).pvalue)])
    headers = ["Model", "Against", "Mean gain (95%)", "Median", "Won–lost", "Wilcoxon's p"]
    return grid(headers, lines, 2)


def grid(
    headers: Sequence[str], rows: Iterable[Sequence[Any] | Line], text_columns: int = 1
) -> str:
    lines = [line if isinstance(line, Line) else Line(list(map(_shown, line))) for line in rows]
    return markdown_grid(TextTable("", list(headers), text_columns, lines))


def _shown(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return "" if np.isnan(cell) else f"{cell:.1f}"
