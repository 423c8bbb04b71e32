"""Recompute stored results, and find the scores that moved."""

from pathlib import Path

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.kinds.catalogue import EXTERNAL, stored_kind
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.wording import score
from dsnn_bench.results.run_results import Results, holds_run
from dsnn_bench.results.study_results import holds_study
from dsnn_bench.runner.draws import with_budget_of
from dsnn_bench.runner.execution import RunOptions, open_executor
from dsnn_bench.runner.run import compute
from dsnn_bench.spec.experiment import Experiment, Study
from dsnn_bench.spec.loading import experiments_of

_SUMMARY = "(summary row)"
_TEST_FILE = "(test file)"
_ROUNDING_SLACK = 1e-6
"""Added to each tolerance, in its units, so that rounding cannot push a change over it."""


def stored_results(loaded: Experiment | Study, against: Path) -> dict[Experiment, Results]:
    """Load the stored results of each experiment.

    `against` is either the spec's results folder, or a folder that holds one of the spec's name.
    """
    experiments = experiments_of(loaded)
    if holds_run(against) and len(experiments) == 1:
        return {experiments[0]: Results.load(against)}
    if isinstance(loaded, Study) and not holds_study(against):
        against /= loaded.name
    return {experiment: Results.load(against / experiment.name) for experiment in experiments}


def verify(name: str, stored: dict[Experiment, Results], options: RunOptions) -> list[TextTable]:
    """Run each experiment again, and return a table for each of the scores that moved.

    A table has no rows if no score moved by more than its tolerance.
    """
    tables = []
    fit_count = sum(experiment.fit_count for experiment in stored)
    with open_executor(options, name, fit_count) as executor:
        for experiment, before in stored.items():
            after = compute(
                with_budget_of(before.record, experiment.for_scores_only()),
                executor,
                before.folder,
                earlier=before.record,
            )
            labels = experiment.labels if experiment.request.models else None
            tables.append(_compare(before, after, labels))
    return tables


def _compare(before: Results, after: Results, labels: list[str] | None) -> TextTable:
    """Tabulate the scores that moved by more than their model's tolerance, or that a run lacks.

    If `labels` are given, the stored run's other labels are left out.
    """
    if before.task.name != after.task.name:
        raise InputError(
            f"{before.folder}: a run of {before.task.name}, but this spec is for "
            f"{after.task.name}; compare it with a run of the same spec"
        )
    metric = after.task.metric(after.task.default_metric)
    # A tolerance is in points of accuracy, or in percent of the baseline's RMSE.
    baseline = before.assessment.baseline[metric.name]
    tolerance_unit = baseline / 100 if baseline and metric.in_target_units else 1.0
    means = {"before": _cell_means(before), "after": _cell_means(after)}
    cells = pd.concat(means, axis=1, sort=False)
    if labels:
        cells = cells[cells.index.isin(labels, level="model")]
    tolerances = {one.model: stored_kind(one.kind).tolerance for one in after.assessment.models}
    lines = []
    for (imputation, model, parameters), old, new in cells.itertuples():
        tolerance = tolerance_unit * tolerances.get(model, EXTERNAL.tolerance)
        if not abs(new - old) <= tolerance + _ROUNDING_SLACK * tolerance_unit:
            figures = [score(metric, old), score(metric, new), score(metric, new - old, "+")]
            shown = [figure or "none" for figure in figures]
            lines.append(Line([imputation, model, parameters, *shown, score(metric, tolerance)]))
    largest = score(metric, (cells["after"] - cells["before"]).abs().max()) or "none"
    unit = " points" if metric.unit == "%" else ""
    notes = [f"Largest change: {largest}{unit}."]
    if before.record.data.content != after.record.data.content:
        notes.append("The data, or its types, are not those of the stored run.")
    if before.spec.cv != after.spec.cv:
        notes.append("The `cv` settings are not those of the stored run.")
    if before.threshold != after.threshold:
        notes.append("The threshold is not that of the stored run.")
    notes += dict.fromkeys(
        f"{failure.model} failed: {failure.cause}" for failure in after.record.failures
    )
    plural = "accuracies" if after.task.classes else "RMSEs"
    moved = f"{len(lines)} of {len(cells)} {plural}"
    title = f"{after.name}: {moved} moved from {before.folder}"
    headers = ["Imputation", "Model", "Parameters", "Stored", "Now", "Change", "Tolerance"]
    return TextTable(title, headers, 3, lines, notes)


def _cell_means(results: Results) -> pd.Series:
    """Return the mean score of every grid point and summary row, and any on the test file.

    The scores are in the task's default metric, whichever metrics the spec lists.
    """
    keys, name = ["imputation", "model", "parameters"], results.task.default_metric
    rows = pd.concat([results.folds, results.summary.assign(parameters=_SUMMARY)])
    if (on_test := f"test_{name}") in results.summary:
        tested = results.summary.dropna(subset=on_test)
        rows = pd.concat([rows, tested.assign(parameters=_TEST_FILE, **{name: tested[on_test]})])
    return rows.groupby(keys, sort=False)[name].mean(skipna=False)
