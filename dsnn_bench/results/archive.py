"""`predictions.npz`: a run's predictions as NumPy arrays, and back.

Fits whose test rows are disjoint share one line of an array, with a column for each row of the
dataset: the folds of a repeat do, and so do the inner folds of a fold.
"""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Array, Ints
from dsnn_bench.results.records import LabelRecord
from dsnn_bench.scoring.out_of_fold import (
    TRAINING_ROWS,
    Interpretation,
    LabelKey,
    LabelPredictions,
    PointPredictions,
    RunPredictions,
    ScoredRows,
    Split,
)
from dsnn_bench.scoring.selection import folds_by_repeat
from dsnn_bench.tasks.outcomes import Outcomes
from dsnn_bench.tasks.predictions import Predictions
from dsnn_bench.tasks.task import Task

INTERPRETATIONS = "interpretations"
_UNTESTED = -1
_STORED_AS = {"y": "truth", "groups": "group"}
"""The arrays of these roles have other names. Any other role is stored under its own."""

Arrays = Mapping[str, Array]


def to_archive(run: RunPredictions) -> bytes:
    """Return the content of `predictions.npz`. Grid points with a failed fit are left out."""
    count = len(run.rows.outcomes.y)
    tests = [[run.splits[fold].test for fold in folds] for folds in folds_by_repeat(run.repeats)]
    train = np.zeros((len(run.splits), count), dtype=bool)
    for mask, split in zip(train, run.splits, strict=True):
        mask[split.train] = True
    arrays = {"classes": np.array(run.task.classes, dtype=str), "train": train}
    arrays |= _row_arrays("", run.rows)
    arrays["fold"] = _fold_lines(tests, count)
    if any(run.inner_tests):
        arrays["inner_fold"] = _fold_lines(run.inner_tests, count)
    if run.test_rows:
        arrays |= _row_arrays("test_", run.test_rows)
        arrays["test_fold"] = np.zeros((1, len(run.test_rows.outcomes.y)), dtype=np.int32)

    index: list[tuple[str, str, str]] = []
    for label in run.labels:
        for point in (*label.points, *run.learning_curves.get(label.key, ())):
            if point.failed:
                continue
            number = len(index)
            index.append((label.imputation, label.name, point.parameters))
            inner = [fit for folds in point.inner for fit in folds]
            by_prefix = {"": point.outer, "inner_": inner, "test_": [point.decided_test]}
            for prefix, fits in by_prefix.items():
                if fits and fits[0]:
                    for name, array in _lay_out(fits, arrays[f"{prefix}fold"]).items():
                        arrays[f"{prefix}{name}_{number}"] = array
            notes = {
                "artifacts": point.artifacts,
                "probabilities": point.gives_probabilities,
                "equation": point.equation,
            }
            arrays[f"notes_{number}"] = json_array(notes)
    interpretations = [[*key, vars(found)] for key, found in run.interpretations.items()]
    arrays[INTERPRETATIONS] = json_array(interpretations)
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, index=np.array(index, dtype=str), **arrays)
    return content.getvalue()


def from_archive(
    arrays: Arrays, task: Task, records: Sequence[LabelRecord], folds: pd.DataFrame
) -> RunPredictions:
    """Rebuild a run's predictions from the arrays of `predictions.npz`.

    The archive lacks the grid points that failed, so the labels and their points are listed from
    `records` and `folds`, as `details.json` and `folds.csv` store them.
    """
    tests = [
        (test, repeat, fold)
        for repeat, of_repeat in enumerate(_test_rows(arrays["fold"]))
        for fold, test in enumerate(of_repeat)
    ]
    splits = [
        Split(np.flatnonzero(is_training), test, repeat, fold)
        for is_training, (test, repeat, fold) in zip(arrays["train"], tests, strict=True)
    ]
    numbers = {tuple(key): number for number, key in enumerate(arrays["index"].tolist())}

    def point(imputation: str, model: str, parameters: str) -> PointPredictions:
        if (number := numbers.get((imputation, model, parameters))) is None:
            return PointPredictions(parameters, [None] * len(splits))
        return _read_point(arrays, task, number, parameters)

    labels = []
    for record in records:
        imputation, model = record.imputation, record.model
        label_rows = folds[(folds["imputation"] == imputation) & (folds["model"] == model)]
        points = [point(imputation, model, text) for text in label_rows["parameters"].unique()]
        leaky = "leaky" in label_rows and bool(label_rows["leaky"].any())
        labels.append(LabelPredictions(imputation, model, record.kind, record.axes, leaky, points))
    learning_curves: dict[LabelKey, list[PointPredictions]] = {}
    for imputation, model, parameters in numbers:
        if TRAINING_ROWS in json.loads(parameters):
            on_part = point(imputation, model, parameters)
            learning_curves.setdefault((imputation, model), []).append(on_part)
    interpretations = {
        (imputation, model): Interpretation(**found)
        for imputation, model, found in json.loads(arrays[INTERPRETATIONS].tobytes())
    }
    return RunPredictions(
        task,
        _read_rows(arrays, ""),
        _read_rows(arrays, "test_") if "test_truth" in arrays else None,
        splits,
        _test_rows(arrays["inner_fold"]) if "inner_fold" in arrays else [[] for _ in splits],
        labels,
        interpretations=interpretations,
        learning_curves=learning_curves,
    )


