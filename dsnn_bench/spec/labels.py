"""Read a spec's `models` into grids and ensembles, and keep those that were asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dsnn_bench.core.errors import SettingError, under, unknown
from dsnn_bench.core.levels import match_all
from dsnn_bench.scoring.designs import INNER_FOLDS
from dsnn_bench.spec.axes import MOST_FITS
from dsnn_bench.spec.ensemble import (
    Ensemble,
    check_members,
    describes_ensemble,
    refuse_cycles,
    with_members,
)
from dsnn_bench.spec.experiment import Request
from dsnn_bench.spec.grid import Grid
from dsnn_bench.spec.grid_code import checked
from dsnn_bench.spec.sections import Spec


class Labels(NamedTuple):
    """The labels of a spec that are to run."""

    asked_for: list[str]
    grids: list[Grid]
    """The grids that were asked for, and those that a requested ensemble needs as members."""
    ensembles: list[Ensemble]


def read_labels(spec: Spec, request: Request, folder: Path) -> Labels:
    with under("models"):
        grids, ensembles = _parse(spec, spec.cv.seed if request.seed is None else request.seed)
        refuse_cycles(ensembles)
        asked_for = select("label", request.models, list(spec.models))
        needed = with_members(asked_for, ensembles)
        grids = [grid for grid in grids if grid.label in needed]
        if (fits := _most_fits(spec, grids)) > MOST_FITS:
            raise SettingError(
                f"{fits:,} fits, over the limit of {MOST_FITS:,}; shrink the grids, or `cv`"
            )
    grids = [checked(grid, folder) for grid in grids]
    chosen = [ensemble for label, ensemble in ensembles.items() if label in needed]
    with under("models"):
        for ensemble in chosen:
            check_members(ensemble, grids)
    return Labels(asked_for, grids, chosen)


def select(kind: str, wanted: Sequence[str] | None, names: list[str]) -> list[str]:
    """Return the names that an option such as `--models` asks for, in the spec's order."""
    if wanted is None:
        return names
    indices = match_all(wanted, names)
    if None in indices or not indices:
        unmatched = wanted[indices.index(None)] if indices else ""
        raise SettingError(unknown(kind, unmatched, names))
    return [name for index, name in enumerate(names) if index in indices]


def _parse(spec: Spec, seed: int) -> tuple[list[Grid], dict[str, Ensemble]]:
    grids, ensembles = [], {}
    for label, written in spec.models.items():
        with under(label):
            if not label.strip():
                raise SettingError("a model needs a label")
            if written and describes_ensemble(written):
                ensembles[label] = Ensemble.parse(label, written, list(spec.models))
            else:
                grids.append(Grid.parse(label, written, spec.task, spec.allow_leakage, seed))
    return grids, ensembles


def _most_fits(spec: Spec, grids: list[Grid]) -> int:
    """Count the fits of cross-validation from the spec alone, before the data is split."""
    inner = INNER_FOLDS if spec.cv.selection == "nested" else 0
    per_fold = sum(grid.size * (1 + inner if grid.size > 1 else 1) for grid in grids)
    return per_fold * len(spec.imputation) * spec.cv.folds * spec.cv.repeats
