import numpy as np
import pandas as pd
import pytest
from minisom import MiniSom
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.base import clone
from sklearn.preprocessing import scale
from support import FEATURES, TESTS, experiment_of, mixed_frame

from dsnn_bench import KohonenMap, SOMClassifier
from dsnn_bench.deploy.model_file import load_file
from dsnn_bench.learning.som.lattice import ColumnGroup, Lattice, ShareGroup, euclidean_closeness
from dsnn_bench.learning.som.moves import Moves
from dsnn_bench.similarity.partial import Equality
from dsnn_bench.table.table import Table

SHIPPED = [
    *("annealing", "credit_card", "gene_sequences", "heart_disease"),
    *("horse_colic", "servo", "solar_flares"),
]
CLOSE_FIT = {"final_radius": 0.15, "final_learning_rate": 0.15}


@pytest.mark.slow
@pytest.mark.parametrize(
    "load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer]
)
@pytest.mark.parametrize("encode", ["native", "onehot"])
def test_quantisation_error_is_within_a_tenth_of_minisoms(load, encode):
    X = scale(load().data)
    theirs = MiniSom(7, 7, X.shape[1], random_seed=0)
    theirs.random_weights_init(X)
    theirs.train(X, 3000, random_order=True)
    # MiniSom's schedule ends with next to no neighbourhood, and so must ours here.
    ours = KohonenMap(size=7, steps=3000, encode=encode, random_state=0, **CLOSE_FIT)
    ours = ours.fit(X).codebook()
    assert cdist(X, ours).min(axis=1).mean() <= 1.1 * theirs.quantization_error(X)


@pytest.mark.parametrize("update", ["shares", "chance", "memory", "round"])
def test_weights_keep_their_types_with_a_quarter_of_the_cells_missing(update):
    frame, _ = mixed_frame(gaps=0.25)
    model = KohonenMap(FEATURES, size=4, steps=400, nominal_update=update, random_state=0).fit(
        frame
    )
    units = model.codebook()
    assert units["age"].between(frame["age"].min(), frame["age"].max()).all()
    assert units["hour"].between(0, 24).all()
    assert all(1 - 1e-9 <= m <= 3 and 1 - 1e-9 <= a <= 2 for m, a in units["pain"])
    assert [a for _, a in units["pulse"]] == pytest.approx([1 / 3] * 16)
    for name in ("stage", "region", "smoker", "hiv"):
        assert set(units[name]) <= set(frame[name].dropna())
    for group in model.lattice_.groups:
        steps = np.array([model.lattice_.gower.partials[column].unit for column in group.columns])
        if group.move in ("carry", "chance", "memory"):
            assert ((group.units * steps[:, None]) % 1 == 0).all()


def test_a_missing_cell_moves_nothing():
    frame = pd.DataFrame({"x": np.arange(20.0), "rare": [7.0] + [np.nan] * 19})
    assert (KohonenMap(size=3, steps=200, random_state=0).fit(frame).codebook()["rare"] == 7).all()


def test_errors_and_u_matrix_of_planted_weights():
    gower = euclidean_closeness(np.ones(1))
    units = np.array([[0.0, 10, 1, 20, 30, 40, 50, 60, 70]])
    lattice = Lattice(
        3, gower, (ColumnGroup(gower.partials[0].comparison, "shift", np.array([0]), units),)
    )
    match = lattice.match(Table.of_numbers(np.array([[0.25], [32.0]])))
    assert (match.best.tolist(), match.second.tolist()) == ([0, 4], [2, 5])
    assert (1 - match.similarity).tolist() == [0.0625, 4]
    assert lattice.topographic_error(match) == 0.5
    assert lattice.u_matrix()[0, 0] == (10**2 + 20**2) / 2


def test_the_map_orders_itself():
    X = np.random.default_rng(0).random((300, 2))
    assert KohonenMap(size=6, steps=2000, random_state=0).fit(X).topographic_error_ < 0.15


def moves_of(steps=(1.0,), levels=(2,)):
    return Moves(np.array(steps), np.array(levels), 2, np.random.default_rng(0))


