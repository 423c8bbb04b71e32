"""All that the rest of the package needs to know of one kind of model."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

TypeNames = Mapping[str, str]
"""By module, the names of some of its classes, with spaces between them."""
Space = Mapping[str, Any]
"""Settings with ranges and lists, as a spec writes them."""


@dataclass(frozen=True, eq=False)
class ModelKind:
    """Classes are given by name, so that a report can read a record and import no model."""

    name: str
    """What a spec calls it."""
    noun: str
    """What a methods paragraph calls it."""
    module: str
    classifier: str
    regressor: str | None = None
    stores: TypeNames = field(default_factory=dict)
    """The types that its model file holds, besides its own classes and those of every model."""
    space: Space = field(default_factory=dict)
    """The stock space: what `search` draws from, unless the spec gives that setting."""
    tolerance: float = 0.5
    """How far `verify` lets a score move: points of accuracy, or percent of the baseline's RMSE."""
    leaks: bool = False
    """Whether it sees test targets. It is then a diagnostic, and is never ranked or saved."""

    @property
    def class_names(self) -> dict[str, str]:
        """By task."""
        names = {"classification": self.classifier, "regression": self.regressor}
        return {task: name for task, name in names.items() if name}

    def class_for(self, task: str) -> type[Any]:
        """A `Learner`. Its annotated fields are the model's settings."""
        return getattr(importlib.import_module(self.module), self.class_names[task])

    @property
    def stored_types(self) -> set[str]:
        return paths_of({self.module: " ".join(self.class_names.values())}) | paths_of(self.stores)


def paths_of(types: TypeNames) -> set[str]:
    return {f"{module}.{name}" for module, names in types.items() for name in names.split()}
