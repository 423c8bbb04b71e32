"""The multilayer perceptron."""

from dataclasses import dataclass

from dsnn_bench.core.arrays import Array, Floats
from dsnn_bench.core.docstrings import documented
from dsnn_bench.models.classifier import Classifier
from dsnn_bench.models.encoded import Encoded
from dsnn_bench.models.footprint import Footprint, Size
from dsnn_bench.models.network_mixin import (
    Hidden,
    LinearOutput,
    NetworkMixin,
    class_probabilities,
    layer_sizes,
)
from dsnn_bench.models.regressor import Regressor
from dsnn_bench.table.table import Table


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

    def idle_settings(self) -> dict[str, str]:
        return self._idle_training_settings()

    def _fit(self, table: Table, y: Array, seed: int) -> None:
        inputs = self._learn_numbers(table)
        self.network_ = self._train(inputs, y, table.groups, layer_sizes(self.hidden), seed)

    def _network_inputs(self, table: Table) -> Floats:
        return self._numbers(table)

    def footprint(self, size: Size) -> Footprint:
        network = self._network_bytes(size.widths[self.encode], layer_sizes(self.hidden))
        return max(super().footprint(size), Footprint(network, "hidden"))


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

    def _scores(self, table: Table) -> Floats:
        return class_probabilities(self.network_, self._network_inputs(table))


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
