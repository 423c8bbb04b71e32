"""An experiment: a spec with its dataset and splits, checked as far as can be before training."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from pydantic import ValidationError

from dsnn_bench.core.errors import InputError, SettingError, listing, under, unknown
from dsnn_bench.core.settings import first_problem
from dsnn_bench.ingest.loading import load_dataset
from dsnn_bench.models.base import Size
from dsnn_bench.scoring.splits import INNER_FOLDS, Split, make_splits
from dsnn_bench.spec.dataset_file import resolve_dataset
from dsnn_bench.spec.document import Node
from dsnn_bench.spec.grid import Grid
from dsnn_bench.spec.sections import Spec
from dsnn_bench.table.dataset import Dataset
from dsnn_bench.table.levels import match_all

log = logging.getLogger(__name__)

MOST_FITS = 1_000_000


@dataclass(frozen=True)
class Request:
    """What the user asked for: a spec, and the changes to it."""

    spec: str
    """A path, or the name of a bundled experiment."""
    models: Sequence[str] | None = None
    datasets: Sequence[str] | None = None
    seed: int | None = None
    data: Path | None = None
    runs_here: bool = True
    """If not, this machine's memory sets no limit."""


@dataclass(frozen=True, eq=False)
class Experiment:
    request: Request
    files: list[Path]
    """All that it was read from."""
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


def build_experiment(written: Node, request: Request) -> Experiment:
    """From the spec of one dataset."""
    if section := written.get("dataset"):
        written = written.updated({"dataset": resolve_dataset(section)})
    folder = written.file.parent
    with written.locating_errors():
        spec = _validate(written.plain(), written.file.stem)
        if request.seed is not None:
            spec = spec.model_copy(update={"cv": spec.cv.model_copy(update={"seed": request.seed})})
        grids = _parse_grids(spec, request.models)
        raw = spec.dataset.read(folder, request.data)
        dataset = load_dataset(spec.dataset, raw, spec.cv.group)
        if request.data and not _is_own_dataset(spec, folder, dataset):
            own = spec.dataset.model_copy(update={"same_as": None})
            spec = spec.model_copy(update={"reported": {}, "dataset": own})
        with under("cv", "folds"):
            splits = make_splits(dataset, spec.cv)
        _check_against_dataset(grids, dataset, splits, request.runs_here)
    _warn_of_rare_classes(raw.source, dataset, spec.cv.folds)
    files = [*written.files(), request.data or spec.dataset.file(folder)]
    return Experiment(request, files, spec, grids, dataset, splits)


def count_fits(spec: Spec, grids: list[Grid]) -> int:
    inner = INNER_FOLDS if spec.cv.selection == "nested" else 0
    per_fold = sum(grid.size * (1 + inner * (grid.size > 1)) for grid in grids)
    return per_fold * len(spec.imputation) * spec.cv.folds * spec.cv.repeats


def select(kind: str, wanted: Sequence[str] | None, names: list[str]) -> list[str]:
    """The names that an option such as `--models` asks for, in the spec's order."""
    if wanted is None:
        return names
    indices = match_all(wanted, names)
    if None in indices or not indices:
        raise SettingError(unknown(kind, wanted[indices.index(None)] if indices else "", names))
    return [name for index, name in enumerate(names) if index in indices]


def _validate(content: Any, default_name: str) -> Spec:
    if isinstance(content, dict) and content.get("name") is None:
        content = content | {"name": default_name}
    try:
        return Spec.model_validate(content)
    except ValidationError as error:
        raise first_problem(error) from None


def _parse_grids(spec: Spec, wanted: Sequence[str] | None) -> list[Grid]:
    grids = {}
    for label, settings in spec.models.items():
        with under("models", label):
            grids[label] = Grid.parse(label, settings, spec.allow_leakage)
    with under("models"):
        chosen = [grids[label] for label in select("label", wanted, list(grids))]
        if (fits := count_fits(spec, chosen)) > MOST_FITS:
            raise SettingError(
                f"{fits:,} fits, over the limit of {MOST_FITS:,}; shrink the grids, or `cv`"
            )
    for grid in chosen:
        grid.check()
    return chosen


def _is_own_dataset(spec: Spec, folder: Path, replacement: Dataset) -> bool:
    """Whether `--data` is only another copy of the dataset that the spec describes."""
    if spec.dataset.openml or not (spec.reported or spec.dataset.same_as):
        return False
    try:
        own = load_dataset(spec.dataset, spec.dataset.read(folder), spec.cv.group)
    except InputError:
        return False
    return own.fingerprint == replacement.fingerprint


def _check_against_dataset(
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
