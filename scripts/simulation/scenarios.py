"""The scenarios in which the intervals and the test are measured.

Those in `HELD_BACK` played no part in choosing the method.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dsnn_bench.core.arrays import Array, Floats
from scripts.simulation import learners, sources
from scripts.simulation.sources import Classes, Numbers

UNIT = "unit"
"""The column that a scenario's `cv` may name."""
FIRST, OTHER, WEAKER = [0, 1, 2, 3, 4], [5, 6, 7, 8, 9], [6, 7, 8, 9]
"""The first two sets of columns tell equally much. The third lacks the second's strongest."""
_FIRST_NOISE = len(sources.EFFECTS)

Grid = Sequence[Callable[[Floats, Array], learners.Model]]
"""For each grid point, the function that fits it."""


class Contenders(NamedTuple):
    best: list[Grid]
    """Labels that are equally good. The first one's estimate is held against the truth."""
    worse: list[Grid]


class Scenario(NamedTuple):
    source: Classes | Numbers
    contenders: Callable[[np.random.Generator], Contenders]
    metrics: Sequence[str]
    cv: dict[str, Any] = {}  # noqa: RUF012
    rows: int = 400


def by_columns(learner: Callable[..., learners.Model], rng: np.random.Generator) -> Contenders:
    """Each of the two best chooses among its first column, its first three, and all five."""
    best = [[partial(learner, own[:count]) for count in (1, 3, 5)] for own in (FIRST, OTHER)]
    return Contenders(best, [[partial(learner, WEAKER)]])


def by_setting(
    learner: Callable[..., learners.Model], values: list[int], rng: np.random.Generator
) -> Contenders:
    *best, worse = (
        [partial(learner, columns, value) for value in values] for columns in (FIRST, OTHER, WEAKER)
    )
    return Contenders(best, [worse])


def randomised(
    learner: Callable[..., learners.Model], values: list[int], rng: np.random.Generator
) -> Contenders:
    """As `by_setting`, for a learner that draws random numbers."""
    return by_setting(lambda columns, value, X, y: learner(columns, value, rng, X, y), values, rng)


def overlapping(learner: Callable[..., learners.Model], rng: np.random.Generator) -> Contenders:
    """Nine labels each take one of every two equally telling columns, so all are equally good."""
    choices = list(itertools.product(*zip(FIRST[:4], OTHER[:4], strict=True)))
    chosen = rng.permutation(choices)[:9]
    return Contenders([[partial(learner, columns)] for columns in chosen], [])


def random_trees(points: int, rng: np.random.Generator) -> Contenders:
    """One and the same model, listed with several seeds and with one."""
    equal, worse, *judged = rng.integers(2**31, size=points + 2).tolist()
    grid = [partial(learners.random_tree, FIRST, seed) for seed in judged]
    return Contenders(
        [grid, [partial(learners.random_tree, FIRST, equal)]],
        [[partial(learners.random_tree, WEAKER, worse)]],
    )


def noise_columns(labels: int, points: int, rng: np.random.Generator) -> Contenders:
    """Every grid point of every label sees another column of noise."""
    columns = _FIRST_NOISE + np.arange(labels * points).reshape(labels, points, 1)
    return Contenders([[partial(learners.discriminant, one) for one in own] for own in columns], [])


def near_twins(best: int, worse: int, rng: np.random.Generator) -> Contenders:
    """The labels share their real columns, and each has two of noise. The worse lack a weak one."""
    shared = [[0, 1, 2]] * best + [[0, 1]] * worse
    grids: list[Grid] = [
        [partial(learners.discriminant, [*real, _FIRST_NOISE + 2 * at, _FIRST_NOISE + 2 * at + 1])]
        for at, real in enumerate(shared)
    ]
    return Contenders(grids[:best], grids[best:])


