"""Rewrite what a spec file of an earlier release may say, and a spec no longer does.

A file is stored data, so it keeps its meaning. A dict is part of a program, and is not migrated.
"""

import inspect
import logging
import sys
from collections.abc import Callable
from typing import Any

from dsnn_bench.core.importing import SCRIPT
from dsnn_bench.core.levels import match_levels
from dsnn_bench.models.foreign.description import pack
from dsnn_bench.models.foreign.libraries import weighs_classes
from dsnn_bench.spec.sections import Spec
from dsnn_bench.tasks.classification import Classification
from dsnn_bench.tasks.task import Task

log = logging.getLogger(__name__)

Rule = Callable[[str, Any], Any]
"""Takes a setting's name and value, and returns the value as it is written today."""


def with_script_classes(spec: Spec) -> Spec:
    """Replace a path such as `__main__.Mine` by that class of the running script."""

    def with_class(name: str, value: Any) -> Any:
        if name not in ("estimator", "steps") or not isinstance(value, str):
            return value
        module, _, class_name = value.rpartition(".")
        defined = getattr(sys.modules[SCRIPT], class_name, None) if module == SCRIPT else None
        return pack(defined) if inspect.isclass(defined) else value

    return _migrated(spec, with_class)


def with_class_names(spec: Spec, task: Task) -> Spec:
    """Name the classes of a `class_weight` that numbers them from 0, and names none of them."""
    if not isinstance(task, Classification):
        return spec
    by_number = {str(index): name for index, name in enumerate(task.classes)}

    def with_names(name: str, value: Any) -> Any:
        if not (weighs_classes(name, value) and value.keys() <= by_number.keys()):
            return value
        if set(match_levels(list(value), task.classes)) != {None}:
            return value
        named = {by_number[number]: weight for number, weight in value.items()}
        log.warning("`%s` numbers its classes; write their names: %s", name, ", ".join(named))
        return named

    return _migrated(spec, with_names)


def _migrated(spec: Spec, rule: Rule) -> Spec:
    return spec.model_copy(update={"models": _rewritten("models", spec.models, rule)})


def _rewritten(name: str, value: Any, rule: Rule) -> Any:
    """Apply a rule to a setting at any depth, and to each item if it is a list."""
    if isinstance(value, list):
        return [_rewritten(name, item, rule) for item in value]
    if isinstance(value, dict):
        value = {key: _rewritten(key, item, rule) for key, item in value.items()}
    return rule(name, value)
