"""Read a spec and its table, and make every check that can be made before training."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from pydantic import ValidationError

from dsnn_bench.core.errors import InputError, SettingError, listing, under, unknown
from dsnn_bench.core.settings import first_problem
from dsnn_bench.ingest.loading import load_dataset
from dsnn_bench.ingest.readers.files import decode, read_bytes
from dsnn_bench.models.base import Size
from dsnn_bench.scoring.splits import INNER_FOLDS, Split, make_splits
from dsnn_bench.spec.bundled import find_spec
from dsnn_bench.spec.document import Document, parse_yaml
from dsnn_bench.spec.grid import Grid
from dsnn_bench.spec.sections import Spec
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.levels import match_all

log = logging.getLogger(__name__)

MOST_SPEC_BYTES = 2**20
MOST_FITS = 1_000_000


@dataclass(frozen=True)
class Overrides:
    """What the command line changes in a spec."""

    models: Sequence[str] | None = None
    seed: int | None = None
    data: Path | None = None


@dataclass(frozen=True, eq=False)
class Experiment:
    given_as: str
    files: list[Path]
    """The spec and the table."""
    overrides: Overrides
    spec: Spec
    grids: list[Grid]
    dataset: Dataset
    splits: list[Split]

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def fit_count(self) -> int:
        return count_fits(self.spec, self.grids)


def load_experiment(
    name: str | Path, overrides: Overrides | None = None, *, check_memory: bool = True
) -> Experiment:
    overrides = overrides or Overrides()
    path = find_spec(name)
    document = parse_yaml(str(path), decode(str(path), read_bytes(path, MOST_SPEC_BYTES, "1 MB")))
    with _located(path, document):
        spec = _validate(document.content, path.stem)
        if overrides.seed is not None:
            spec = spec.model_copy(
                update={"cv": spec.cv.model_copy(update={"seed": overrides.seed})}
            )
        grids = _parse_grids(spec, overrides.models)
        raw = spec.dataset.read(path.parent, overrides.data)
        dataset = load_dataset(spec.dataset, raw, spec.cv.group)
        if overrides.data and not _is_own_table(spec, path.parent, dataset):
            own = spec.dataset.model_copy(update={"same_as": None})
            spec = spec.model_copy(update={"reported": {}, "dataset": own})
        with under("cv", "folds"):
            splits = make_splits(dataset, spec.cv)
        _check_against_table(grids, dataset, splits, check_memory)
    _warn_of_rare_classes(raw.source, dataset, spec.cv.folds)
    files = [path, overrides.data or spec.dataset.file(path.parent)]
    return Experiment(str(name), files, overrides, spec, grids, dataset, splits)


def count_fits(spec: Spec, grids: list[Grid]) -> int:
    inner = INNER_FOLDS if spec.cv.selection == "nested" else 0
    per_fold = sum(grid.size * (1 + inner * (grid.size > 1)) for grid in grids)
    return per_fold * len(spec.imputation) * spec.cv.folds * spec.cv.repeats


@contextmanager
def _located(path: Path, document: Document) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise InputError(f"{path}, line {document.line_of(error.path)}: {error}") from None


def _validate(content: Any, default_name: str) -> Spec:
    if isinstance(content, dict) and content.get("name") is None:
        content = content | {"name": default_name}
    try:
        return Spec.model_validate(content)
    except ValidationError as error:
        raise first_problem(error) from None


def _parse_grids(spec: Spec, wanted: Sequence[str] | None) -> list[Grid]:
    labels = list(spec.models)
    grids = []
    for label in labels:
        with under("models", label):
            grids.append(Grid.parse(label, spec.models[label], spec.allow_leakage))
    if wanted is not None:
        indices = match_all(wanted, labels)
        if None in indices or not indices:
            absent = wanted[indices.index(None)] if indices else ""
            raise SettingError(unknown("label", absent, labels), ("models",))
        grids = [grid for index, grid in enumerate(grids) if index in indices]
    if (fits := count_fits(spec, grids)) > MOST_FITS:
        problem = f"{fits:,} fits, over the limit of {MOST_FITS:,}; shrink the grids, or `cv`"
        raise SettingError(problem, ("models",))
    for grid in grids:
        grid.check()
    return grids


def _is_own_table(spec: Spec, folder: Path, replacement: Dataset) -> bool:
    """Whether `--data` is only another copy of the table that the spec describes."""
    if spec.dataset.openml or not (spec.reported or spec.dataset.same_as):
        return False
    try:
        own = load_dataset(spec.dataset, spec.dataset.read(folder), spec.cv.group)
    except InputError:
        return False
    return own.fingerprint == replacement.fingerprint


def _check_against_table(
    grids: list[Grid], dataset: Dataset, splits: list[Split], check_memory: bool
) -> None:
    table = dataset.table()
    encoded = sum(max(1, len(feature.level_names)) for feature in table.features)
    size = Size(len(splits[0].train), len(table.names), encoded)
    memory = psutil.virtual_memory().total
    for grid in grids:
        with under("models", grid.label):
            for estimator in map(grid.estimator, grid.points()):
                estimator.check_columns(table)
                need, setting = estimator.footprint(size)
                if check_memory and need > memory:
                    raise SettingError(
                        f"a fit would need about {need / 2**30:,.0f} GB, and this machine has "
                        f"{memory / 2**30:.0f} GB; lower or change `{setting}`",
                        (setting,),
                    )


def _warn_of_rare_classes(source: str, dataset: Dataset, folds: int) -> None:
    sizes = zip(dataset.classes, np.bincount(dataset.y), strict=True)
    if rare := [f"{name!r} ({size})" for name, size in sizes if size < folds]:
        log.warning(
            "%s: fewer rows than the %d folds in class %s; metrics other than accuracy pool each "
            "repeat's folds",
            source,
            folds,
            listing(rare),
        )
