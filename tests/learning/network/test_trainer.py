import numpy as np
import pytest
from scipy.special import expit

from dsnn_bench.learning.network.feedforward import Backpropagation, Dropout, Network, squash
from dsnn_bench.learning.network.trainer import SGD, Adam, Training, train
from dsnn_bench.learning.validation import hold_out

UNITS = {
    "logistic": lambda sums: expit(sums) - 0.5,
    "uncentred_logistic": expit,
    "relu": lambda sums: np.maximum(sums, 0),
}


class FixedMasks:
    def __init__(self, keep, inverted=True):
        self.keep, self.training_divisor = keep, keep if inverted else 1

    def mask(self, signal):
        return (np.random.default_rng(signal.size).random(signal.shape) < self.keep).astype("uint8")


def textbook_loss(network, parameters, inputs, targets, loss, dropout):
    *hidden, last = network.layers(parameters)
    for layer in hidden:
        sums = inputs @ layer[:-1] + layer[-1]
        inputs = UNITS[network.unit](sums)
        inputs = inputs * dropout.mask(inputs) / dropout.training_divisor
    outputs = expit(inputs @ last[:-1] + last[-1])
    if loss == "squared":
        return ((outputs - targets) ** 2).sum() / 2 / len(inputs)
    return -(targets * np.log(outputs) + (1 - targets) * np.log1p(-outputs)).sum() / len(inputs)


@pytest.mark.parametrize("hidden", [(), (5,), (5, 4, 6)])
@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("loss", ["cross_entropy", "squared"])
@pytest.mark.parametrize("dropout", [FixedMasks(1), FixedMasks(0.6), FixedMasks(0.6, False)])
def test_gradient_matches_finite_differences(hidden, unit, loss, dropout):
    rng, sizes = np.random.default_rng(0), (3, *hidden, 2)
    parameters = rng.normal(scale=0.6, size=Network.random(sizes, unit, rng).parameters.size)
    network = Network(sizes, unit, np.float32(parameters))
    inputs, targets = rng.normal(size=(7, 3)), np.eye(2)[rng.integers(2, size=7)]

    def at(point, dropout=dropout):
        return textbook_loss(network, point, inputs, targets, loss, dropout)

    steps = 1e-6 * np.eye(len(parameters))
    expected = [(at(parameters + step) - at(parameters - step)) / 2e-6 for step in steps]
    backpropagate = Backpropagation(network, loss, dropout, rows=10)  # a short, last batch
    found = backpropagate(network.extend(np.float32(inputs)), np.float32(targets))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)
    assert network.loss(inputs, targets, loss) == pytest.approx(at(parameters, FixedMasks(1)))


def test_the_thesis_recipe_equals_a_plain_version_of_its_algorithm(monkeypatch):
    """Small normal weights, plain descent, masks in training, and halved units in prediction."""
    rng, masks = np.random.default_rng(0), FixedMasks(0.5)
    inputs, targets = np.tile(rng.random(3), (8, 1)), np.tile([1.0, 0], (8, 1))  # in any order
    monkeypatch.setattr(Dropout, "mask", lambda self, signal: masks.mask(signal))
    recipe = Training(
        unit="uncentred_logistic", optimizer="sgd", learning_rate=0.3, initial_sd=0.1,
        dropout=0.5, inverted_dropout=False, epochs=20,
    )  # fmt: skip
    falling = iter(range(20, 0, -1))
    found = train(inputs, targets, (6,), recipe, lambda _: next(falling), np.random.default_rng(1))

    rng, mask = np.random.default_rng(1), masks.mask(np.empty((8, 6)))
    w1, w2, b1, b2 = rng.normal(0, 0.1, (3, 6)), rng.normal(0, 0.1, (6, 2)), 0, 0
    for _ in range(20):
        hidden = expit(inputs @ w1 + b1)
        delta2 = (expit(hidden * mask @ w2 + b2) - targets) / 8
        delta1 = delta2 @ w2.T * hidden * (1 - hidden) * mask
        w2, b2 = w2 - 0.3 * (hidden * mask).T @ delta2, b2 - 0.3 * delta2.sum(axis=0)
        w1, b1 = w1 - 0.3 * inputs.T @ delta1, b1 - 0.3 * delta1.sum(axis=0)
    expected = 0.5 * expit(inputs @ w1 + b1) @ w2 + b2
    np.testing.assert_allclose(found.logits(inputs), expected, atol=1e-5)


def test_adam_equals_the_textbook_form():
    rng, size = np.random.default_rng(0), 1003  # whole vectors, and a remainder
    found, expected, mean, square = np.zeros(size, np.float32), np.zeros(size), 0, 0
    adam = Adam(found, 0.01)
    for step in range(1, 300):
        gradient = rng.standard_normal(size, np.float32) * np.float32(1e-3)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        adam.step(gradient)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_sgd():
    parameters = np.ones(2, np.float32)
    SGD(parameters, 0.5).step(np.float32([1, -2]))
    assert parameters.tolist() == [0.5, 2]


def test_dropout_drops_each_unit_at_its_rate():
    dropout = Dropout(0.25, 50, np.random.default_rng(0))
    masks = np.array([dropout.mask(np.empty((5, 10))) for _ in range(4000)])
    np.testing.assert_allclose(masks.mean(axis=0), 0.75, atol=0.03)


def test_dropout_at_rate_0_keeps_every_unit():
    assert Dropout(0, 50, np.random.default_rng(0)).mask(np.empty((5, 10))).all()


def test_early_stopping_restores_the_best_epoch():
    rng, seen, scores = np.random.default_rng(0), [], iter([5, 3, 4, 1, 2, 2, 2, 0])

    def validation_score(network):
        seen.append(network.parameters.copy())
        return next(scores)

    network = train(
        rng.normal(size=(20, 3)),
        np.eye(2)[[0, 1] * 10],
        (4,),
        Training(patience=3),
        validation_score,
        rng,
    )
    assert len(seen) == 7
    assert network.parameters.dtype == np.float32
    np.testing.assert_array_equal(network.parameters, seen[3])


def test_the_validation_split_is_stratified_and_spares_rare_classes():
    y = np.repeat([0, 1, 2], [100, 20, 1])
    held = hold_out(y, None, 0.15, np.random.default_rng(0))
    assert np.bincount(y[held], minlength=3).tolist() == [15, 3, 0]


def test_tanh_in_float32_is_within_a_few_roundings_of_the_true_one():
    edges = [0, 1e-30, -1e-30, 3e38, np.inf, -np.inf, np.nan]
    values = np.float32([[*np.linspace(-12, 12, 100_001), *edges]])
    expected = np.tanh(np.float64(values))
    np.testing.assert_allclose(squash("logistic", values), expected, rtol=4e-7, atol=0)
