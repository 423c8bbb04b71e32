"""All that puts an experiment's figures in doubt: in its data, its design or its settings."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dsnn_bench.core.errors import listing
from dsnn_bench.ingest.findings.duplicates import shared_with_training
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.survey import survey
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.scoring.splits import lopsided_sizes
from dsnn_bench.spec.ensemble import with_members
from dsnn_bench.spec.experiment import Experiment
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.metrics import METRICS

log = logging.getLogger(__name__)

NEGATIVE_NAMES = {"0", "-1", "false", "no", "negative"}


def with_findings(
    experiment: Experiment, raw: RawTable, repeats_asked: int, of_test_file: list[Finding]
) -> Experiment:
    """They are told at once, and kept for the report."""
    spec, dataset = experiment.spec, experiment.dataset
    of_data = survey(spec.dataset, raw, dataset, spec.cv.group, spec.cv.fold_column).findings
    if experiment.test_set:
        of_data += shared_with_training(experiment.test_set, dataset)
    of_data += [*_of_classes(experiment), *_of_repeats(experiment, repeats_asked)]
    of_data += _of_folds(experiment)
    of_settings = [*_of_settings(experiment), *_of_ensembles(experiment)]
    places = (raw.source, of_data), (spec.dataset.test, of_test_file), (spec.name, of_settings)
    for place, findings in places:
        for finding in findings:
            log.warning("%s: %s", place, finding)
    _warn_of_threshold(experiment)
    return replace(experiment, findings=[*of_data, *of_test_file, *of_settings])


def _of_classes(experiment: Experiment) -> Iterator[Finding]:
    if not isinstance(experiment.task, Classification):
        return
    spec, classes, positive = experiment.spec, experiment.task.classes, experiment.task.positive
    sizes = zip(classes, np.bincount(experiment.dataset.y), strict=True)
    if rare := [f"{name!r} ({size})" for name, size in sizes if size < spec.cv.folds]:
        yield Finding(
            f"fewer rows than the {spec.cv.folds} folds in class {listing(rare)}, so some folds "
            "lack it, and cannot give every metric",
            "lower `cv.folds`, or merge rare classes in the file",
        )
    matters = spec.threshold or any(METRICS[name].depends_on_positive for name in spec.metrics)
    is_default = matters and spec.dataset.target.positive is None
    if is_default and positive is not None and classes[positive].casefold() in NEGATIVE_NAMES:
        problem = f"the positive class is {classes[positive]!r}, as the rarer"
        yield Finding(problem, "say which in `target.positive`")


def _of_folds(experiment: Experiment) -> Iterator[Finding]:
    if not (sizes := lopsided_sizes(experiment.splits)):
        return
    cv = experiment.spec.cv
    if cv.fold_column:
        remedy = f"check the values of {cv.fold_column!r}"
    elif cv.order:
        remedy = "many rows share one time, so give finer times or use fewer folds"
    elif cv.group and cv.group_duplicates:
        remedy = "duplicates may chain many groups into one, so drop `cv.group_duplicates`"
    else:
        remedy = "one group holds most of that fold, so check that its rows belong together"
    yield Finding(
        f"the folds are lopsided: one tests {sizes[-1]:,} of the {sum(sizes):,} tested rows and "
        f"the smallest {sizes[0]:,}, yet every fold counts alike in the mean",
        remedy,
    )


def _warn_of_threshold(experiment: Experiment) -> None:
    """These are no findings to store, as `report` can change the threshold and the metric."""
    spec, y = experiment.spec, experiment.dataset.y
    if spec.threshold:
        positives = int(np.sum(y == experiment.task.positive))
        for doubt in spec.threshold.doubts(spec.metrics[0], positives, len(y), spec.cv.folds):
            log.warning("%s: %s", spec.name, doubt)


def _of_repeats(experiment: Experiment, asked: int) -> Iterator[Finding]:
    if (found := experiment.spec.cv.repeats) < asked:
        units = "rows" if experiment.dataset.groups is None else "groups"
        yield Finding(
            f"{asked - found} of the {asked} repeats would only copy another's partition of these "
            f"{units}, and are left out",
            f"set `cv.repeats: {found}`, or lower `cv.folds`",
        )


def _of_ensembles(experiment: Experiment) -> Iterator[Finding]:
    if experiment.spec.cv.selection != "nested":
        return
    ensembles = {ensemble.label: ensemble for ensemble in experiment.ensembles}
    for label in (label for label, one in ensembles.items() if one.weights == "greedy"):
        members = with_members([label], ensembles)
        if lone := [g.label for g in experiment.grids if g.label in members and g.size == 1]:
            yield Finding(
                f"{label}: its weights are chosen on the other test folds, as a label with one "
                f"grid point has no inner folds ({listing(lone)})",
                "to nest them, give every member a grid, or use `weights: equal`",
            )


def _of_settings(experiment: Experiment) -> Iterator[Finding]:
    for grid in experiment.grids:
        if grid.search and grid.size < grid.search.asked_for:
            log.warning(
                "%s: %s has only %d different settings to draw, so it runs them all",
                *(experiment.name, grid.label, grid.size),
            )
        for name, when in grid.idle_settings().items():
            tied = ", so its grid points are equal" * (len(grid.axes[name,]) > 1)
            yield Finding(f"{grid.label}: `{name}` has no effect{tied}", f"it would {when}")