_DISCRIMINANTS = partial(by_columns, learners.discriminant)
_LINES = partial(by_columns, learners.least_squares)
_USUAL = ["accuracy", "roc_auc", "sensitivity", "log_loss"]
_UNDER_DRIFT = ["accuracy", "balanced_accuracy", "roc_auc"]
_OF_RARE = ["balanced_accuracy", "roc_auc", "log_loss"]
_OF_TREES = ["accuracy", "balanced_accuracy"]
_TWO = ["accuracy", "brier"]
_OF_NUMBERS = ["rmse", "mae", "r2"]
_GROUPED, _ORDERED = {"group": UNIT}, {"order": UNIT}
_ONCE = {"folds": 5, "repeats": 1}
_VISITS = Classes(dependence=sources.five_visits)

ORDINARY, MANY_TREES = "Independent rows", "A random tree with 50 seeds"
FOR_DEVELOPMENT = {
    ORDINARY: Scenario(Classes(), _DISCRIMINANTS, _USUAL),
    "100 rows": Scenario(Classes(), _DISCRIMINANTS, _USUAL, rows=100),
    "5,000 rows": Scenario(Classes(), _DISCRIMINANTS, ["accuracy", "log_loss"], rows=5000),
    "A class of 5%": Scenario(Classes(0.05), _DISCRIMINANTS, _OF_RARE),
    "Groups": Scenario(_VISITS, _DISCRIMINANTS, _USUAL, _GROUPED),
    "Groups, 5 repeats": Scenario(_VISITS, _DISCRIMINANTS, _TWO, _GROUPED | {"repeats": 5}),
    "16 sites as groups": Scenario(
        Classes(0.4, layout=sources.random_sites), _DISCRIMINANTS, _UNDER_DRIFT, _GROUPED
    ),
    "8 sites as folds": Scenario(
        Classes(0.5, layout=sources.fixed_sites),
        _DISCRIMINANTS,
        _UNDER_DRIFT,
        {"fold_column": UNIT},
    ),
    "Time order": Scenario(Classes(), _DISCRIMINANTS, _USUAL, _ORDERED),
    "Time order, drift": Scenario(
        Classes(0.5, layout=sources.drifting), _DISCRIMINANTS, _UNDER_DRIFT, _ORDERED
    ),
    "Time order, similar neighbours": Scenario(
        Classes(dependence=sources.like_their_neighbours), _DISCRIMINANTS, _TWO, _ORDERED, 1000
    ),
    "A random tree": Scenario(Classes(), partial(random_trees, 1), _OF_TREES),
    "A random tree, 1 repeat": Scenario(
        Classes(), partial(random_trees, 1), _OF_TREES, {"repeats": 1}
    ),
    MANY_TREES: Scenario(Classes(), partial(random_trees, 50), ["accuracy"]),
    "15 neighbours": Scenario(Classes(), partial(by_setting, learners.neighbours, [15]), _TWO),
    "Noise, 50 grid points": Scenario(
        Classes(0.5, noise_columns=100), partial(noise_columns, 2, 50), ["accuracy"]
    ),
    "Noise, nine labels of 5 points": Scenario(
        Classes(0.5, noise_columns=45), partial(noise_columns, 9, 5), ["accuracy"]
    ),
    "Nine near twins": Scenario(Classes(noise_columns=18), partial(near_twins, 9, 0), _TWO),
    "Nine near twins, one best": Scenario(
        Classes(noise_columns=18), partial(near_twins, 1, 8), _TWO
    ),
    "Nine labels on overlapping columns": Scenario(
        Classes(), partial(overlapping, learners.discriminant), _TWO
    ),
    "A forest of 20 trees": Scenario(Classes(), partial(randomised, learners.forest, [20]), _TWO),
    "A network of 20 units": Scenario(Classes(), partial(randomised, learners.network, [20]), _TWO),
    "A number": Scenario(Numbers(), _LINES, _OF_NUMBERS),
    "A number, groups": Scenario(
        Numbers(dependence=sources.five_visits), _LINES, _OF_NUMBERS, _GROUPED
    ),
    "A number, time order": Scenario(Numbers(), _LINES, _OF_NUMBERS, _ORDERED),
    "A number, lognormal errors": Scenario(Numbers(np.exp), _LINES, _OF_NUMBERS),
    "A greedy tree, 1,000 rows, 5 folds once": Scenario(
        Classes(),
        partial(by_setting, learners.greedy_tree, [5]),
        _TWO,
        _ONCE,
        1000,
    ),
    "3, 9 or 27 neighbours, 150 rows": Scenario(
        Classes(), partial(by_setting, learners.neighbours, [3, 9, 27]), _TWO, rows=150
    ),
    "A class of 2%, 2,000 rows": Scenario(Classes(0.02), _DISCRIMINANTS, _OF_RARE, rows=2000),
    "Unequal groups": Scenario(
        Classes(dependence=sources.unequal_visits), _DISCRIMINANTS, _TWO, _GROUPED, 600
    ),
    "Nine near twins, three best, groups": Scenario(
        Classes(dependence=sources.five_visits, noise_columns=18),
        partial(near_twins, 3, 6),
        _TWO,
        _GROUPED,
    ),
    "A number, 100 rows": Scenario(Numbers(), _LINES, _OF_NUMBERS, rows=100),
    "A number, Student's errors, 1,000 rows": Scenario(
        Numbers(sources.students_t), _LINES, ["rmse", "mae"], rows=1000
    ),
    "A number, similar neighbours, 2,000 rows": Scenario(
        Numbers(dependence=sources.like_their_neighbours), _LINES, ["rmse", "mae"], _ORDERED, 2000
    ),
    "A number, greedy trees": Scenario(
        Numbers(), partial(by_setting, learners.greedy_tree, [5, 20]), ["rmse", "mae"]
    ),
}
HELD_BACK = {
    "A forest of 20 trees, groups, 5 folds twice": Scenario(
        _VISITS, partial(randomised, learners.forest, [20]), _TWO, _GROUPED | {"folds": 5}, 250
    ),
    "Networks of 5, 20 or 60 units, 200 rows": Scenario(
        Classes(), partial(randomised, learners.network, [5, 20, 60]), [*_TWO, "roc_auc"], rows=200
    ),
    "5 neighbours, 800 rows, 5 folds once": Scenario(
        Classes(), partial(by_setting, learners.neighbours, [5]), _TWO, _ONCE, 800
    ),
    "A network, time order, a class of 10%": Scenario(
        Classes(0.1),
        partial(randomised, learners.network, [20]),
        ["roc_auc", "brier"],
        _ORDERED,
        600,
    ),
    "16 sites as folds": Scenario(
        Classes(0.4, layout=sources.random_sites),
        _DISCRIMINANTS,
        ["accuracy", "log_loss"],
        {"fold_column": UNIT},
        800,
    ),
    "Noise, three labels of 20 points, 150 rows": Scenario(
        Classes(0.5, noise_columns=60),
        partial(noise_columns, 3, 20),
        ["accuracy", "log_loss"],
        rows=150,
    ),
    "Nine labels on overlapping columns, unequal groups": Scenario(
        Classes(dependence=sources.unequal_visits),
        partial(overlapping, learners.discriminant),
        ["roc_auc", "log_loss"],
        _GROUPED,
        1000,
    ),
    "A number, networks, unequal groups": Scenario(
        Numbers(dependence=sources.unequal_visits),
        partial(randomised, learners.network, [10, 40]),
        ["rmse", "mae"],
        _GROUPED,
    ),
    "A number, outliers, 300 rows": Scenario(
        Numbers(sources.with_outliers), _LINES, _OF_NUMBERS, rows=300
    ),
}
CONTROLS = {"Groups that are not declared": Scenario(_VISITS, _DISCRIMINANTS, _TWO)}
SCENARIOS = FOR_DEVELOPMENT | HELD_BACK | CONTROLS
