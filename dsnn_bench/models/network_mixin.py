"""The trained layers of the MLP and the DSNN."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal

from scipy.special import log_expit, softmax

from dsnn_bench.core.arrays import Array, Floats, Ints, class_indicators
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import CheckedBy, is_count
from dsnn_bench.learning.network.feedforward import Network, Objective
from dsnn_bench.learning.network.trainer import Training, train_with_early_stopping
from dsnn_bench.models.base import Learner
from dsnn_bench.table.table import Table


def layer_sizes(hidden: Any) -> tuple[int, ...]:
    sizes = tuple(hidden) if isinstance(hidden, list | tuple) else (hidden,)
    if not sizes or not all(map(is_count, sizes)):
        raise SettingError(f"expected a number of units, or one for each layer; got {hidden!r}")
    return sizes


_UNITS = {"type": "integer", "minimum": 1}
Hidden = Annotated[
    int | Sequence[int],
    CheckedBy(layer_sizes, {"anyOf": [_UNITS, {"type": "array", "items": _UNITS}]}),
]


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkMixin(Training, Learner):
    def _network_inputs(self, table: Table) -> Floats:
        raise NotImplementedError

    def _train(
        self, inputs: Floats, y: Array, groups: Ints | None, hidden: tuple[int, ...], seed: int
    ) -> Network:
        targets, strata, rng = self._targets(y), self._strata(y), generator(seed, "network")
        return train_with_early_stopping(inputs, targets, strata, groups, hidden, self, rng)

    def _targets(self, y: Array) -> Floats:
        return class_indicators(y)

    def _idle_training_settings(self) -> dict[str, str]:
        return {} if self.dropout else {"inverted_dropout": "with a `dropout` over 0"}

    def _network_bytes(self, inputs: int, hidden: tuple[int, ...]) -> float:
        weights = sum(float(a) * b for a, b in pairwise((inputs, *hidden)))
        return 28 * weights + 20.0 * min(self.batch_size, 10**5) * sum(hidden)


@dataclass(kw_only=True, eq=False, repr=False)
class LinearOutput(NetworkMixin):
    """For a regressor."""

    loss: Literal["squared"] = "squared"

    def objective(self) -> Objective:
        return "linear_squared"

    def _targets(self, y: Array) -> Floats:
        return y[:, None]

    def _values(self, table: Table) -> Floats:
        return self.network_.logits(self._network_inputs(table))[:, 0]


def class_probabilities(network: Network, inputs: Floats) -> Floats:
    """The independent sigmoid outputs, divided by their sum."""
    return softmax(log_expit(network.logits(inputs)), axis=1)
