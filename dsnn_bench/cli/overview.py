"""What `check` and `list` show."""

import inspect
from dataclasses import replace
from pathlib import Path

import numpy as np

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import counted, listing
from dsnn_bench.ingest.time_to_event import target_in_words
from dsnn_bench.kinds.catalogue import ENSEMBLE, kinds_for
from dsnn_bench.kinds.nested_settings import is_pipeline
from dsnn_bench.report.data_description import target_table
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.wording import describe_point, folds_phrase, shown_value
from dsnn_bench.results.records import StoredDesign
from dsnn_bench.results.run_results import parameters_json
from dsnn_bench.spec.axes import axes_of, varies
from dsnn_bench.spec.experiment import Experiment, Study
from dsnn_bench.spec.grid import settings_of
from dsnn_bench.spec.spec_files import bundled_datasets, bundled_specs
from dsnn_bench.table.features import Date, Feature, FreeText
from dsnn_bench.tasks.catalogue import TASKS

_MOST_POINTS_SHOWN = 200


def describe_spec(loaded: Experiment | Study) -> list[TextTable]:
    if isinstance(loaded, Experiment):
        return _describe_experiment(loaded)
    tables, lines = [], []
    for experiment in loaded.experiments:
        tables += _describe_experiment(experiment)
        counts = *experiment.dataset.frame.shape, len(experiment.dataset.task.classes) or ""
        lines.append(Line([experiment.name, *map(str, (*counts, experiment.fit_count))]))
    title = f"{loaded.name}: {counted(loaded.fit_count, 'fit')} on {counted(len(lines), 'dataset')}"
    return [*tables, TextTable(title, ["Dataset", "Rows", "Features", "Classes", "Fits"], 1, lines)]


def _describe_experiment(experiment: Experiment) -> list[TextTable]:
    spec, dataset = experiment.spec, experiment.dataset
    table = dataset.table()
    columns = []
    for name, (feature, values) in zip(table.names, table.columns(), strict=True):
        gaps = np.isnan(values)
        columns.append(Line([name, feature.type, _extent(feature, values[~gaps]), str(gaps.sum())]))
    ignored = [f"Ignored: {', '.join(dataset.ignored)}."] if dataset.ignored else []

    points = []
    for grid in experiment.grids:
        kind = str(grid.source or grid.kind.name)
        if is_pipeline(grid.settings.get("steps")):
            kind = "pipeline"
        for point in grid.points[:_MOST_POINTS_SHOWN]:
            points.append(Line([grid.label, kind, describe_point(parameters_json(point), [])]))
        if grid.size > _MOST_POINTS_SHOWN:
            points.append(Line([grid.label, kind, f"and {grid.size - _MOST_POINTS_SHOWN} more"]))
    for ensemble in experiment.ensembles:
        members = f"{', '.join(ensemble.members)}, with {ensemble.weights} weights"
        points.append(Line([ensemble.label, ENSEMBLE.name, members]))
    primary = experiment.task.metric(spec.metric_names[0])
    nested = ", nested" if spec.cv.selection == "nested" else ""
    point_count = sum(grid.size for grid in experiment.grids)
    total = (
        f"{counted(experiment.fit_count, 'fit')}: {counted(point_count, 'grid point')}, "
        f"{folds_phrase(StoredDesign(**spec.cv.model_dump(exclude_none=True)))}{nested}, "
        f"imputation {', '.join(spec.imputation)}. Judged by {primary.noun}."
    )
    if spec.budget:
        total += f" The searches stop drawing once the budget of {spec.budget:g} s is spent."
    title = f"Target: {target_in_words(spec.dataset.target, dataset)}"
    target = target_table(title, dataset.task.details(dataset.outcomes))
    if experiment.test_set:
        note = f"The test file has {counted(len(experiment.test_set.y), 'more row')}."
        target = replace(target, notes=[*target.notes, note])
    title = f"{spec.name}: {len(table)} rows, {counted(len(columns), 'feature')}"
    return [
        TextTable(title, ["Column", "Type", "Values", "Missing"], 3, columns, ignored),
        target,
        TextTable("Grid", ["Label", "Model", "Parameters"], 3, points, [total]),
    ]


def _extent(feature: Feature, values: Floats) -> str:
    """Describe a column's known cells in a few words: its levels, or its range."""
    if feature.level_names or not len(values):
        return listing(feature.level_names)
    if isinstance(feature, FreeText):
        return f"{len(np.unique(values)):,} different texts"
    if isinstance(feature, Date):
        ends = feature.decode(np.array([values.min(), values.max()]))
        return " to ".join(np.datetime_as_string(ends, unit="auto"))
    return f"{values.min():g} to {values.max():g}"


def describe_package() -> list[TextTable]:
    return [
        TextTable("Bundled experiments", ["Name", "What it runs"], 2, _headings(bundled_specs())),
        TextTable("Bundled datasets", ["Name", "What it holds"], 2, _headings(bundled_datasets())),
        *map(_describe_models, TASKS),
    ]


def _describe_models(task: str) -> TextTable:
    lines = []
    for kind in kinds_for(task):
        estimator, names = kind.class_for(task), settings_of(kind, task)
        defaults = [f"{name}={shown_value(getattr(estimator, name))}" for name in names]
        summary = (inspect.getdoc(estimator) or "").partition("\n")[0]
        lines += [Line([kind.name, summary], bold=(0,)), Line(["", ", ".join(sorted(defaults))])]
        space = {name: value for name, value in kind.space.items() if name in names}
        if drawn := [keys[-1] for keys, values in axes_of(space).items() if varies(values)]:
            lines.append(Line(["", f"`search` draws {', '.join(drawn)}"]))
    lines += [
        Line([ENSEMBLE.name, "The average of other labels' predictions."], bold=(0,)),
        Line(["", "members=a list of labels, weights=equal"]),
    ]
    headers = ["Name", "What it is; its settings and their defaults"]
    return TextTable(f"Models for {task}", headers, 2, lines)


def _headings(files: dict[str, Path]) -> list[Line]:
    """List each file's name with the comment on its first line."""
    return [
        Line([name, path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")])
        for name, path in files.items()
    ]
