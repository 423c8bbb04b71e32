"""Build an experiment from a spec, and run every check that is possible before training."""

import logging
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dsnn_bench.core.errors import InputError, SettingError, listing, under
from dsnn_bench.core.settings import first_problem
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.loading import load_dataset, load_test_set, with_duplicates_grouped
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.source import located
from dsnn_bench.kinds.nested_settings import nested_settings
from dsnn_bench.models.foreign.libraries import takes_second_class_as_positive
from dsnn_bench.scoring.designs import CrossValidation, make_splits
from dsnn_bench.spec import migrations
from dsnn_bench.spec.document import Node
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.findings import NEGATIVE_NAMES, with_findings
from dsnn_bench.spec.labels import read_labels
from dsnn_bench.spec.memory import refuse_excess_memory, refuse_excess_splits
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.spec_files import resolve_dataset
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.tasks.catalogue import check_classes
from dsnn_bench.tasks.classification import Classification

log = logging.getLogger(__name__)


def build_experiment(written: Node, request: Request) -> Experiment:
    """Build the experiment for a spec of one dataset: read its data, split it and check it."""
    if section := written.get("dataset"):
        section = resolve_dataset(section)
        if request.data_name and not (section.get("path") or section.get("openml")):
            section = section.updated({"path": replace(section, value=request.data_name)})
        written = written.updated({"dataset": section})
    folder = written.file.parent
    with written.locating_errors():
        spec = _validate(written.plain(), written.file.stem)
        is_stored = request.content is None
        if is_stored:
            spec = migrations.with_script_classes(spec)
        labels = read_labels(spec, request.models, request.seed, folder)
        raw = spec.dataset.read(folder, request.data, spec.further_columns())
        dataset = _load(spec, raw)
        if is_stored and (migrated := migrations.with_class_names(spec, dataset.task)) != spec:
            spec, labels = migrated, read_labels(migrated, request.models, request.seed, folder)
        if request.data_name and not _is_own_dataset(spec, folder, dataset):
            # `reported` and `same_as` describe the spec's dataset, and not its replacement.
            source = spec.dataset.model_copy(update={"same_as": None})
            spec = spec.model_copy(update={"reported": {}, "dataset": source})
        cv = _effective_cv(spec.cv, dataset, request.seed)
        with under("cv", "folds"):
            refuse_excess_splits(cv, len(dataset.y))
            splits = make_splits(dataset, cv)
        # Repeats that would copy another's partition are left out, so there may be fewer.
        distinct = {"repeats": splits[-1].repeat + 1}
        spec = spec.model_copy(update={"cv": cv.model_copy(update=distinct)})
        with under("dataset", "test"):
            test_set, test_file_findings = _load_test_set(spec, folder, dataset, raw)
        files = [written.file, *written.files(), *_data_files(spec, folder, request)]
        experiment = Experiment(request, files, spec, *labels, dataset, splits, test_set)
        _check_against_dataset(experiment)
        return with_findings(experiment, raw, cv.repeats, test_file_findings)


def _validate(content: Any, default_name: str) -> Spec:
    if isinstance(content, dict) and content.get("name") is None:
        content = content | {"name": default_name}
    try:
        return Spec.model_validate(content)
    except ValidationError as error:
        raise first_problem(error) from None


def _load(spec: Spec, raw: RawTable) -> Dataset:
    cv = spec.cv
    dataset = load_dataset(
        spec.dataset, raw, cv.group, cv.order, cv.fold_column, spec.subgroups or ()
    )
    return with_duplicates_grouped(dataset) if cv.group_duplicates else dataset


def _load_test_set(
    spec: Spec, folder: Path, training: Dataset, training_raw: RawTable
) -> tuple[Dataset | None, list[Finding]]:
    """Load the test file, if the spec names one, and return it with the findings about it."""
    if (source := spec.dataset).test is None:
        return None, []
    raw = source.read_test(folder, spec.further_columns())
    return load_test_set(source, raw, training, spec.cv.group, training_raw)


