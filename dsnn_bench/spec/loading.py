"""Build the experiment or the study that was asked for, with every check that needs no training."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dsnn_bench.core.errors import InputError, SettingError, listing, under
from dsnn_bench.core.fingerprint import digest_of_path, fingerprint
from dsnn_bench.core.settings import first_problem
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.loading import load_dataset, load_test_set, with_groups_joined
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.source import file_stem, located
from dsnn_bench.kinds.nested_settings import nested_settings
from dsnn_bench.models.foreign.libraries import needs_two_classes, takes_second_class_as_positive
from dsnn_bench.results.study_results import RESERVED_NAMES
from dsnn_bench.scoring.designs import CrossValidation, make_splits
from dsnn_bench.spec import migrations
from dsnn_bench.spec.document import Node, from_python, read_yaml
from dsnn_bench.spec.experiment import Experiment, Request, Study
from dsnn_bench.spec.findings import examined, with_findings
from dsnn_bench.spec.heading import check_name
from dsnn_bench.spec.labels import read_labels, select
from dsnn_bench.spec.memory import refuse_excess_memory, refuse_excess_splits
from dsnn_bench.spec.own_functions import own_measures, with_own_metrics, without_own_measures
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.spec_files import DATASET_KEYS, EXTENDS, find_spec, resolve_dataset
from dsnn_bench.table.dataset import Dataset

log = logging.getLogger(__name__)

DATASETS = "datasets"
OWN_KEYS = ("name", "imputation", "cv", "threshold", "subgroups", "models", "reported")
"""The spec's keys that an entry of `datasets` may set for itself."""
_MERGED_KEYS = ("cv", "models")
_FIXED_BY = {"order": ("repeats",), "fold_column": ("repeats", "folds")}
"""The keys of `cv` that a design settles. A study's shared values are for its other datasets."""


def load_spec(request: Request) -> Experiment | Study:
    """Read and check the requested spec. It is a study if it lists `datasets`."""
    if request.content is None:
        written = read_yaml(find_spec(request.spec))
    else:
        written = from_python(request.content, Path(request.spec))
    if written.get("target") and not written.get("models"):
        raise written.error("this is a dataset file; name it in a spec, under `dataset`")
    written.refuse_other_keys((*Spec.model_fields, DATASETS))
    if DATASETS in written.entries:
        return _build_study(written, request)
    if request.datasets is not None:
        raise InputError(f"{request.spec}: --datasets needs a study, which lists `datasets`")
    return _build_experiment(written, request)


def load_experiment(request: Request) -> Experiment:
    """Load a single experiment. For a study, the request must select exactly one dataset."""
    loaded = load_spec(request)
    if isinstance(loaded, Experiment):
        return loaded
    names = [*(experiment.name for experiment in loaded.experiments), *loaded.errors]
    if len(names) > 1:
        raise InputError(f"{request.spec} is a study; give --datasets one of: {listing(names)}")
    return replace(loaded.experiments[0], study_name=loaded.name)


def experiments_of(loaded: Experiment | Study) -> list[Experiment]:
    return loaded.experiments if isinstance(loaded, Study) else [loaded]


def left_out(specs: Iterable[Experiment | Study]) -> list[str]:
    """Return the names of the datasets that cannot run, in any study among these specs."""
    return [name for spec in specs if isinstance(spec, Study) for name in spec.errors]


def _build_experiment(written: Node, request: Request) -> Experiment:
    """Build the experiment for a spec of one dataset: read its data, split it and check it."""
    started = time.perf_counter()
    if section := written.get("dataset"):
        section = resolve_dataset(section, written.get("cv"))
        if request.data_name and not (section.get("path") or section.get("openml")):
            section = section.updated({"path": replace(section, value=request.data_name)})
        written = written.updated({"dataset": section})
    folder = written.file.parent
    with written.locating_errors():
        content = written.plain() | ({} if request.budget is None else {"budget": request.budget})
        spec = _validate(content, written.file.stem)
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
        dataset = replace(dataset, task=with_own_metrics(spec, dataset, folder))
        spec, dataset, findings = examined(spec, raw, dataset)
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
        measures = own_measures(spec, dataset, folder)
        experiment = Experiment(request, files, spec, *labels, dataset, splits, test_set, measures)
        _check_against_dataset(experiment)
        experiment = with_findings(experiment, raw, cv.repeats, findings, test_file_findings)
    return replace(experiment, seconds_to_load=time.perf_counter() - started)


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
    return with_groups_joined(
        without_own_measures(dataset), cv.group_lookalikes, cv.group_duplicates
    )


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
            problem = f"with `cv.{design}` it is {count}, not {getattr(cv, key)}; remove it"
            raise SettingError(problem, ("cv", key))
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
    if threshold := experiment.spec.threshold:
        with under("threshold"):
            threshold.check_suits(experiment.task, experiment.spec.metric_names[0])
            if lacking := [grid.label for grid in experiment.grids if grid.lacks.probabilities]:
                raise SettingError(
                    f"a threshold needs probabilities, and there are none from {listing(lacking)}; "
                    "remove such a label, or run the others with --models"
                )
    table_of = cache(experiment.dataset.table().select)
    for grid in experiment.grids:
        with under("models", grid.label):
            if grid.lacks.row_weights and experiment.dataset.outcomes.weights is not None:
                raise SettingError(
                    f"{grid.label} cannot be trained on weighted rows, as its `fit` takes no "
                    "`sample_weight`; remove the label, or run the others with --models"
                )
            for point in grid.points:
                table = table_of(experiment.columns_of(point))
                experiment.estimator(grid, point).check_columns(table)
                _check_positive_class(experiment, point)
    if request.runs_here:
        on_all_rows = request.saves_a_model or experiment.test_set
        largest_fold = max(len(split.train) for split in splits)
        refuse_excess_memory(experiment, len(experiment.dataset.y) if on_all_rows else largest_fold)


