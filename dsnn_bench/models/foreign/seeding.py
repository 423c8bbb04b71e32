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
    """None if it takes no seed, or has been given one. XGBoost takes its own among **kwargs."""
    accepted = inspect.signature(kind).parameters
    if any(params.get(name) is not None for name in (_SEED, *_OTHER_NAMES)):
        return None
    is_splitter = hasattr(kind, "get_n_splits")
    if is_splitter and "shuffle" in accepted and not params.get("shuffle"):
        return None  # A splitter that does not shuffle refuses a seed.
    if _SEED in accepted:
        return _SEED
    if unset := [n for n in _OTHER_NAMES if n in accepted and accepted[n].default is None]:
        return unset[0]
    return _SEED if may_guess and takes_any_argument(kind) else None


def is_seed_a_guess(kind: type, params: Mapping[str, Any]) -> bool:
    """Its **kwargs may also be for something that takes no seed."""
    return seed_argument(kind, params, True) != seed_argument(kind, params, False)


def takes_any_argument(kind: type) -> bool:
    return any(p.kind == p.VAR_KEYWORD for p in inspect.signature(kind).parameters.values())


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """For code that draws from NumPy's or Python's own generator. The caller's is restored."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
