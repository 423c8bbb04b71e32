"""What `check` and `list` show."""

import inspect
import json
from pathlib import Path

import numpy as np

from dsnn_bench.core.errors import listing
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.wording import describe_point, folds_phrase, shown_value
from dsnn_bench.scoring.metrics import METRICS
from dsnn_bench.spec.bundled import bundled_datasets, bundled_specs
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.spec.grid import KINDS, settings_of
from dsnn_bench.spec.study import Study

_MOST_POINTS_SHOWN = 200


def describe_spec(loaded: Experiment | Study) -> list[TextTable]:
    if isinstance(loaded, Experiment):
        return _describe_experiment(loaded)
    tables, lines = [], []
    for experiment in loaded.experiments:
        tables += _describe_experiment(experiment)
        counts = *experiment.dataset.frame.shape, len(experiment.dataset.classes)
        lines.append(Line([experiment.name, *map(str, (*counts, experiment.fit_count))]))
    title = f"{loaded.name}: {loaded.fit_count} fits on {len(lines)} datasets"
    return [*tables, TextTable(title, ["Dataset", "Rows", "Features", "Classes", "Fits"], 1, lines)]


def _describe_experiment(experiment: Experiment) -> list[TextTable]:
    spec, dataset = experiment.spec, experiment.dataset
    table = dataset.table()
    columns = []
    for name, (feature, values) in zip(table.names, table.columns(), strict=True):
        gaps = np.isnan(values)
        if levels := feature.level_names:
            extent = listing(levels)
        else:
            extent = "" if gaps.all() else f"{np.nanmin(values):g} to {np.nanmax(values):g}"
        columns.append(Line([name, feature.type, extent, str(gaps.sum())]))
    ignored = [f"Ignored: {', '.join(dataset.ignored)}."] if dataset.ignored else []

    counts = zip(dataset.classes, np.bincount(dataset.y), strict=True)
    classes = [Line([name, str(count), f"{count / len(table):.1%}"]) for name, count in counts]

    points = []
    for grid in experiment.grids:
        kind = grid.estimator_path or grid.kind
        for point in grid.points()[:_MOST_POINTS_SHOWN]:
            points.append(Line([grid.label, kind, describe_point(json.dumps(point), [])]))
        if grid.size > _MOST_POINTS_SHOWN:
            points.append(Line([grid.label, kind, f"and {grid.size - _MOST_POINTS_SHOWN} more"]))
    total = (
        f"{experiment.fit_count} fits: {sum(grid.size for grid in experiment.grids)} grid points, "
        f"{folds_phrase(spec.cv.model_dump())}{', nested' * (spec.cv.selection == 'nested')}, "
        f"imputation {', '.join(spec.imputation)}. Judged by {METRICS[spec.metrics[0]].noun}."
    )
    notes = []
    if (positive := experiment.task.positive) is not None:
        notes.append(f"The positive class is {dataset.classes[positive]}.")
    if experiment.test_set:
        notes.append(f"The test file has {len(experiment.test_set.y)} more rows.")
    title = f"{spec.name}: {len(table)} rows, {len(columns)} features"
    return [
        TextTable(title, ["Column", "Type", "Values", "Missing"], 3, columns, ignored),
        TextTable(
            f"Target: {spec.dataset.target.column}", ["Class", "Rows", "Share"], 1, classes, notes
        ),
        TextTable("Grid", ["Label", "Model", "Parameters"], 3, points, [total]),
    ]


def describe_package() -> list[TextTable]:
    models = []
    for kind, estimator in KINDS.items():
        defaults = [f"{name}={shown_value(getattr(estimator, name))}" for name in settings_of(kind)]
        summary = (inspect.getdoc(estimator) or "").partition("\n")[0]
        models += [Line([kind, summary], bold=(0,)), Line(["", ", ".join(sorted(defaults))])]
    return [
        TextTable("Bundled experiments", ["Name", "What it runs"], 2, _headings(bundled_specs())),
        TextTable("Bundled datasets", ["Name", "What it holds"], 2, _headings(bundled_datasets())),
        TextTable("Models", ["Name", "What it is; its settings and their defaults"], 2, models),
    ]


def _headings(files: dict[str, Path]) -> list[Line]:
    """Each file's name, and the comment on its first line."""
    return [
        Line([name, path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")])
        for name, path in files.items()
    ]