def _check_positive_class(experiment: Experiment, point: dict[str, Any]) -> None:
    """Refuse a parameter that would weight the wrong class, or none.

    The boosting libraries take the second class as positive, whichever class the spec means.
    """
    classes = experiment.task.classes
    for keys, value in nested_settings(point):
        if len(classes) != 2 and needs_two_classes(keys[-1], value):
            remedy = "give the label `class_weight` instead" if classes else "remove it"
            raise SettingError(f"it has an effect only with two classes; {remedy}", keys)
        is_for_second = takes_second_class_as_positive(keys[-1], value)
        if is_for_second and experiment.has_first_class_as_positive:
            positive, other = classes
            raise SettingError(
                f"it would apply to {other!r}, which sorts last, but the positive class is "
                f"{positive!r}; give the label `class_weight: {{{positive}: WEIGHT}}` instead",
                keys,
            )


def _build_study(written: Node, request: Request) -> Study:
    """Build an experiment for each requested dataset.

    A dataset that cannot run is logged and left out. That is an error only if none can run.
    """
    given_name = written.get("name")
    with written.locating_errors(), under("name"):
        name = check_name(given_name.plain() if given_name else written.file.stem)
    specs = specs_by_dataset(written, request.datasets)
    if request.data is not None and len(specs) > 1:
        raise InputError(f"{request.spec}: --data replaces one dataset; choose it with --datasets")
    experiments, errors = [], {}
    for dataset, spec in specs.items():
        try:
            experiments.append(_build_experiment(spec, replace(request, datasets=[dataset])))
        except InputError as error:
            errors[dataset] = str(error)
    if not experiments:  # A fault in the keys that all datasets share is reported only once.
        raise InputError("\n".join(dict.fromkeys(errors.values())))
    for dataset, problem in errors.items():
        log.error("left out %s: %s", dataset, problem)
    changes = (request.models, request.seed, request.budget)
    designs = {
        dataset: fingerprint(spec.plain(), _digests(spec), changes)[:16]
        for dataset, spec in specs_by_dataset(written).items()
    }
    return Study(request, name, experiments, errors, designs)


def _digests(spec: Node) -> list[str]:
    """Hash the files that a study's entry reads: any dataset file, its data and its test file."""
    try:
        section = resolve_dataset(spec.entries["dataset"], spec.get("cv"))
    except InputError:  # The dataset is left out when it is asked for.
        return []
    names = [str(node.value) for key in ("path", "test") if (node := section.get(key))]
    files = [*sorted(section.files() - {spec.file}), *(located(spec.file.parent, n) for n in names)]
    return list(map(digest_of_path, files))


def specs_by_dataset(study: Node, wanted: Sequence[str] | None = None) -> dict[str, Node]:
    """Return, for each requested dataset, the spec that would run that dataset alone."""
    listed = study.entries[DATASETS]
    if study.get("dataset"):
        raise listed.error("give either `dataset` or `datasets`")
    if reported := study.get("reported"):
        raise reported.error("published figures are of one dataset; move them to its entry")
    if not isinstance(listed.value, list) or not listed.value:
        raise listed.error("expected a list, such as [a.yaml, {path: b.csv, target: y}]")
    specs: dict[str, Node] = {}
    for entry in listed.value:
        name = _name_of(entry)
        if name.casefold() in (*RESERVED_NAMES, *map(str.casefold, specs)):
            raise entry.error(f"the name {name!r} is taken; give this dataset another `name`")
        specs[name] = _spec_of(study, entry).updated({"name": replace(entry, value=name)})
    with listed.locating_errors():
        return {name: specs[name] for name in select("dataset", wanted, list(specs))}


def _name_of(entry: Node) -> str:
    """Return the name of an entry of `datasets`.

    Without a `name` key, it is the stem of the entry's dataset file or data file.
    """
    entry.refuse_other_keys((*DATASET_KEYS, *OWN_KEYS))
    origin = entry.get(EXTENDS) or entry.get("path") or entry.get("openml") or entry
    if given := entry.get("name"):
        name = given.plain()
    elif isinstance(origin.value, str):
        name = file_stem(origin.value)
    else:
        raise origin.error("expected a dataset file, or a mapping with `path` and `target`")
    with (given or entry).locating_errors():
        return check_name(name)


def _spec_of(study: Node, entry: Node) -> Node:
    """Combine a study's shared keys with one entry of `datasets` into a spec of one dataset."""
    overrides = {key: node for key in OWN_KEYS if (node := entry.get(key))}
    for key in _MERGED_KEYS:
        common, own = study.get(key), entry.get(key)
        if common and own and isinstance(own.value, dict):
            for design, fixed in _FIXED_BY.items():
                common = common.without(*fixed) if key == "cv" and own.get(design) else common
            overrides[key] = common.updated(own.entries)
    dataset = entry.without(*OWN_KEYS) if entry.entries else entry
    return study.without(DATASETS).updated(overrides | {"dataset": dataset})
