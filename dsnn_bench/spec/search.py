"""`search: N`: draw a label's grid points from its ranges, its lists and its stock space."""

import itertools
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, Self

from dsnn_bench.core.errors import KeyPath, SettingError, under
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import is_count
from dsnn_bench.kinds.nested_settings import is_range, ranges_within
from dsnn_bench.kinds.record import ModelKind
from dsnn_bench.kinds.synonyms import names_of
from dsnn_bench.spec.axes import Axes, axes_of, point_with, varies
from dsnn_bench.spec.ranges import Range

SEARCH = "search"
MOST_DRAWS = 10_000
_MOST_REPEATS = 2000
"""After this many draws in a row that repeat earlier ones, the space counts as used up."""

Point = dict[str, Any]


@dataclass(frozen=True)
class Search:
    count: int
    seed: int
    written: dict[str, Any]
    """The label's own settings."""
    stock: dict[str, Any]
    """The part of the model's stock space that those do not replace."""

    @classmethod
    def parse(
        cls, count: Any, seed: int, written: dict[str, Any], kind: ModelKind, known: Collection[str]
    ) -> Self:
        """`known` names the model's settings for this task. Its space may serve both tasks."""
        if not is_count(count) or count > MOST_DRAWS:
            problem = f"expected a number of draws from 1 to {MOST_DRAWS:,}; got {count!r:.60}"
            raise SettingError(problem, (SEARCH,))
        for keys, value in ranges_within(written):
            with under(*keys):
                Range.parse(value)
        stock = {k: v for k, v in kind.space.items() if k in known and k not in written}
        if "params" in kind.space and "params" in written:
            stock["params"] = _stock_params(kind, written["params"])
        search = cls(count, seed, written, stock)
        if not any(map(varies, search.axes.values())):
            raise SettingError(
                "there is nothing to draw; give a setting a list, or a range such as "
                "{range: [1, 10]}",
                (SEARCH,),
            )
        return search

    @property
    def axes(self) -> Axes:
        return axes_of(self.written) | axes_of(self.stock)

    def points(self, idle_settings_of: Callable[[Point], Collection[str]]) -> list[Point]:
        """Different draws, and fewer than were asked for only if the space has no more."""
        points: dict[str, Point] = {}
        repeats = 0
        for point in self._draws():
            # A drawn kernel may leave a stock setting such as `gamma` with no effect.
            idle = self.stock.keys() & set(idle_settings_of(point))
            point = {name: value for name, value in point.items() if name not in idle}
            repeats = repeats + 1 if repr(point) in points else 0
            points.setdefault(repr(point), point)
            if len(points) == self.count or repeats == _MOST_REPEATS:
                break
        return list(points.values())

    def _draws(self) -> Iterator[Point]:
        """The first draw leaves out the stock space, so that the model keeps its defaults."""
        own_axes, stock_axes = axes_of(self.written), axes_of(self.stock)
        yield self._drawn(self.written, own_axes, 0)
        for index in itertools.count(1):
            own = self._drawn(self.written, own_axes, index)
            stock = self._drawn(self.stock, stock_axes, index)
            point = stock | own
            if "params" in stock:
                point["params"] = stock["params"] | (own.get("params") or {})
            yield point

    def _drawn(self, settings: dict[str, Any], axes: Axes, index: int) -> Point:
        """Each value has a seed of its own, so it changes with neither `count` nor other ranges."""
        chosen = {}
        for keys, values in axes.items():
            choice = generator(self.seed, SEARCH, index, *keys).integers(len(values))
            chosen[keys] = self._with_numbers(values[choice], index, keys)
        return point_with(settings, chosen)

    def _with_numbers(self, value: Any, index: int, keys: KeyPath) -> Any:
        """Replace every range within a value by a number that is drawn from it."""
        if is_range(value):
            return Range.parse(value).draw(generator(self.seed, "range", index, *keys))
        if isinstance(value, list):
            return [self._with_numbers(v, index, (*keys, str(at))) for at, v in enumerate(value)]
        if isinstance(value, dict):
            items = {k: self._with_numbers(v, index, (*keys, str(k))) for k, v in value.items()}
            return type(value)(items)
        return value


def _stock_params(kind: ModelKind, written: Any) -> dict[str, Any]:
    """Those that the label does not set, by any of their names."""
    param_sets = written if isinstance(written, list) else [written]
    given = {name for params in param_sets for name in params or ()}
    return {
        name: value
        for name, value in kind.space["params"].items()
        if given.isdisjoint(names_of(kind.name, name))
    }
