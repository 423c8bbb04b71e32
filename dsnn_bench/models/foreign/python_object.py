"""A class, an estimator or a function that a spec holds, when it is given from Python."""

import inspect
import re
from dataclasses import dataclass, field
from typing import Any, Self

import cloudpickle
from sklearn.base import BaseEstimator, clone

from dsnn_bench.core.errors import SettingError
from dsnn_bench.models.foreign.code import Modules
from dsnn_bench.models.foreign.libraries import concerns_classes
from dsnn_bench.models.foreign.object_content import ObjectContent

_MOST_CHARACTERS = 2000


@dataclass(frozen=True, repr=False)
class PythonObject:
    """A pickled copy of an object in a spec, with its hash.

    The copy is made at once, so that no later change in a notebook reaches a run under way.
    """

    text: str
    """How tables and `run.json` show it."""
    fingerprint: str
    modules: Modules
    is_estimator: bool
    class_params: dict[str, Any]
    """An estimator's parameters that concern particular classes, such as `class_weight`."""
    packed: bytes = field(compare=False)

    @classmethod
    def pack(cls, value: Any) -> Self:
        is_estimator = hasattr(value, "get_params") and not inspect.isclass(value)
        try:
            # Drop what an estimator has already learnt, as that may come from the test folds.
            unfitted = clone(value) if is_estimator else value
            params = unfitted.get_params(deep=True) if is_estimator else {}
            packed, content = cloudpickle.dumps(unfitted), ObjectContent(unfitted)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise SettingError(f"cannot copy it for the workers ({problem})") from None
        modules = Modules(frozenset(content.estimator_modules), frozenset(content.other_modules))
        class_params = {name: item for name, item in params.items() if concerns_classes(name, item)}
        return cls(_text(unfitted), content.hash, modules, is_estimator, class_params, packed)

    def unpack(self) -> Any:
        """Return a new copy of the object.

        Only a worker may call this. In a notebook's process, it would overwrite the user's class.
        """
        return cloudpickle.loads(self.packed)

    def __repr__(self) -> str:
        return self.text


def _text(value: Any) -> str:
    """Return the object's name or repr on one line, without any memory address."""
    if inspect.isclass(value) or inspect.isroutine(value):
        return str(value.__name__)
    if type(value).__repr__ is BaseEstimator.__repr__:
        shown = value.__repr__(N_CHAR_MAX=_MOST_CHARACTERS)
    else:
        shown = repr(value)
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", shown).split())
