"""All that the rest of the package needs to know of one kind of model."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

TypeNames = Mapping[str, str]
"""Maps a module to the names of some of its classes, separated by spaces."""
Space = Mapping[str, Any]
"""Settings with ranges and lists, as a spec writes them."""


@dataclass(frozen=True, eq=False)
class ModelKind:
    """The record of one kind of model.

    It gives its classes by name, so that a report can read it without importing any model.
    """

    name: str
    """The model's name in a spec."""
    noun: str
    """The model's name in the methods paragraph of a report."""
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
    """Whether the model sees test targets. Such a diagnostic is never ranked or saved."""

    @property
    def class_names(self) -> dict[str, str]:
        """The name of the estimator class for each task that the model supports."""
        names = {"classification": self.classifier, "regression": self.regressor}
        return {task: name for task, name in names.items() if name}

    def class_for(self, task: str) -> type[Any]:
        """Import the model's `Learner` class for a task. Its annotated fields are the settings."""
        return getattr(importlib.import_module(self.module), self.class_names[task])

    @property
    def stored_types(self) -> set[str]:
        """The import paths of the model's own classes, and of the types in `stores`."""
        return paths_of({self.module: " ".join(self.class_names.values())}) | paths_of(self.stores)


def paths_of(types: TypeNames) -> set[str]:
    """Return the full import path of each of these types."""
    return {f"{module}.{name}" for module, names in types.items() for name in names.split()}
