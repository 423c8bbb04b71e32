import tracemalloc

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from support import FEATURES, TESTS, mixed_frame

from dsnn_bench import GowerSimilarity, InputError, SNNClassifier, WeightedSNNClassifier
from dsnn_bench.similarity.aggregation import activation
from dsnn_bench.similarity.gower import add_matches
from dsnn_bench.similarity.partial import MEASURES, bell_overlap
from dsnn_bench.table.features import FEATURE_TYPES, Feature, Numeric

AGGREGATIONS = [{}, {"power": 2}, {"power": 0.5}, {"aggregation": "multiplicative"}]
KERNEL_MEASURES = [
    "linear",
    "slides",
    {"family": "power", "d": 0.5, "alpha": 2},
    {"family": "inverse", "a": 3, "alpha": 0.7},
]
OTHER_MEASURES = [{"family": "power", "d": 2}, {"family": "inverse", "alpha": 3}]

seeds = st.integers(0, 10**6)
gaps = st.sampled_from([0, 0.2, 0.6])
subsets = st.lists(st.sampled_from(list(FEATURES)), min_size=1, unique=True)
any_settings = st.builds(
    lambda aggregation, measure: aggregation | {"measure": measure},
    st.sampled_from(AGGREGATIONS),
    st.sampled_from(KERNEL_MEASURES + OTHER_MEASURES),
)


def gower(train, rows=None, features=None, **settings):
    train = pd.DataFrame(train)
    rows = train if rows is None else pd.DataFrame(rows)
    return GowerSimilarity(features, **settings).fit(train).transform(rows)


def mixed_gower(frame, rows=None, **settings):
    return gower(frame, rows, {name: FEATURES[name] for name in frame}, **settings)


def pair(a, b, feature, train=(), **settings):
    return gower({"x": [b, *train]}, {"x": [a]}, {"x": feature}, **settings)[0, 0]


def test_equals_daisy():
    rows = pd.read_csv(TESTS / "oracles/daisy_rows.csv", na_values="?")
    features = {
        "size": {"type": "ordinal", "levels": ["S", "M", "L", "XL"]},
        "rare_trait": {"type": "asymmetric_binary", "present": 1},
    }
    expected = np.loadtxt(TESTS / "oracles/daisy_similarity.csv", delimiter=",")
    np.testing.assert_allclose(gower(rows, features=features), expected, atol=1e-6)


@hypothesis.settings(max_examples=20)
@given(seeds, gaps, subsets, any_settings)
def test_fast_routes_equal_the_pair_by_pair_definition(seed, gaps, columns, settings):
    train, rows = mixed_frame(12, gaps, seed)[0][columns], mixed_frame(7, gaps, seed + 1)[0]
    model = GowerSimilarity({name: FEATURES[name] for name in columns}, **settings).fit(train)
    partials = model.gower_.by_column(model.schema_.encode(rows), model.rows_)
    expected = np.full((7, 12), 0.5)
    for i, j in np.ndindex(expected.shape):
        known = ~np.isnan(partials[:, i, j])
        values, weights = partials[known, i, j], model.gower_.weights[known]
        if known.any() and model.aggregation == "multiplicative":
            expected[i, j] = np.prod(values ** (weights / weights.sum()))
        elif known.any():
            expected[i, j] = np.average(values**model.power, weights=weights) ** (1 / model.power)
    np.testing.assert_allclose(model.transform(rows), expected, atol=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.3])
@pytest.mark.parametrize("other_rows", [None, 300])
def test_a_matrix_of_many_pieces_equals_the_definition(gaps, other_rows):
    train = mixed_frame(600, gaps)[0]
    rows = mixed_frame(other_rows, 0.2, seed=1)[0] if other_rows else train
    weights = {"age": 0.3, "smoker": 2, "stage": 0.7, "hour": 0}
    model = GowerSimilarity(FEATURES, weights=weights).fit(train)
    partials = model.gower_.by_column(model.schema_.encode(rows), model.rows_)
    weighted = np.ma.average(np.ma.masked_invalid(partials), 0, model.gower_.weights)
    np.testing.assert_allclose(model.transform(rows), weighted.filled(0.5), atol=1e-12)


