"""Quick models, stable and unstable. Each returns a function that predicts new rows.

That function gives the probability of class 1, or the number.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import spatial, special
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from dsnn_bench.core.arrays import Array, Floats

Model = Callable[[Floats], Floats]
Columns = Sequence[int]
_RIDGE = 0.1


def discriminant(columns: Columns, X: Floats, y: Array) -> Model:
    """A linear discriminant that knows the columns' variance."""
    well, ill = (X[y == label][:, columns].mean(axis=0) for label in (0, 1))
    cut = (ill - well) @ (ill + well) / 2 - special.logit(y.mean())
    return lambda new: special.expit(new[:, columns] @ (ill - well) - cut)


def least_squares(columns: Columns, X: Floats, y: Array) -> Model:
    means = X[:, columns].mean(axis=0)
    slopes = np.linalg.lstsq(X[:, columns] - means, y - y.mean())[0]
    return lambda new: y.mean() + (new[:, columns] - means) @ slopes


def neighbours(columns: Columns, count: int, X: Floats, y: Array) -> Model:
    index = spatial.KDTree(X[:, columns])
    return lambda new: y[index.query(new[:, columns], count)[1]].mean(axis=1)


def random_tree(columns: Columns, seed: int, X: Floats, y: Array) -> Model:
    """One fully grown tree with random splits."""
    return _fitted(ExtraTreeRegressor(max_features="sqrt", random_state=seed), columns, X, y)


def greedy_tree(columns: Columns, least_leaf: int, X: Floats, y: Array) -> Model:
    tree = DecisionTreeRegressor(min_samples_leaf=least_leaf, random_state=0)
    return _fitted(tree, columns, X, y)


def forest(columns: Columns, trees: int, rng: np.random.Generator, X: Floats, y: Array) -> Model:
    """A random forest. As in a run, each fit has randomness of its own."""
    # Each tree would otherwise spend most of its time on seeding a generator.
    state = np.random.RandomState(rng.integers(2**31))
    members = [
        _fitted(
            DecisionTreeRegressor(max_features="sqrt", random_state=state), columns, X[bag], y[bag]
        )
        for bag in rng.integers(len(y), size=(trees, len(y)))
    ]
    return lambda new: np.mean([member(new) for member in members], axis=0)


def network(columns: Columns, units: int, rng: np.random.Generator, X: Floats, y: Array) -> Model:
    """A network like SNN: ridge regression on the similarities to some random training rows."""
    prototypes = rng.permutation(X[:, columns])[:units]

    def hidden(rows: Floats) -> Floats:
        distances = spatial.distance.cdist(rows[:, columns], prototypes, "sqeuclidean")
        return np.exp(-distances / (2 * len(columns)))

    means = hidden(X).mean(axis=0)
    centred = hidden(X) - means
    weights = np.linalg.solve(centred.T @ centred + _RIDGE * np.eye(units), centred.T @ y)
    return lambda new: np.clip(y.mean() + (hidden(new) - means) @ weights, y.min(), y.max())


def _fitted(tree: DecisionTreeRegressor, columns: Columns, X: Floats, y: Array) -> Model:
    # On 0 and 1, a regressor splits as a classifier does, and it spends less on checks.
    with config_context(skip_parameter_validation=True):
        tree.fit(X[:, columns].astype(np.float32), y, check_input=False)
    return lambda new: tree.tree_.predict(new[:, columns].astype(np.float32))[:, 0]