def _data_files(spec: Spec, folder: Path, request: Request) -> list[Path]:
    files = [located(folder, name) for name in (spec.dataset.path, spec.dataset.test) if name]
    return [*files, request.data] if isinstance(request.data, Path) else files


def _effective_cv(cv: CrossValidation, dataset: Dataset, seed: int | None) -> CrossValidation:
    """Apply the requested seed, and the counts of folds and repeats that a design fixes."""
    fixed = {"repeats": 1} if cv.order or cv.fold_column else {}
    if dataset.folds is not None:
        fixed["folds"] = int(dataset.folds.max()) + 1
    for key, count in fixed.items():
        if key in cv.model_fields_set and getattr(cv, key) != count:
            design = "order" if cv.order else "fold_column"
            message = "with `cv.%s`, `cv.%s` is %d, not %d; remove `%s` from the spec"
            log.warning(message, design, key, count, getattr(cv, key), key)
    return cv.model_copy(update=fixed | ({} if seed is None else {"seed": seed}))


def _is_own_dataset(spec: Spec, folder: Path, replacement: Dataset) -> bool:
    """Return whether `--data` is only another copy of the dataset that the spec describes."""
    if spec.dataset.openml or not (spec.reported or spec.dataset.same_as):
        return False
    try:
        original = _load(spec, spec.dataset.read(folder, None, spec.further_columns()))
    except InputError:
        return False
    return original.fingerprint == replacement.fingerprint


def _check_against_dataset(experiment: Experiment) -> None:
    """Refuse what does not suit the dataset."""
    splits, request = experiment.splits, experiment.request
    if experiment.spec.importance and max(len(split.test) for split in splits) < 2:
        problem = "a test fold of one row has nothing to shuffle; use fewer folds, or turn this off"
        raise SettingError(problem, ("importance",))
    with under("metrics"):
        check_classes(experiment.task, experiment.spec.metrics)
    with under("threshold"):
        _check_threshold(experiment)
    table_of = cache(experiment.dataset.table().select)
    for grid in experiment.grids:
        with under("models", grid.label):
            for point in grid.points:
                table = table_of(experiment.columns_of(point))
                experiment.estimator(grid, point).check_columns(table)
                _check_positive_class(experiment, point)
    if request.runs_here:
        on_all_rows = request.trains_on_all_rows or experiment.test_set
        largest_fold = max(len(split.train) for split in splits)
        refuse_excess_memory(experiment, len(experiment.dataset.y) if on_all_rows else largest_fold)


def _check_threshold(experiment: Experiment) -> None:
    if (threshold := experiment.spec.threshold) is None:
        return
    threshold.check_suits(experiment.task, experiment.spec.metrics[0])
    if lacking := [grid.label for grid in experiment.grids if grid.lacks_probabilities]:
        raise SettingError(
            f"a threshold needs probabilities, and there are none from {listing(lacking)}; remove "
            "such a label, or run the others with --models"
        )


def _check_positive_class(experiment: Experiment, point: dict[str, Any]) -> None:
    """Refuse a parameter that would weight the wrong class.

    The boosting libraries take the second class as positive, whichever class the spec means.
    """
    task = experiment.task
    if not isinstance(task, Classification) or len(task.classes) != 2 or task.positive == 1:
        return
    is_declared = experiment.spec.dataset.target.positive is not None
    if not is_declared and task.classes[0].casefold() in NEGATIVE_NAMES:
        return  # This class is positive only because it is rarer. The user will mean the other.
    positive, other = task.classes
    for keys, value in nested_settings(point):
        if takes_second_class_as_positive(keys[-1], value):
            raise SettingError(
                f"it would apply to {other!r}, which sorts last, but the positive class is "
                f"{positive!r}; give the label `class_weight: {{{positive}: WEIGHT}}` instead",
                keys,
            )
