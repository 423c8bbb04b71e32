"""Build an experiment from a spec, and run every check that is possible before training."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dsnn_bench.core.errors import InputError, SettingError, under
from dsnn_bench.core.settings import first_problem
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.findings.finding import Finding
from dsnn_bench.ingest.loading import load_dataset, with_duplicates_grouped
from dsnn_bench.ingest.new_rows import load_test_set
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.ingest.source import located
from dsnn_bench.ingest.subgroups import read_subgroups
from dsnn_bench.scoring.designs import CrossValidation, make_splits
from dsnn_bench.spec.dataset_file import resolve_dataset
from dsnn_bench.spec.document import Node
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.findings import with_findings
from dsnn_bench.spec.labels import read_labels
from dsnn_bench.spec.memory import refuse_excess_splits
from dsnn_bench.spec.sections import Spec
from dsnn_bench.spec.suitability import check_against_dataset
from dsnn_bench.table.dataset import Dataset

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
        asked_for, grids, ensembles = read_labels(spec, request, folder)
        raw = spec.dataset.read(folder, request.data, spec.further_columns())
        dataset = _load(spec, raw)
        dataset = _with_subgroups(spec, raw, dataset)
        if request.data_name and not _is_own_dataset(spec, folder, dataset):
            # `reported` and `same_as` describe the spec's dataset, and not its replacement.
            source = spec.dataset.model_copy(update={"same_as": None})
            spec = spec.model_copy(update={"reported": {}, "dataset": source})
        spec = spec.model_copy(update={"cv": _effective_cv(spec.cv, dataset, request.seed)})
        with under("cv", "folds"):
            refuse_excess_splits(spec.cv, len(dataset.y))
            splits = make_splits(dataset, spec.cv)
        # Repeats that would copy another's partition are left out, so there may be fewer.
        repeats_asked = spec.cv.repeats
        distinct = {"repeats": splits[-1].repeat + 1}
        spec = spec.model_copy(update={"cv": spec.cv.model_copy(update=distinct)})
        with under("dataset", "test"):
            test_set, test_file_findings = _load_test_set(spec, folder, dataset, raw)
        files = [written.file, *written.files(), *_data_files(spec, folder, request)]
        experiment = Experiment(
            request, files, spec, asked_for, grids, ensembles, dataset, splits, test_set
        )
        check_against_dataset(experiment)
        return with_findings(experiment, raw, repeats_asked, test_file_findings)


def _validate(content: Any, default_name: str) -> Spec:
    if isinstance(content, dict) and content.get("name") is None:
        content = content | {"name": default_name}
    try:
        return Spec.model_validate(content)
    except ValidationError as error:
        raise first_problem(error) from None


def _load(spec: Spec, raw: RawTable) -> Dataset:
    dataset = load_dataset(spec.dataset, raw, spec.cv.group, spec.cv.order, spec.cv.fold_column)
    return with_duplicates_grouped(dataset) if spec.cv.group_duplicates else dataset


def _load_test_set(
    spec: Spec, folder: Path, training: Dataset, training_raw: RawTable
) -> tuple[Dataset | None, list[Finding]]:
    """Load the test file, if the spec names one, and return it with the findings about it."""
    if (source := spec.dataset).test is None:
        return None, []
    raw = source.read_test(folder, spec.further_columns())
    test_set, findings = load_test_set(source, raw, training, spec.cv.group)
    if spec.subgroups:
        reader = _reader(spec, raw, test_set)
        training_reader = _reader(spec, training_raw, training)
        subgroups = read_subgroups(reader, spec.subgroups, training, training_reader)
        test_set = replace(test_set, subgroups=subgroups)
    return test_set, findings


def _with_subgroups(spec: Spec, raw: RawTable, dataset: Dataset) -> Dataset:
    if not spec.subgroups:
        return dataset
    reader = _reader(spec, raw, dataset)
    with under("subgroups"):
        columns = reader.find_all(spec.subgroups)
        if reader.find(spec.dataset.target.column) in columns:
            raise SettingError("the target cannot be a subgroup; name a feature or another column")
        if len(set(columns)) < len(columns):
            raise SettingError("a column is listed twice")
        return replace(dataset, subgroups=read_subgroups(reader, spec.subgroups, dataset, reader))


def _reader(spec: Spec, raw: RawTable, dataset: Dataset) -> CellReader:
    """Return a reader of the rows that the dataset kept, which are those that have a target."""
    source = spec.dataset
    return CellReader(
        raw.take(dataset.positions), source.missing, source.decimal, dataset.conventions
    )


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