def test_many_levels_and_references_need_little_memory():
    codes = np.random.default_rng(0).integers(100, size=(10_000, 10))
    train = pd.DataFrame(codes).astype("category")
    model = GowerSimilarity(dict.fromkeys(map(str, train), "nominal"), power=2).fit(train)
    model.transform(train[:1])  # loads the compiled loops
    tracemalloc.start()
    model.transform(train[:5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**20  # levels x references would take 80 MB


def test_fit_transform_equals_fit_then_transform():
    frame, model = mixed_frame(20)[0], GowerSimilarity(FEATURES).set_output(transform="pandas")
    pd.testing.assert_frame_equal(model.fit_transform(frame), model.fit(frame).transform(frame))


def test_more_levels_or_columns_than_a_short_integer_can_count():
    names = [f"level {number:05}" for number in range(2**16 + 1)]
    similarity = gower({"x": names}, {"x": names[:1]})
    assert np.flatnonzero(similarity).tolist() == [0]
    codes, total = np.zeros((1, 70_000), np.int16), np.zeros((1, 1))
    add_matches(codes, codes.T.copy(), np.ones(70_000), total)
    assert total.item() == 70_000


@hypothesis.settings(max_examples=20)
@given(seeds, gaps, subsets, any_settings)
def test_bounded_symmetric_and_blind_to_order_units_and_missing_columns(
    seed, gaps, columns, settings
):
    frame = mixed_frame(10, gaps, seed)[0]
    matrix = mixed_gower(frame[columns], **settings)
    assert matrix.min() >= 0
    assert matrix.max() <= 1
    variants = [
        matrix.T,
        mixed_gower(frame[columns[::-1]], **settings),
        mixed_gower(frame.assign(age=frame["age"] * 1024 - 4096)[columns], **settings),
    ]
    for extra in set(FEATURES) - set(columns):
        variants.append(mixed_gower(frame[columns].assign(**{extra: np.nan}), **settings))
    for variant in variants:
        np.testing.assert_allclose(variant, matrix, atol=1e-6)


@hypothesis.settings(max_examples=20)
@given(seeds, gaps, subsets, st.sampled_from(KERNEL_MEASURES))
def test_kernel_is_positive_semi_definite(seed, gaps, columns, measure):
    matrix = mixed_gower(mixed_frame(30, gaps, seed)[0][columns], kernel=True, measure=measure)
    assert np.linalg.eigvalsh(matrix).min() >= -1e-8


def test_kernel_mends_what_missing_cells_break():
    rows = [[0, 0], [0, np.nan], [0, 1]]
    assert np.linalg.eigvalsh(gower(rows)).min() == pytest.approx(-0.186, abs=1e-3)
    assert np.linalg.eigvalsh(gower(rows, kernel=True)).min() >= 0
    complete = mixed_frame(15, 0)[0].drop(columns="hiv")
    np.testing.assert_allclose(mixed_gower(complete, kernel=True), mixed_gower(complete))


@pytest.mark.parametrize("settings", AGGREGATIONS[1:] + [{"measure": m} for m in OTHER_MEASURES])
def test_kernel_refuses_what_is_not_one(settings):
    with pytest.raises(InputError, match=r"kernel|semi-definite"):
        gower({"x": [1, 2]}, kernel=True, **settings)


@pytest.mark.parametrize("values", [[1, 2, 3], [-2, -1, 0], 1.7e9 + np.array([0, 10, 20])])
def test_range_of_awkward_numbers(values):
    np.testing.assert_allclose(gower({"x": values}), [[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]])


def test_ranges_come_from_training_rows_only():
    train = {"x": [0, 10]}
    assert gower(train, {"x": [5]}).tolist() == [[0.5, 0.5]]
    assert gower(train, {"x": [5, 100]}).tolist() == [[0.5, 0.5], [0, 0]]


def test_missing_and_constant_columns():
    assert gower([[1, np.nan], [2, 3]])[0, 0] == 1
    assert gower([[1, np.nan], [np.nan, 3]])[0, 1] == 0.5
    assert gower({"x": [4, 4]}, {"x": [4, 5]}).tolist() == [[1, 1], [0, 0]]


def test_tiles_and_their_mirror_images_join_up():
    frame = mixed_frame(900)[0]
    model = GowerSimilarity(FEATURES).fit(frame)
    partials = model.gower_.by_column(model.rows_, model.rows_)
    weights = model.gower_.weights[:, None, None] * ~np.isnan(partials)
    expected = np.nansum(weights * partials, axis=0) / weights.sum(axis=0)
    np.testing.assert_allclose(model.transform(frame), expected, atol=1e-12)
    np.testing.assert_allclose(model.transform(frame[::-1]), expected[::-1], atol=1e-12)


def test_many_levels_and_unseen_ones():
    train = {"x": [f"level {n}" for n in range(200)], "z": ["a"] * 200}
    matrix = gower(train, {"x": ["level 3", "new"], "z": ["new", "a"]})
    np.testing.assert_array_equal(matrix, [0.5 * (np.arange(200) == 3), np.full(200, 0.5)])


@pytest.mark.parametrize(
    ("a", "b", "feature", "settings", "expected"),
    [
        (23, 1, FEATURES["hour"], {}, 1 - 2 / 12),
        (49, 13, FEATURES["hour"], {}, 0),
        ("low", "med", FEATURES["stage"], {}, 0.5),
        ("low", "high", FEATURES["stage"], {"measure": "slides"}, 1 / (1 + 2 / 3)),
        ("low", "med", FEATURES["stage"], {"measure": {"family": "power", "d": 2}}, 0.75),
        ("low", "med", FEATURES["stage"] | {"measure": {"family": "inverse", "a": 6}}, {}, 0.25),
        (0, 0, {"type": "asymmetric_binary"}, {}, 0.5),
        (0, 0, {"type": "asymmetric_binary", "both_absent": "zero"}, {}, 0),
        (True, True, "asymmetric_binary", {}, 1),
        (7, 10, FEATURES["pulse"], {}, 0.5442),
        ("a", "b", {"type": "linguistic", "terms": {"a": [0, 1], "b": [0, 2]}}, {}, 0.5),
    ],
)
def test_partial_measures_on_paper(a, b, feature, settings, expected):
    assert pair(a, b, feature, **settings) == pytest.approx(expected, abs=1e-4)


def test_slides_measure_standardises():
    assert pair(30, 10, "numeric", train=[30], measure="slides") == pytest.approx(1 / 3)


def test_weights():
    rows = {"a": ["x", "x"], "b": ["x", "y"]}
    assert gower(rows, features={"a": {"type": "nominal", "weight": 3}})[0, 1] == 0.75
    assert gower(rows, weights={"b": 3})[0, 1] == 0.25
    with pytest.raises(InputError, match="did you mean 'b'"):
        gower(rows, weights={"bb": 3})


def test_a_measure_of_ones_own():
    ratio = {"type": "numeric", "measure": lambda a, b: np.minimum(a, b) / np.maximum(a, b)}
    assert pair(2, 8, ratio) == 0.25
    initial = {
        "type": "nominal",
        "measure": lambda a, b: [x[0] == y[0] for x, y in zip(a, b, strict=True)],
    }
    assert gower({"x": ["ab", "ac", "bc"]}, features={"x": initial})[0].tolist() == [1, 1, 0]
    with pytest.raises(InputError, match="outside"):
        pair(2, 8, {"type": "numeric", "measure": np.add})


class Score(Feature):
    type = "score"


class Dose(Numeric):
    type = "dose"


def test_a_feature_type_of_ones_own_has_its_bases_measure_or_the_columns_function():
    assert pair(2, 8, Dose(), train=[0]) == 0.25
    assert pair(2, 8, Score(measure=lambda a, b: np.minimum(a, b) / np.maximum(a, b))) == 0.25


@pytest.mark.parametrize("estimator", [GowerSimilarity, SNNClassifier, WeightedSNNClassifier])
def test_a_feature_type_with_no_measure_is_refused(estimator):
    with pytest.raises(InputError, match="Score has no similarity measure"):
        estimator({"x": Score()}).fit(pd.DataFrame({"x": range(10)}), [0, 1] * 5)


@pytest.mark.parametrize("feature_type", FEATURE_TYPES.values())
def test_every_feature_type_has_a_measure(feature_type):
    assert issubclass(feature_type, tuple(MEASURES))


@given(st.floats(-5, 5), st.floats(0.2, 5), st.floats(-5, 5), st.floats(0.2, 5))
def test_bell_overlap_matches_numerical_integration(m1, a1, m2, a2):
    def integral(pick):
        def integrand(angle):  # x = tan(angle) brings the whole line within bounds
            x = np.tan(angle)
            return pick(1 / (1 + (a1 * (x - m1)) ** 2), 1 / (1 + (a2 * (x - m2)) ** 2)) * (
                1 + x * x
            )

        cuts = np.linspace(-np.pi / 2, np.pi / 2, 60)
        return quad(integrand, cuts[0], cuts[-1], points=cuts[1:-1], limit=500, epsrel=1e-10)[0]

    found = bell_overlap(*map(np.array, (m1, a1, m2, a2)))
    assert found == pytest.approx(integral(min) / integral(max), abs=1e-6)


@pytest.mark.parametrize("p", [0.001, 0.1, 3])
def test_activation_is_equation_2_17(p):
    z, psi = np.linspace(0, 1, 41), -0.25 + 0.5 * np.sqrt(0.25 + 4 * p)
    expected = np.where(z <= 0.5, -p / (z - 0.5 - psi) - psi, -p / (z - 0.5 + psi) + psi + 1)
    np.testing.assert_allclose(activation(z, p), expected, atol=1e-12)
