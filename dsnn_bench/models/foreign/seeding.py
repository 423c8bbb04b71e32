"""Give a foreign estimator the run's seed, in whichever way it takes one."""

import inspect
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

_SEED = "random_state"
_OTHER_NAMES = ("seed", "random_seed")


def seed_argument(kind: type, params: Mapping[str, Any], may_guess: bool) -> str | None:
    """Return the name under which a class takes a seed, or None if it takes none or has one.

    With `may_guess`, a class with **kwargs is assumed to take `random_state`, as XGBoost does.
    """
    accepted = inspect.signature(kind).parameters
    if any(params.get(name) is not None for name in (_SEED, *_OTHER_NAMES)):
        return None
    is_splitter = hasattr(kind, "get_n_splits")
    if is_splitter and "shuffle" in accepted and not params.get("shuffle"):
        return None  # A splitter that does not shuffle refuses a seed.
    if _SEED in accepted:
        return _SEED
    for name in _OTHER_NAMES:
        if name in accepted and accepted[name].default is None:
            return name
    return _SEED if may_guess and takes_any_argument(kind) else None


def is_seed_a_guess(kind: type, params: Mapping[str, Any]) -> bool:
    """Return whether the seed would go into **kwargs, which may be for something else."""
    return seed_argument(kind, params, True) != seed_argument(kind, params, False)


def takes_any_argument(kind: type) -> bool:
    parameters = inspect.signature(kind).parameters.values()
    return any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed NumPy's and Python's global generators within the block, and then restore them."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