def json_array(value: Any) -> Array:
    """Encode a value as an array of JSON bytes, which NumPy can store without pickle."""
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def _row_arrays(prefix: str, rows: ScoredRows) -> dict[str, Array]:
    arrays = {_STORED_AS.get(role, role): values for role, values in rows.outcomes.roles.items()}
    arrays |= {"line": rows.lines, "row": rows.positions}
    if rows.subgroups:
        arrays["subgroup"] = np.array([levels.codes for levels in rows.subgroups.values()])
        names = {column: levels.categories.tolist() for column, levels in rows.subgroups.items()}
        arrays["subgroup_levels"] = json_array(names)
    return {prefix + name: array for name, array in arrays.items()}


def _read_rows(arrays: Arrays, prefix: str) -> ScoredRows:
    subgroups = {}
    if f"{prefix}subgroup" in arrays:
        names = json.loads(arrays[f"{prefix}subgroup_levels"].tobytes())
        for (column, levels), codes in zip(names.items(), arrays[f"{prefix}subgroup"], strict=True):
            subgroups[column] = pd.Categorical.from_codes(codes, levels)
    outcomes = _read_outcomes(arrays, prefix)
    return ScoredRows(outcomes, arrays[f"{prefix}line"], arrays[f"{prefix}row"], subgroups)


def _read_outcomes(arrays: Arrays, prefix: str) -> Outcomes:
    names = {role.name: prefix + _STORED_AS.get(role.name, role.name) for role in fields(Outcomes)}
    return Outcomes(**{role: arrays[name] for role, name in names.items() if name in arrays})


def _fold_lines(tests: Sequence[Sequence[Ints]], count: int) -> Ints:
    """Return an array with a line for each set of folds, holding the fold that tests each row."""
    lines = np.full((len(tests), count), _UNTESTED, dtype=np.int32)
    for line, folds in zip(lines, tests, strict=True):
        for fold, rows in enumerate(folds):
            line[rows] = fold
    return lines


def _test_rows(fold_lines: Ints) -> list[list[Ints]]:
    """Return the test rows of each fold in each line. This undoes `_fold_lines`."""
    return [[np.flatnonzero(line == fold) for fold in range(line.max() + 1)] for line in fold_lines]


def _lay_out(fits: Sequence[Any], fold_lines: Ints) -> dict[str, Array]:
    """Put the fits' predictions and scores in arrays, at the places of their test rows."""
    places = [(line, rows) for line, folds in enumerate(_test_rows(fold_lines)) for rows in folds]
    arrays = {"predicted": np.full(fold_lines.shape, _UNTESTED, dtype=fits[0].truth.dtype)}
    if fits[0].scores is not None:
        arrays["scores"] = np.full((*fold_lines.shape, fits[0].scores.shape[1]), np.nan)
    for place, fit in zip(places, fits, strict=True):
        for name, array in arrays.items():
            array[place] = getattr(fit, name)
    return arrays


def _read_point(arrays: Arrays, task: Task, number: int, parameters: str) -> PointPredictions:
    notes = json.loads(arrays[f"notes_{number}"].tobytes())
    are_probabilities = notes["probabilities"]

    def fits(prefix: str) -> list[list[Predictions | None]]:
        if (predicted := arrays.get(f"{prefix}predicted_{number}")) is None:
            return []
        scores = arrays.get(f"{prefix}scores_{number}")
        outcomes = _read_outcomes(arrays, prefix.removeprefix("inner_"))
        return [
            [
                Predictions(
                    outcomes.take(rows),
                    predicted[line, rows],
                    None if scores is None else scores[line, rows],
                    are_probabilities,
                    task.positive,
                )
                for rows in folds
            ]
            for line, folds in enumerate(_test_rows(arrays[f"{prefix}fold"]))
        ]

    outer = [fit for repeat in fits("") for fit in repeat]
    on_test_file = fits("test_")  # It is stored as one repeat of one fold.
    test = on_test_file[0][0] if on_test_file else None
    return PointPredictions(
        parameters, outer, fits("inner_"), test, notes["artifacts"], equation=notes.get("equation")
    )
