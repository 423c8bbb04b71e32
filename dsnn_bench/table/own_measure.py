"""A column's `measure: {function: f}`, where f(a, b) gives the similarity of two cells."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dsnn_bench.core.errors import SettingError, failure_of

Cell = str | float
Function = Callable[[Any, Any], float]

_PAIRS_REMEMBERED = 2**20
_CELLS_CHECKED = 20
_ROUNDING = 1e-9

# A typed table holds only numbers, yet the function must see a level that training never saw. So
# each such level gets a negative code, which is the same in every table of this process.
_unused_codes = itertools.count(-2, -1)
_code_of_unseen: dict[str, int] = {}
_unseen_of_code: dict[int, str] = {}


def code_of_unseen(level: str) -> int:
    code = _code_of_unseen.setdefault(level, next(_unused_codes))
    _unseen_of_code[code] = level
    return code


def level_of(code: float, levels: Sequence[str]) -> str:
    return levels[round(code)] if code >= 0 else _unseen_of_code[round(code)]


@dataclass(frozen=True)
class OwnMeasure:
    """Holds the function itself and never its name, so that a model file cannot import by one."""

    function: Function

    @property
    def fingerprint(self) -> str:
        """Identifies the function for the stages that fits share within one process."""
        return str(id(self.function))

    def between(self, a: Any, b: Any) -> float:
        return _similarity(self.function, a, b) if a <= b else _similarity(self.function, b, a)

    def check(self, cells: Sequence[Cell]) -> None:
        """Refuse a function that is out of range or not symmetric, on a sample of these cells."""
        sample = cells[:: max(1, len(cells) // _CELLS_CHECKED)]
        for a, b in itertools.combinations_with_replacement(sample, 2):
            forth, back = _similarity(self.function, a, b), _similarity(self.function, b, a)
            if abs(forth - back) > _ROUNDING:
                raise SettingError(
                    f"{_call(self.function, a, b)} is {forth:g}, but {back:g} the other way round; "
                    "a similarity must be symmetric"
                )


@functools.lru_cache(_PAIRS_REMEMBERED)
def _similarity(function: Function, a: Cell, b: Cell) -> float:
    try:
        similarity = float(function(a, b))
    except (Exception, SystemExit) as error:
        raise SettingError(failure_of(_call(function, a, b), error)) from None
    if not -_ROUNDING <= similarity <= 1 + _ROUNDING:
        problem = f"{_call(function, a, b)} is {similarity:g}; a similarity must be from 0 to 1"
        raise SettingError(problem)
    return min(max(similarity, 0.0), 1.0)


def _call(function: Function, a: Cell, b: Cell) -> str:
    return f"{getattr(function, '__name__', function)}({a!r}, {b!r})"
