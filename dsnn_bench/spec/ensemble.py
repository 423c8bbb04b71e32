"""A label with `members`, which averages the predictions of other labels."""

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from dsnn_bench.core.errors import SettingError, under, unknown
from dsnn_bench.core.levels import match_all
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.spec.grid import Grid

MEMBERS = "members"
WEIGHTS = "weights"
WEIGHTINGS = ("equal", "greedy")


@dataclass(frozen=True)
class Ensemble:
    """A label that averages its members' predictions, with equal or greedily chosen weights."""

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


def describes_ensemble(written: Mapping[str, Any]) -> bool:
    return MEMBERS in written or str(written.get("model")).lower() == ENSEMBLE.name


def _members(written: Any, labels: Sequence[str]) -> list[str]:
    names = written if isinstance(written, list) else [written]
    if not names or not all(isinstance(name, str) for name in names):
        raise SettingError("expected labels of this spec, such as [WSNN, Boosting]")
    members = []
    for name, index in zip(names, match_all(names, labels), strict=True):
        if index is None:
            raise SettingError(unknown("label", name, labels))
        members.append(labels[index])
    if len(set(members)) < len(members):
        raise SettingError("a member is listed twice")
    return members


def refuse_cycles(ensembles: Mapping[str, Ensemble]) -> None:
    members_by_label = {label: ensemble.members for label, ensemble in ensembles.items()}
    try:
        graphlib.TopologicalSorter(members_by_label).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"these members make a cycle, {' -> '.join(cycle)}; remove one"
        raise SettingError(problem, (cycle[0], MEMBERS)) from None


def with_members(labels: Sequence[str], ensembles: Mapping[str, Ensemble]) -> set[str]:
    """Return these labels together with the members of any ensemble among them, at any depth."""
    needed = set(labels)
    for label in labels:
        if label in ensembles:
            needed |= with_members(ensembles[label].members, ensembles)
    return needed


def check_members(ensemble: Ensemble, grids: Sequence[Grid]) -> None:
    """Refuse a member that sees test targets or gives no probabilities.

    The grids must already have been checked, because only then is `lacks_probabilities` set.
    """
    with under(ensemble.label, MEMBERS):
        for grid in grids:
            if grid.label not in ensemble.members:
                continue
            if grid.leaky:
                raise SettingError(f"{grid.label} sees test targets, so it cannot be a member")
            if grid.lacks_probabilities:
                where = " at some of its grid points" if grid.size > 1 else ""
                raise SettingError(
                    f"{grid.label} gives no probabilities{where}, so there is nothing to average; "
                    "leave it out"
                )
