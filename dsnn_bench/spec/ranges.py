"""`{range: [low, high]}`: the numbers that a search may draw for one setting."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dsnn_bench.core.errors import SettingError, unknown

_KEYS = ("range", "log")
_SIGNIFICANT_DIGITS = 3
"""A drawn number is rounded, so that it can be read in a table and copied into a spec."""


@dataclass(frozen=True)
class Range:
    """An interval to draw from, including both ends. If both are integers, so is every draw."""

    low: float
    high: float
    log: bool

    @classmethod
    def parse(cls, written: dict[str, Any]) -> Self:
        for key in written:
            if key not in _KEYS:
                raise SettingError(unknown("key", key, _KEYS), (key,))
        ends, log = written["range"], written.get("log", False)
        if not (isinstance(ends, list) and len(ends) == 2 and all(map(_is_finite_number, ends))):
            raise SettingError(f"expected two numbers, [low, high]; got {ends!r:.60}", ("range",))
        if not isinstance(log, bool):
            raise SettingError(f"expected true or false; got {log!r:.60}", ("log",))
        low, high = ends
        if low >= high:
            raise SettingError("the first number must be less than the second", ("range",))
        if not math.isfinite(high - low):
            raise SettingError("these numbers are too far apart; narrow the range", ("range",))
        if log and low <= 0:
            raise SettingError("with `log: true`, both numbers must be above 0", ("range",))
        return cls(low, high, log)

    def draw(self, rng: np.random.Generator) -> float:
        if isinstance(self.low, int) and isinstance(self.high, int):
            return min(math.floor(self._between(self.low, self.high + 1, rng)), self.high)
        value = self._between(self.low, self.high, rng)
        # A narrow range, such as 0.999 to 0.9999, needs more digits than its numbers suggest.
        scale = min(abs(value) or math.inf, self.high - self.low)
        rounded = round(value, _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(scale)))
        return float(min(max(rounded, self.low), self.high))

    def _between(self, low: float, high: float, rng: np.random.Generator) -> float:
        if self.log:
            return math.exp(rng.uniform(math.log(low), math.log(high)))
        return rng.uniform(low, high)


def _is_finite_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
