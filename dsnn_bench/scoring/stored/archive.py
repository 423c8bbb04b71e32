"""`predictions.npz`: a run's predictions as NumPy arrays, and back.

Fits whose test rows are disjoint share one line of an array, with a column for each row of the
dataset: the folds of a repeat do, and so do the inner folds of a fold.
"""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.scoring.out_of_fold import PointPredictions, Rows, RunPredictions, SearchPredictions
from dsnn_bench.scoring.splits import Split
from dsnn_bench.tasks.predictions import Predictions
from dsnn_bench.tasks.task import Task

_UNTESTED = -1

Arrays = Mapping[str, Array]


def to_archive(run: RunPredictions) -> bytes:
    """Grid points with a failed fit are left out."""
    count = len(run.rows.y)
    tests: dict[int, list[Ints]] = {}
    train = np.zeros((len(run.splits), count), dtype=bool)
    for mask, split in zip(train, run.splits, strict=True):
        mask[split.train] = True
        tests.setdefault(split.repeat, []).append(split.test)
    arrays = {"classes": np.array(run.task.classes, dtype=str), "train": train}
    arrays |= _row_arrays("", run.rows)
    arrays["fold"] = _fold_lines(list(tests.values()), count)
    if any(run.inner_tests):
        arrays["inner_fold"] = _fold_lines(run.inner_tests, count)
    if run.test_rows:
        arrays |= _row_arrays("test_", run.test_rows)
        arrays["test_fold"] = np.zeros((1, len(run.test_rows.y)), dtype=np.int32)

    index: list[tuple[str, str, str]] = []
    for search in run.searches:
        for point in (point for point in search.points if not point.failed):
            number = len(index)
            index.append((search.imputation, search.model, point.parameters))
            inner = [found for folds in point.inner for found in folds]
            for prefix, fits in {"": point.outer, "inner_": inner, "test_": [point.test]}.items():
                if fits and fits[0]:
                    laid_out = _lay_out(fits, arrays[f"{prefix}fold"])
                    arrays |= {f"{prefix}{name}_{number}": a for name, a in laid_out.items()}
            notes = {
                "artifacts": point.artifacts,
                "importance": point.importance,
                "probabilities": point.gives_probabilities,
                "equation": point.equation,
            }
            arrays[f"notes_{number}"] = _json_array(notes)
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, index=np.array(index, dtype=str), **arrays)
    return content.getvalue()


def from_archive(
    arrays: Arrays, task: Task, models: Sequence[dict[str, Any]], folds: pd.DataFrame
) -> RunPredictions:
    """`models` and `folds`, as the run stored them, name every label and grid point."""
    tests = _test_rows(arrays["fold"])
    coordinates = [(repeat, fold) for repeat, own in enumerate(tests) for fold in range(len(own))]
    splits = [
        Split(np.flatnonzero(mask), tests[repeat][fold], repeat, fold)
        for mask, (repeat, fold) in zip(arrays["train"], coordinates, strict=True)
    ]
    numbers = {tuple(key): number for number, key in enumerate(arrays["index"].tolist())}

    def point(imputation: str, model: str, parameters: str) -> PointPredictions:
        if (number := numbers.get((imputation, model, parameters))) is None:
            return PointPredictions(parameters, [None] * len(splits))
        return _read_point(arrays, task, number, parameters)

    searches = []
    for entry in models:
        imputation, model = entry["imputation"], entry["model"]
        own = folds[(folds["imputation"] == imputation) & (folds["model"] == model)]
        points = [point(imputation, model, text) for text in own["parameters"].unique()]
        leaky = "leaky" in own and bool(own["leaky"].any())
        searches.append(
            SearchPredictions(imputation, model, entry["kind"], entry["axes"], leaky, points)
        )
    return RunPredictions(
        task,
        _read_rows(arrays, ""),
        _read_rows(arrays, "test_") if "test_truth" in arrays else None,
        splits,
        _test_rows(arrays["inner_fold"]) if "inner_fold" in arrays else [[] for _ in splits],
        searches,
    )


def _json_array(value: Any) -> Array:
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def _row_arrays(prefix: str, rows: Rows) -> dict[str, Array]:
    arrays = {"truth": rows.y, "group": rows.groups, "line": rows.lines, "row": rows.positions}
    if rows.subgroups:
        arrays["subgroup"] = np.array([levels.codes for levels in rows.subgroups.values()])
        names = {column: own.categories.tolist() for column, own in rows.subgroups.items()}
        arrays["subgroup_levels"] = _json_array(names)
    return {prefix + name: array for name, array in arrays.items() if array is not None}


def _read_rows(arrays: Arrays, prefix: str) -> Rows:
    truth, lines, positions = (arrays[prefix + name] for name in ("truth", "line", "row"))
    subgroups = {}
    if f"{prefix}subgroup" in arrays:
        names = json.loads(arrays[f"{prefix}subgroup_levels"].tobytes())
        for (column, levels), codes in zip(names.items(), arrays[f"{prefix}subgroup"], strict=True):
            subgroups[column] = pd.Categorical.from_codes(codes, levels)
    return Rows(truth, arrays.get(f"{prefix}group"), lines, positions, subgroups)


def _fold_lines(tests: Sequence[Sequence[Ints]], count: int) -> Ints:
    lines = np.full((len(tests), count), _UNTESTED, dtype=np.int32)
    for line, folds in zip(lines, tests, strict=True):
        for fold, rows in enumerate(folds):
            line[rows] = fold
    return lines


def _test_rows(fold_lines: Ints) -> list[list[Ints]]:
    return [[np.flatnonzero(line == fold) for fold in range(line.max() + 1)] for line in fold_lines]


def _lay_out(fits: Sequence[Any], fold_lines: Ints) -> dict[str, Array]:
    places = [(line, rows) for line, own in enumerate(_test_rows(fold_lines)) for rows in own]
    arrays = {"predicted": np.full(fold_lines.shape, _UNTESTED, dtype=fits[0].truth.dtype)}
    if fits[0].scores is not None:
        arrays["scores"] = np.full((*fold_lines.shape, fits[0].scores.shape[1]), np.nan)
    for place, found in zip(places, fits, strict=True):
        for name, array in arrays.items():
            array[place] = getattr(found, name)
    return arrays


def _read_point(arrays: Arrays, task: Task, number: int, parameters: str) -> PointPredictions:
    notes = json.loads(arrays[f"notes_{number}"].tobytes())

    def fits(prefix: str, truth: str = "truth") -> list[list[Predictions | None]]:
        if (predicted := arrays.get(f"{prefix}predicted_{number}")) is None:
            return []
        scores = arrays.get(f"{prefix}scores_{number}")
        return [
            [
                task.predictions(
                    arrays[truth][rows],
                    predicted[line, rows],
                    None if scores is None else scores[line, rows],
                    notes["probabilities"],
                )
                for rows in own
            ]
            for line, own in enumerate(_test_rows(arrays[f"{prefix}fold"]))
        ]

    outer = [found for repeat in fits("") for found in repeat]
    ((test,),) = fits("test_", "test_truth") or [[None]]
    return PointPredictions(
        parameters,
        outer,
        fits("inner_"),
        test,
        notes["artifacts"],
        notes["importance"],
        equation=notes.get("equation"),
    )
