"""Find what puts an experiment's figures in doubt, in its data, its design or its settings."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from dsnn_bench.core.errors import listing
from dsnn_bench.ingest.findings.duplicates import GROUP_COPIES, shared_with_training
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.findings.survey import survey
from dsnn_bench.ingest.loading import with_groups_joined
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.scoring.designs import lopsided_sizes
from dsnn_bench.spec.experiment import NEGATIVE_NAMES, Experiment
from dsnn_bench.spec.fixes import left_by, stop
from dsnn_bench.spec.labels import with_members
from dsnn_bench.spec.sections import Spec
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.classification import Classification

log = logging.getLogger(__name__)

_PASSED = "The spec lets this pass, under `dataset.reviewed`"


def with_findings(
    experiment: Experiment,
    raw: RawTable,
    repeats_asked: int,
    data_findings: list[Finding],
    test_file_findings: list[Finding],
) -> Experiment:
    """Refuse an experiment that a finding stops. Log the others, and keep them for the report."""
    spec, dataset, source = experiment.spec, experiment.dataset, experiment.spec.dataset
    if experiment.test_set:
        file = Path(source.test or "").name
        data_findings = [*data_findings, *shared_with_training(experiment.test_set, dataset, file)]
    of_design = [*_class_findings(experiment), *_split_findings(experiment, repeats_asked)]
    places = [
        (raw.source, data_findings + of_design),
        (str(source.test), test_file_findings),
        (spec.name, list(_ensemble_findings(experiment))),
    ]
    for_report, stopping = [], []
    for place, findings in places:
        for finding in left_by(spec.cv, findings):
            stops = finding.stops or (finding.is_private and experiment.request.saves_a_model)
            is_reviewed = source.has_reviewed(finding.reviewed_as)
            if stops and is_reviewed:
                for_report.append(f"{finding.about(finding.problem)}. {_PASSED}")
            elif stops:
                stopping.append((place, finding))
            elif not is_reviewed:
                log.warning("%s: %s", place, finding)
                for_report.append(str(finding))
    if stopping:
        raise stop(experiment.request.spec, source, spec.cv, stopping)
    for doubt in _doubts_of_settings(experiment):
        log.warning("%s: %s", spec.name, doubt)
    return replace(experiment, findings=for_report)


def examined(spec: Spec, raw: RawTable, dataset: Dataset) -> tuple[Spec, Dataset, list[Finding]]:
    """Return the spec and the dataset with any copies of rows grouped, and the other findings.

    Copies are left to fall into any fold only if the spec says so.
    """
    findings = []
    for finding in survey(spec.dataset, raw, dataset, spec.cv.group, spec.cv.fold_column):
        if finding.fix == GROUP_COPIES and spec.cv.group_duplicates is None:
            spec = spec.model_copy(update={"cv": spec.cv.model_copy(update=GROUP_COPIES)})
            dataset = with_groups_joined(dataset, lookalikes=False, duplicates=True)
            log.info("%s: rows that are duplicates of each other stay in one fold", raw.source)
        else:
            findings.append(finding)
    return spec, dataset, findings


def _class_findings(experiment: Experiment) -> Iterator[Finding]:
    """Report classes that are too rare for the folds, and a doubtful default positive class."""
    if not isinstance(experiment.task, Classification):
        return
    spec, classes, positive = experiment.spec, experiment.task.classes, experiment.task.positive
    y = experiment.dataset.outcomes.counted_y
    sizes = zip(classes, np.bincount(y, minlength=len(classes)), strict=True)
    if rare := [f"{name!r} ({size})" for name, size in sizes if size < spec.cv.folds]:
        yield Finding(
            f"fewer rows than the {spec.cv.folds} folds in class {listing(rare)}, so some folds "
            "lack it, and cannot give every metric",
            "lower `cv.folds`, or merge rare classes in the file",
        )
    positive_matters = spec.threshold or any(
        experiment.task.metric(name).depends_on_positive for name in spec.metric_names
    )
    is_default = positive_matters and spec.dataset.target.positive is None
    if is_default and positive is not None and classes[positive].casefold() in NEGATIVE_NAMES:
        problem = f"the positive class is {classes[positive]!r}, because it is the rarer class"
        yield Finding(problem, "name the class that you mean in `target.positive`")


def _split_findings(experiment: Experiment, repeats_asked: int) -> Iterator[Finding]:
    """Report repeats that were left out, and a test fold that holds far more rows than others."""
    cv = experiment.spec.cv
    if left_out := repeats_asked - cv.repeats:
        units = "rows" if experiment.dataset.outcomes.groups is None else "groups"
        verb = "is" if left_out == 1 else "are"
        yield Finding(
            f"{left_out} of the {repeats_asked} repeats would only copy another's partition of "
            f"these {units}, and {verb} left out",
            f"set `cv.repeats: {cv.repeats}`, or lower `cv.folds`",
        )
    if not (sizes := lopsided_sizes(experiment.splits)):
        return
    if cv.fold_column:
        remedy = f"check the values of {cv.fold_column!r}"
    elif cv.order:
        remedy = "many rows share one time, so give finer times or use fewer folds"
    elif cv.group and cv.group_duplicates:
        remedy = "duplicates may chain many groups into one, so set `cv.group_duplicates: false`"
    else:
        remedy = "one group holds most of that fold, so check that its rows belong together"
    yield Finding(
        f"the folds are lopsided: one tests {sizes[-1]:,} of the {sum(sizes):,} tested rows and "
        f"the smallest {sizes[0]:,}, yet every fold counts alike in the mean",
        remedy,
    )


def _ensemble_findings(experiment: Experiment) -> Iterator[Finding]:
    """Report ensembles whose learned weights cannot be chosen on inner folds."""
    if experiment.spec.cv.selection != "nested":
        return
    for ensemble in experiment.ensembles:
        members = with_members([ensemble.label], experiment.ensembles)
        lone = [grid.label for grid in experiment.grids if grid.label in members and grid.size == 1]
        if lone and ensemble.weights != "equal":
            yield Finding(
                f"{ensemble.label}: its weights are chosen on the other test folds, as a label "
                f"with one grid point has no inner folds ({listing(lone)})",
                "to nest them, give every member a grid, or use `weights: equal`",
            )


def _doubts_of_settings(experiment: Experiment) -> Iterator[str]:
    """Yield the warnings that are not kept for the report."""
    for grid in experiment.grids:
        if grid.search and grid.size < grid.search.asked_for:
            if grid.size == 1:
                shortage = "only 1 setting to draw, so it runs that one"
            else:
                shortage = f"only {grid.size} different settings to draw, so it runs them all"
            yield f"{grid.label} has {shortage}"
    # Doubts about the threshold are not kept, because `report` can change it and the metric.
    spec, y = experiment.spec, experiment.dataset.outcomes.counted_y
    if spec.threshold:
        positives = int(np.sum(y == experiment.task.positive))
        yield from spec.threshold.doubts(spec.metric_names[0], positives, len(y), spec.cv.folds)
