"""Recompute stored results, and find the accuracies that moved."""

import math
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.runner.execution import RunOptions, open_executor
from dsnn_bench.runner.run import compute
from dsnn_bench.scoring.stored.results import Results, holds_run
from dsnn_bench.scoring.stored.study_results import holds_study
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.loading import experiments_of
from dsnn_bench.spec.study import Study

TOLERANCES = {"snn": 0.1, "knn": 0.1, "rf": 0.1, "dsnn": 0.3, "mlp": 2.0}
"""In points of mean accuracy. docs/results.md gives the measurements behind them."""
OTHER_TOLERANCE = 0.5
_SUMMARY, _TEST_FILE = "(summary row)", "(test file)"


def stored_results(loaded: Experiment | Study, against: Path) -> dict[Experiment, Results]:
    """`against` holds a folder of the spec's name, or is that folder."""
    experiments = experiments_of(loaded)
    if holds_run(against) and len(experiments) == 1:
        return {experiments[0]: Results.load(against)}
    if isinstance(loaded, Study) and not holds_study(against):
        against /= loaded.name
    return {experiment: Results.load(against / experiment.name) for experiment in experiments}


def verify(name: str, stored: dict[Experiment, Results], options: RunOptions) -> list[TextTable]:
    """For each experiment, a table of the cells that moved. It has no rows if none did."""
    tables = []
    with open_executor(options, name, sum(found.fit_count for found in stored)) as executor:
        for experiment, before in stored.items():
            after = compute(experiment, executor, before.folder)
            if experiment.request.models:
                before = _only(before, [grid.label for grid in experiment.grids])
            tables.append(compare(before, after))
    return tables


def compare(before: Results, after: Results) -> TextTable:
    cells = pd.concat(
        {"before": cell_means(before), "after": cell_means(after)}, axis=1, sort=False
    )
    kinds = {entry["model"]: entry["kind"] for entry in after.details["models"]}
    lines = []
    for (imputation, model, parameters), old, new in cells.itertuples():
        tolerance = TOLERANCES.get(kinds.get(model, ""), OTHER_TOLERANCE)
        if not abs(new - old) <= tolerance + 1e-6:
            figures = [_shown(old, ".2f"), _shown(new, ".2f"), _shown(new - old, "+.2f")]
            lines.append(Line([imputation, model, parameters, *figures, f"{tolerance:.2f}"]))
    notes = [f"Largest change: {(cells['after'] - cells['before']).abs().max():.2f} points."]
    if before.run["data"]["content"] != after.run["data"]["content"]:
        notes.append("The data, or its types, are not those of the stored run.")
    if before.run["spec"]["cv"] != after.run["spec"]["cv"]:
        notes.append("The `cv` settings are not those of the stored run.")
    notes += dict.fromkeys(f"{f['model']} failed: {f['cause']}" for f in after.run["failures"])
    title = f"{after.name}: {len(lines)} of {len(cells)} accuracies moved from {before.folder}"
    headers = ["Imputation", "Model", "Parameters", "Stored", "Now", "Change", "Tolerance"]
    return TextTable(title, headers, 3, lines, notes)


def cell_means(results: Results) -> pd.Series:
    """Every grid point's mean accuracy, every summary row's, and those on the test file."""
    keys = ["imputation", "model", "parameters"]
    rows = pd.concat([results.folds, results.summary.assign(parameters=_SUMMARY)])
    if "test_accuracy" in results.summary:
        tested = results.summary.dropna(subset="test_accuracy")
        rows = pd.concat(
            [rows, tested.assign(parameters=_TEST_FILE, accuracy=tested["test_accuracy"])]
        )
    return rows.groupby(keys, sort=False)["accuracy"].agg(lambda folds: folds.mean(skipna=False))


def _only(results: Results, labels: list[str]) -> Results:
    summary, folds = (rows[rows["model"].isin(labels)] for rows in (results.summary, results.folds))
    return replace(results, summary=summary, folds=folds)


def _shown(value: float, style: str) -> str:
    return "none" if math.isnan(value) else format(value, style)