def test_moves_on_paper():
    hours = np.array([[23 / 24]])
    moves_of().turn(hours, np.array([[3 / 24]]), np.array([0.5]))
    assert hours[0, 0] % 1 == pytest.approx(1 / 24)
    ranks = np.array([[1.0, 1.0]])  # the top of five levels, pulled towards the lowest
    move = moves_of(steps=[4.0]).carry
    for expected in ([1, 0.75], [0.75, 0.5]):  # 4 x 0.9 x 0.9 and 4 x 0.7 x 0.7, rounded
        move(ranks, np.array([[0.0]]), np.array([0.1, 0.3]))
        assert ranks.tolist() == [expected]


def test_with_nothing_carried_it_is_belanches_formula():
    ranks, move = np.array([[4.0, 4.0]]), moves_of().round
    for expected in ([4, 3], [4, 2]):  # floor(w + pull (0 - w) + 0.5)
        move(ranks, np.array([[0.0]]), np.array([0.1, 0.3]))
        assert ranks.tolist() == [expected]


def test_shares_move_and_compare_as_one_hot_numbers_do():
    rng, levels = np.random.default_rng(0), np.array([3, 2])
    start = np.array([[0.0, 2, 1], [1, 1, 0]])
    group = ShareGroup.of(ColumnGroup(Equality(), "shares", np.arange(2), start), levels)
    np.testing.assert_array_equal(group.compare(np.array([2, -1.0])), [[0, 1, 0], [0, 0, 0]])
    move, expected = moves_of(levels=levels).shares, group.units.copy()
    for _ in range(9):
        cells, pull = rng.integers(levels), rng.random((2, 3))
        move(group.units, cells[:, None], pull)
        one_hot = np.r_[np.eye(3)[cells[0]], np.eye(2)[cells[1]]][:, None]
        expected += pull[[0, 0, 0, 1, 1]] * (one_hot - expected)
    np.testing.assert_allclose(group.units, expected)
    gaps = (one_hot - expected) ** 2
    np.testing.assert_allclose(
        group.compare(cells), 1 - np.array([gaps[:3].sum(axis=0), gaps[3:].sum(axis=0)]) / 2
    )
    assert np.isnan(group.compare(np.array([np.nan, 0]))).tolist() == [[True] * 3, [False] * 3]
    assert group.codebook()[0].tolist() == expected[:3].argmax(axis=0).tolist()


@pytest.mark.slow
def test_with_its_defaults_the_map_organises_the_shipped_datasets():
    errors = []
    for name in SHIPPED:
        dataset = experiment_of(f"slides/{name}").dataset
        maps = (KohonenMap(dataset.features, steps=steps, random_state=0) for steps in (None, 0))
        errors.append([model.fit(dataset.frame).topographic_error_ for model in maps])
    trained, untrained = np.median(errors, axis=0)
    assert trained < 0.25
    assert untrained > 0.75


@pytest.mark.filterwarnings("ignore:`nominal_update` has no effect")
def test_the_released_map_can_still_be_had():
    """The sample was trained on all of table.csv, by the release whose defaults these were."""
    released = load_file(TESTS / "samples/models-1/som_onehot.skops").estimator
    dataset = experiment_of(TESTS / "samples/spec-1.yaml").dataset
    model = clone(released).set_params(**CLOSE_FIT).fit(dataset.frame, dataset.y)
    pd.testing.assert_frame_equal(model.codebook(), released.codebook())


def test_a_map_of_ordinals_does_not_freeze():
    X = np.random.default_rng(0).integers(4, size=(200, 2))
    levels = {"type": "ordinal", "levels": [0, 1, 2, 3]}
    model = KohonenMap({"a": levels, "b": levels}, random_state=0).fit(X)
    assert model.quantization_error_ < 0.03


@pytest.mark.parametrize(("name", "unchanged"), [("chance", 0.8**3), ("memory", 0.8 * 0.6 * 0.4)])
def test_a_nominal_changes_by_chance_which_memory_raises(name, unchanged):
    units = np.zeros((1, 5000))
    move = getattr(Moves(np.ones(1), np.array([2]), 5000, np.random.default_rng(0)), name)
    for _ in range(3):
        move(units, np.ones((1, 1)), np.full(5000, 0.2))
    assert (units == 0).mean() == pytest.approx(unchanged, abs=0.02)


def test_units_take_their_majority_class():
    model = SOMClassifier(FEATURES, size=4, steps=300, random_state=0).fit(*mixed_frame())
    clear = np.ptp(model.counts_, axis=1) > 0
    np.testing.assert_array_equal(
        model.unit_probabilities_[clear].argmax(axis=1), model.counts_[clear].argmax(axis=1)
    )
