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

# For the rough estimate of a fit's memory.
_BYTES_PER_WEIGHT = 28
_BYTES_PER_ACTIVATION = 20.0
_MOST_BATCH_ROWS = 10**5


def layer_sizes(hidden: Any) -> tuple[int, ...]:
    """Check the setting `hidden`, and return the number of units in each hidden layer."""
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
    """A mixin for the models that train a network by backpropagation.

    Parameters
    ----------
    unit
        The hidden units' activation function. "logistic" is the logistic function less 0.5, so that
        it is centred on 0.
    loss
        The loss of the sigmoid outputs.
    optimizer
        The rule that updates the weights: Adam, or stochastic gradient descent.
    learning_rate
        The optimizer's step size.
    batch_size
        The number of rows in a mini-batch.
    initial_sd
        The standard deviation of normally distributed initial weights. With None, they are scaled
        to the size of each layer.
    dropout
        The share of the hidden units that each training step drops, from 0 to under 1.
    inverted_dropout
        If True, training divides by the share of units that are kept. If False, prediction
        multiplies by that share.
    epochs
        The greatest number of passes over the training rows.
    patience
        Training stops after this many epochs in which the validation loss has not improved. The
        weights of the best epoch are then restored.
    validation
        The share of the training rows that is held out to decide when to stop. With 0, the
        training loss decides.
    """

    def _network_inputs(self, table: Table) -> Floats:
        raise NotImplementedError

    def _train(
        self, inputs: Floats, y: Array, groups: Ints | None, hidden: tuple[int, ...], seed: int
    ) -> Network:
        targets, strata = self._targets(y), self._strata(y)
        rng = generator(seed, "network")
        return train_with_early_stopping(inputs, targets, strata, groups, hidden, self, rng)

    def _targets(self, y: Array) -> Floats:
        return class_indicators(y)

    def _idle_training_settings(self) -> dict[str, str]:
        return {} if self.dropout else {"inverted_dropout": "with a `dropout` over 0"}

    def _network_bytes(self, inputs: int, hidden: tuple[int, ...]) -> float:
        """Estimate the memory needed to train a network with layers of these sizes."""
        weights = sum(float(below) * above for below, above in pairwise((inputs, *hidden)))
        batch_rows = min(self.batch_size, _MOST_BATCH_ROWS)
        return _BYTES_PER_WEIGHT * weights + _BYTES_PER_ACTIVATION * batch_rows * sum(hidden)


@dataclass(kw_only=True, eq=False, repr=False)
class LinearOutput(NetworkMixin):
    """A mixin that gives a regressor's network one linear output.

    Parameters
    ----------
    loss
        The loss of the linear output. A regressor has only the squared error.
    """

    loss: Literal["squared"] = "squared"

    def objective(self) -> Objective:
        return "linear_squared"

    def _targets(self, y: Array) -> Floats:
        return y[:, None]

    def _values(self, table: Table) -> Floats:
        return self.network_.logits(self._network_inputs(table))[:, 0]


def class_probabilities(network: Network, inputs: Floats) -> Floats:
    """Return the network's independent sigmoid outputs, divided by their sum in each row."""
    return softmax(log_expit(network.logits(inputs)), axis=1)
