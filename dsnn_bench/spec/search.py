"""`search: N`: draw a label's grid points from its ranges, its lists and its stock space."""

import itertools
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from dsnn_bench.core.errors import KeyPath, SettingError, under
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import is_count
from dsnn_bench.kinds.clashes import fits_with
from dsnn_bench.kinds.nested_settings import is_range, ranges_within
from dsnn_bench.spec.axes import Axes, axes_of, point_with, varies
from dsnn_bench.spec.ranges import Range

SEARCH = "search"
MOST_DRAWS = 10_000
_MOST_REPEATS = 2000
"""After this many draws in a row that repeat earlier ones, the space counts as used up."""

Settings = dict[str, Any]


class Search(NamedTuple):
    asked_for: int
    points: list[Settings]
    """All different. They are fewer than were asked for only if the space has no more."""
    stock: Settings
    """The part of the model's stock space that some point drew from."""


@dataclass(frozen=True)
class Sampler:
    kind_name: str
    written: Settings
    """The label's own settings."""
    space: Settings
    """The model's stock space."""
    idle_settings_of: Callable[[Settings], Collection[str]]
    seed: int

    def search(self, count: Any) -> Search:
        if not is_count(count) or count > MOST_DRAWS:
            problem = f"expected a number of draws from 1 to {MOST_DRAWS:,}; got {count!r:.60}"
            raise SettingError(problem, (SEARCH,))
        self._check_ranges()
        points: dict[str, Settings] = {}
        used: set[KeyPath] = set()
        repeats = 0
        for own, stock in self._draws():
            point = _joined(own, stock)
            repeats = repeats + 1 if repr(point) in points else 0
            points.setdefault(repr(point), point)
            used |= axes_of(stock).keys()
            if len(points) == count or repeats == _MOST_REPEATS:
                break
        return Search(count, list(points.values()), _only(self.space, used))

    def _check_ranges(self) -> None:
        for keys, value in ranges_within(self.written):
            with under(*keys):
                Range.parse(value)
        if not self.space and not any(map(varies, axes_of(self.written).values())):
            raise SettingError(
                "there is nothing to draw; give a setting a list, or a range such as "
                "{range: [1, 10]}",
                (SEARCH,),
            )

    def _draws(self) -> Iterator[tuple[Settings, Settings]]:
        """The label's own settings, and the stock ones that go with them.

        The first draw has no stock settings, so that the model keeps its defaults.
        """
        own_axes, stock_axes = axes_of(self.written), axes_of(self.space)
        yield self._drawn(self.written, own_axes, 0), {}
        for index in itertools.count(1):
            own = self._drawn(self.written, own_axes, index)
            yield own, self._fitting(self._drawn(self.space, stock_axes, index), own)

    def _fitting(self, stock: Settings, own: Settings) -> Settings:
        """The stock settings that the label neither gives, nor rules out, nor leaves idle."""
        if "params" in stock:
            given = own.get("params") or {}
            params = stock["params"].items()
            return {"params": {k: v for k, v in params if fits_with(self.kind_name, k, given)}}
        left_out = {*own, *self.idle_settings_of(stock | own)}
        return {name: value for name, value in stock.items() if name not in left_out}

    def _drawn(self, settings: Settings, axes: Axes, index: int) -> Settings:
        """Each value has a seed of its own, so it changes with neither N nor the other ranges."""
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


def _joined(own: Settings, stock: Settings) -> Settings:
    if "params" in stock:
        return own | {"params": stock["params"] | (own.get("params") or {})}
    return stock | own


def _only(space: Settings, used: set[KeyPath]) -> Settings:
    if params := {k: v for k, v in space.get("params", {}).items() if ("params", k) in used}:
        return {"params": params}
    return {name: value for name, value in space.items() if (name,) in used}
