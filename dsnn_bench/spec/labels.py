"""Read a spec's `models` into grids and ensembles, and keep those that were asked for."""

import graphlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from dsnn_bench.core.errors import SettingError, under, unknown
from dsnn_bench.core.levels import find_names
from dsnn_bench.core.settings import each_converted
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.scoring.designs import INNER_FOLDS
from dsnn_bench.spec.axes import MOST_FITS
from dsnn_bench.spec.grid import Grid, checked
from dsnn_bench.spec.sections import Spec

MEMBERS = "members"
WEIGHTS = "weights"
WEIGHTINGS = ("equal", "greedy", "stacked")


@dataclass(frozen=True)
class Ensemble:
    """A label that averages its members' predictions, with equal or learned weights."""

    label: str
    members: list[str]
    """The members' labels, spelt as they are under the spec's `models`."""
    weights: str

    @classmethod
    def parse(cls, label: str, written: Mapping[str, Any], labels: Sequence[str]) -> Self:
        for key, value in written.items():
            if key == "model" and str(value).lower() == ENSEMBLE.name:
                continue
            if key not in (MEMBERS, WEIGHTS):
                problem = f"a label with `{MEMBERS}` trains nothing, and takes only `{WEIGHTS}`"
                raise SettingError(problem, (key,))
        weights = written.get(WEIGHTS) or WEIGHTINGS[0]
        if weights not in WEIGHTINGS:
            raise SettingError(unknown("value", weights, WEIGHTINGS), (WEIGHTS,))
        with under(MEMBERS):
            return cls(label, _members(written.get(MEMBERS), labels), str(weights))

    @property
    def settings(self) -> dict[str, Any]:
        return {MEMBERS: self.members, WEIGHTS: self.weights}


def _members(written: Any, labels: Sequence[str]) -> list[str]:
    names = written if isinstance(written, list) else [written]
    if not names or not all(isinstance(name, str) for name in names):
        raise SettingError("expected labels of this spec, such as [WSNN, Boosting]")
    members = find_names("label", names, labels)
    if len(set(members)) < len(members):
        raise SettingError("a member is listed twice")
    return members


def _refuse_cycles(ensembles: list[Ensemble]) -> None:
    members_by_label = {ensemble.label: ensemble.members for ensemble in ensembles}
    try:
        graphlib.TopologicalSorter(members_by_label).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"these members make a cycle, {' -> '.join(cycle)}; remove one"
        raise SettingError(problem, (cycle[0], MEMBERS)) from None


def with_members(labels: Sequence[str], ensembles: list[Ensemble]) -> set[str]:
    """Return these labels together with the members of any ensemble among them, at any depth."""
    needed = set(labels)
    for ensemble in ensembles:
        if ensemble.label in labels:
            needed |= with_members(ensemble.members, ensembles)
    return needed


def read_labels(
    spec: Spec, wanted: Sequence[str] | None, seed: int | None, folder: Path
) -> tuple[list[str], list[Grid], list[Ensemble]]:
    """Read and check the wanted labels, or all. `seed`, if given, replaces the spec's.

    Return their names, and then their grids and ensembles, with any members that these need.
    """
    with under("models"):
        grids, ensembles = _parse(spec, spec.cv.seed if seed is None else seed)
        _refuse_cycles(ensembles)
        asked_for = select("label", wanted, list(spec.models))
        needed = with_members(asked_for, ensembles)
        grids = {label: grid for label, grid in grids.items() if label in needed}
        if (fits := _most_fits(spec, grids.values())) > MOST_FITS:
            raise SettingError(
                f"{fits:,} fits, over the limit of {MOST_FITS:,}; shrink the grids, or `cv`"
            )
        grids = each_converted(grids, partial(checked, folder=folder))
        chosen = [ensemble for ensemble in ensembles if ensemble.label in needed]
        for ensemble in chosen:
            with under(ensemble.label, MEMBERS):
                _check_members([grid for label, grid in grids.items() if label in ensemble.members])
    return asked_for, list(grids.values()), chosen


def select(noun: str, wanted: Sequence[str] | None, names: list[str]) -> list[str]:
    """Return the names that an option such as `--models` asks for, in the spec's order."""
    if wanted is None:
        return names
    if not wanted:
        raise SettingError(unknown(noun, "", names))
    found = find_names(noun, wanted, names)
    return [name for name in names if name in found]


def _parse(spec: Spec, seed: int) -> tuple[dict[str, Grid], list[Ensemble]]:
    grids, ensembles = {}, []
    for label, settings in spec.models.items():
        with under(label):
            if not label.strip():
                raise SettingError("a model needs a label")
            written = settings or {}
            if MEMBERS in written or str(written.get("model")).lower() == ENSEMBLE.name:
                ensembles.append(Ensemble.parse(label, written, list(spec.models)))
            else:
                grids[label] = Grid.parse(label, written, spec.task, spec.allow_leakage, seed)
    return grids, ensembles


def _most_fits(spec: Spec, grids: Iterable[Grid]) -> int:
    """Count the fits of cross-validation from the spec alone, before the data is split."""
    inner = INNER_FOLDS if spec.cv.selection == "nested" else 0
    per_fold = sum(grid.size * (1 + inner if grid.size > 1 else 1) for grid in grids)
    return per_fold * len(spec.imputation) * spec.cv.folds * spec.cv.repeats


def _check_members(members: list[Grid]) -> None:
    """Refuse a member of an ensemble that sees test targets or gives no probabilities."""
    for grid in members:
        if grid.leaky:
            raise SettingError(f"{grid.label} sees test targets, so it cannot be a member")
        if grid.lacks.probabilities:
            where = " at some of its grid points" if grid.size > 1 else ""
            raise SettingError(
                f"{grid.label} gives no probabilities{where}, so there is nothing to average; "
                "leave it out"
            )
