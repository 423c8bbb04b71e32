"""The multilayer perceptron, whose trained layers the similarity networks have too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from scipy.special import log_expit, softmax

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.seeds import generator
from dsnn_bench.core.settings import CheckedBy, is_count
from dsnn_bench.learning.network.feedforward import Network, Objective
from dsnn_bench.learning.network.trainer import Training, train_with_early_stopping
from dsnn_bench.models.base import Encoded, Learner
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table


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
        self, inputs: Floats, table: Table, y: Array, hidden: tuple[int, ...], seed: int
    ) -> Network:
        targets, strata = self._targets(y), self._strata(y)
        rng = generator(seed, "network")
        return train_with_early_stopping(inputs, targets, strata, table, hidden, self, rng)

    def _scores(self, table: Table) -> Floats:
        """Return the network's independent sigmoid outputs, divided by their sum in each row."""
        return softmax(log_expit(self.network_.logits(self._network_inputs(table))), axis=1)

    def idle_settings(self) -> dict[str, str]:
        return {} if self.dropout else {"inverted_dropout": "with a `dropout` over 0"}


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

    def _values(self, table: Table) -> Floats:
        return self.network_.logits(self._network_inputs(table))[:, 0]


@dataclass(kw_only=True, eq=False, repr=False)
class MLP(NetworkMixin, Encoded):
    """What the multilayer perceptron classifier and regressor share.

    Parameters
    ----------
    hidden
        The number of hidden units, or a list with the number in each hidden layer.
    """

    effort = 4.0
    hidden: Hidden = 400

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        inputs = self._learn_numbers(table)
        self.network_ = self._train(inputs, table, y, layer_sizes(self.hidden), seed)

    def _network_inputs(self, table: Table) -> Floats:
        return self._numbers(table)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class MLPClassifier(MLP, Classifier):
    """A multilayer perceptron on encoded inputs, trained like the DSNN's upper layers.

    It has a sigmoid output for each class, and is trained by backpropagation with dropout and early
    stopping. The probabilities are the outputs divided by their sum.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> y = ["well"] * 15 + ["ill"] * 15
    >>> model = MLPClassifier(hidden=16, learning_rate=0.05, random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [25, 75], "smoker": ["no", "yes"]})).tolist()
    ['well', 'ill']
    """


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class MLPRegressor(LinearOutput, MLP, Regressor):
    """A multilayer perceptron with a linear output.

    It is trained on encoded inputs and the standardised target, by backpropagation with dropout and
    early stopping.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80, 2), "smoker": ["no", "yes"] * 15})
    >>> cost = 10 * X["age"] + 100 * (X["smoker"] == "yes")
    >>> model = MLPRegressor(hidden=32, learning_rate=0.02, random_state=0).fit(X, cost)
    >>> model.score(X, cost) > 0.8
    True
    """
