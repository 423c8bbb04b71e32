"""A column's `measure: {function: f}`, where f(a, b) gives the similarity of two cells."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from dsnn_bench.core.arrays import Array
from dsnn_bench.core.errors import SettingError, failure_of

Cell = str | float
Function = Callable[[Any, Any], float]

_PAIRS_REMEMBERED = 2**20
_CELLS_CHECKED = 12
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


class OwnMeasure:
    """Holds the function itself and never its name, so that a model file cannot import by one."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._remembered = functools.lru_cache(_PAIRS_REMEMBERED)(self._similarity)
        self._checked: list[tuple[Cell, Cell, float]] = []

    @property
    def fingerprint(self) -> str:
        """Identifies the function for the stages that fits share within one process."""
        return str(id(self.function))

    def __call__(self, first: Array, second: Array) -> list[float]:
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return [self._remembered(min(pair), max(pair)) for pair in pairs]

    def check(self, cells: Sequence[Cell]) -> None:
        """Refuse a function that is out of range or not symmetric, on a sample of these cells."""
        sample = cells[:: max(1, len(cells) // _CELLS_CHECKED)]
        pairs = itertools.combinations_with_replacement(sample, 2)
        self._checked = [(a, b, self._remembered(a, b)) for a, b in pairs]
        for a, b, forth in self._checked:
            if abs(forth - (back := self._remembered(b, a))) > _ROUNDING:
                raise SettingError(
                    f"{self._call(a, b)} is {forth:g}, but {back:g} the other way round; a "
                    "similarity must be symmetric"
                )

    def __getstate__(self) -> dict[str, Any]:
        return {"function": self.function, "checked": self._checked}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Refuse a function that was edited after training, as the model would be another."""
        OwnMeasure.__init__(self, state["function"])
        self._checked = state["checked"]
        for a, b, trained_with in self._checked:
            if abs((now := self._remembered(a, b)) - trained_with) > _ROUNDING:
                raise SettingError(
                    f"{self._call(a, b)} is now {now:g}, but was {trained_with:g} in training; "
                    "undo that edit, or train the model again"
                )

    def _similarity(self, a: Cell, b: Cell) -> float:
        try:
            similarity = float(self.function(a, b))
        except (Exception, SystemExit) as error:
            raise SettingError(failure_of(self._call(a, b), error)) from None
        if not -_ROUNDING <= similarity <= 1 + _ROUNDING:
            problem = f"{self._call(a, b)} is {similarity:g}; a similarity must be from 0 to 1"
            raise SettingError(problem)
        return min(max(similarity, 0.0), 1.0)

    def _call(self, a: Cell, b: Cell) -> str:
        return f"{getattr(self.function, '__name__', self.function)}({a!r}, {b!r})"
