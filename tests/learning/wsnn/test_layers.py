"""Each part of the weighted SNN, against a slow and obvious version."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.feature_selection import f_classif
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LogisticRegression, Ridge
from support import FEATURES, mixed_frame, typed

from dsnn_bench.learning.wsnn import experts
from dsnn_bench.learning.wsnn.additive import Knots
from dsnn_bench.learning.wsnn.blend import Blends
from dsnn_bench.learning.wsnn.columns import Axes, RankAndSize, fit_distance
from dsnn_bench.learning.wsnn.embedding import Embeddings
from dsnn_bench.learning.wsnn.evidence import BIAS_VARIANCE, Evidence, Noise, split_into_blocks
from dsnn_bench.learning.wsnn.kernel_layer import KernelRegression
from dsnn_bench.learning.wsnn.stacking import TrainedLayer, stack_for_classes
from dsnn_bench.learning.wsnn.targets import Classes, LeastSquares, Logistic, Numbers
from dsnn_bench.learning.wsnn.training import screened
from dsnn_bench.table.features import Circular, Nominal, Numeric
from dsnn_bench.table.table import Table

NOISE = Noise(row=0.3, group=0.2)
any_roles = pytest.mark.parametrize("roles", ["", "groups", "weights", "groups and weights"])


def labelled_table(rows, roles="", seed=0):
    frame, y = mixed_frame(rows, seed=seed)
    rng = np.random.default_rng(0)
    groups = rng.integers(rows // 3, size=rows) if "groups" in roles else None
    weights = rng.lognormal(2, 0.7, size=rows) if "weights" in roles else None
    table = replace(typed(frame, FEATURES), groups=groups, sample_weight=weights)
    return table, np.eye(2)[(y == "ill").astype(int)]


def family(kind, table, classes=2):
    blocks, declared = split_into_blocks(table, 8), np.ones(8)
    blocks = [table.take(rows) for rows in blocks]
    if kind != "embedding":
        distances = [fit_distance(*column) for column in table.columns()]
        return Blends(distances, blocks, declared, kind, each_weight=True)
    axes = {at: Axes.fit(*column) for at, column in enumerate(table.columns())}
    return Embeddings(blocks, axes, declared, classes - 1)


def at_random(kernels, extra=0):
    return np.random.default_rng(0).normal(scale=0.3, size=len(kernels.steps) + extra)


def gaussian_process(kernel, table, targets, train, test, prototypes=None):
    """The textbook prediction, with Nyström's covariance if there are `prototypes`."""
    points = kernel.points(table)
    full = kernel.covariance(points, points) + BIAS_VARIANCE
    if prototypes is not None:
        inverse = np.linalg.pinv(full[np.ix_(prototypes, prototypes)])
        full = full[:, prototypes] @ inverse @ full[prototypes]
    noisy = full + np.diag(NOISE.row / table.relative_weights)
    if table.groups is not None:
        noisy += NOISE.group * (table.groups[:, None] == table.groups)
    return full[np.ix_(test, train)] @ np.linalg.solve(noisy[np.ix_(train, train)], targets[train])


def strangers(table, row, among):
    groups = np.arange(len(table)) if table.groups is None else table.groups
    return among[groups[among] != groups[row]]


@given(st.integers(0, 999), st.sampled_from([0, 0.3]))
def test_every_types_distance_makes_a_kernel(seed, gaps):
    for feature, cells in typed(mixed_frame(25, gaps, seed)[0], FEATURES).columns():
        distances = fit_distance(feature, cells).between(cells, cells)
        assert 0 <= distances.min() <= distances.max() <= 1
        np.testing.assert_allclose(distances.diagonal(), 0, atol=1e-12)
        assert np.linalg.eigvalsh(1 - distances).min() > -1e-8


@given(st.integers(0, 999))
def test_the_compiled_blend_sums_each_columns_distance(seed):
    table, _ = labelled_table(30, seed=seed)
    blends = family("both", table.take(slice(20)))
    blend = blends.at(at_random(blends))
    columns = zip(blend.distances, table.values.T, blend.weights, strict=True)
    total = sum(weight * distance(cells[:, None], cells) for distance, cells, weight in columns)
    np.testing.assert_allclose(blend.between(table, table), sum(blend.summands(total)) / blend.peak)


def test_the_embedding_is_scikit_learns_matern_kernel():
    table, _ = labelled_table(30)
    embeddings = family("embedding", table, classes=1000)
    embedding = embeddings.at(parameters := at_random(embeddings))
    points = embedding.points(table)
    expected = embedding.variance * Matern(length_scale=3**0.5, nu=1.5)(points)
    assert embedding.mixing is not None
    np.testing.assert_allclose(embedding.covariance(points, points), expected)
    np.testing.assert_allclose(embeddings.forward(parameters, 0)[0], expected)


@any_roles
@pytest.mark.parametrize(
    ("kind", "classes"),
    [("both", 2), ("additive", 2), ("multiplicative", 2), ("embedding", 2), ("embedding", 1000)],
)
@pytest.mark.parametrize("task", [Classes, Numbers])
def test_gradient_matches_finite_differences(kind, classes, roles, task):
    table, indicators = labelled_table(40, roles)
    target = task(indicators if task is Classes else indicators[:, :1] + np.sin(np.c_[:40]))
    kernels = family(kind, table, classes)
    evidence = Evidence(kernels, table, target, split_into_blocks(table, 8))
    at = at_random(kernels, extra=3) * np.r_[kernels.prior_spread, 1, 1, 1]
    expected = approx_fprime(at, lambda parameters: evidence(parameters)[0], 1e-7)
    np.testing.assert_allclose(evidence(at)[1], expected, atol=1e-4)


def test_blocks_mix_large_groups_and_keep_small_ones_whole():
    table, rng = Table.of_numbers(np.zeros((1000, 1))), np.random.default_rng(0)
    sites, subjects = rng.permutation(1000) // 250, rng.permutation(1000) // 5
    assert all(
        len(set(sites[rows])) == 4 for rows in split_into_blocks(replace(table, groups=sites), 1)
    )
    for rows in split_into_blocks(replace(table, groups=subjects), 1):
        assert len(set(subjects[rows])) == 40


@any_roles
@pytest.mark.parametrize("count", [45, 15])
def test_a_kernel_layer_and_its_held_out_scores_equal_refitting(count, roles):
    table, indicators = labelled_table(45, roles)
    blends, every, targets = family("both", table), np.arange(45), Classes(indicators).scaled
    blend, prototypes = blends.at(at_random(blends)), np.arange(count)
    layer, held_out = KernelRegression(blend, NOISE, table, targets).layer(prototypes)
    expected = gaussian_process(blend, table, targets, every, every, prototypes)
    np.testing.assert_allclose(layer.scores(table), expected, atol=1e-6)
    refitted = [
        gaussian_process(blend, table, targets, strangers(table, row, every), [row], prototypes)[0]
        for row in every
    ]
    np.testing.assert_allclose(held_out, refitted, atol=1e-6)


@any_roles
def test_each_expert_is_the_exact_layer_of_its_region(roles, monkeypatch):
    monkeypatch.setattr(experts, "_REGION_ROWS", 20)
    monkeypatch.setattr(experts, "_EXPERT_ROWS", 21)
    table, indicators = labelled_table(90, roles)
    embeddings, targets = family("embedding", table), Classes(indicators).scaled
    embedding = embeddings.at(at_random(embeddings))
    regions = experts.fit_regions(embedding, table, np.random.default_rng(0))
    layer, held_out = experts.fit_experts(
        KernelRegression(embedding, NOISE, table, targets), regions
    )
    scores, unused = layer.scores(table), np.isnan(held_out[:, 0])
    assert [len(members) for members in regions.members] == [21] * 5
    assert unused.sum() == (np.bincount(regions.of(table)) - 21).clip(0).sum() > 0
    for row, region in enumerate(regions.of(table)):
        members = regions.members[region]
        expected = gaussian_process(embedding, table, targets, members, [row])
        np.testing.assert_allclose(scores[[row]], expected, atol=1e-6)
        if not unused[row]:
            others = strangers(table, row, members)
            expected = gaussian_process(embedding, table, targets, others, [row])
            np.testing.assert_allclose(held_out[[row]], expected, atol=1e-6)


def test_the_additive_layers_mode_is_scikit_learns_logistic_regression():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(200, 4)), rng.uniform(0.2, 1, 200)
    y = (X[:, :3] + rng.normal(size=(200, 3))).argmax(axis=1)
    model = Logistic(sparse.csr_array(X), np.eye(3)[y], weights, np.zeros((200, 3)))
    start, precision = np.zeros((4, 3)), 2 * sparse.eye_array(4, format="csr")
    found = model.mode(start, precision, model.posterior_root(start, precision))
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-9).fit(X, y, weights)
    np.testing.assert_allclose(found, theirs.coef_.T, atol=2e-3)


def test_its_mode_for_a_number_is_ridge_regression():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(200, 4)), rng.normal(size=(200, 1)), rng.uniform(0.2, 1, 200)
    model = LeastSquares(sparse.csr_array(X), y, weights, 0 * y, noise=3.0)
    start, precision = np.zeros((4, 1)), 20 * sparse.eye_array(4, format="csr")
    found = model.mode(start, precision, model.posterior_root(start, precision))
    theirs = Ridge(alpha=60, fit_intercept=False).fit(X, y[:, 0], weights)
    np.testing.assert_allclose(found[:, 0], theirs.coef_, atol=1e-6)


def test_the_mode_of_many_levels_is_scikit_learns_too():
    rng = np.random.default_rng(0)
    X, y = np.eye(50)[rng.integers(50, size=300)], rng.integers(3, size=300)
    model = Logistic(sparse.csr_array(X), np.eye(3)[y], np.ones(300), np.zeros((300, 3)))
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-9).fit(X, y)
    np.testing.assert_allclose(model.independent_mode(np.full(50, 2.0)), theirs.coef_.T, atol=2e-3)


def test_a_number_lies_between_knots_and_a_strange_level_has_none():
    numbers = Knots.fit(Numeric(), np.array([0.0, 10, 20]), most=5)
    assert numbers.basis(np.array([-5, 2.5, 20, 99, np.nan])).toarray().tolist() == [
        [1, 0, 0, 0],
        [0.75, 0.25, 0, 0],
        [0, 0, 1, 0],
        [0, 0, 1, 0],
        [0, 0, 0, 1],
    ]
    levels = Knots.fit(Nominal(), np.array([0.0, 0, 1, 2, 2]), most=2)
    found = levels.basis(np.array([2, 1, -1, 7, np.nan])).toarray()
    assert found.tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 1]]


def test_an_angle_between_the_last_knot_and_the_first_is_shared_by_both():
    hours = Knots.fit(Circular(period=24), np.array([2.0, 12, 22]), most=5)
    found = hours.basis(np.array([23, 1, 26, -2, np.nan])).toarray()
    expected = [[0.25, 0, 0.75, 0], [0.75, 0, 0.25, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(("telling", "count"), [(5, 10), (150, 100)])
def test_screening_keeps_the_telling_columns_and_little_else(telling, count):
    rng = np.random.default_rng(0)
    X, y, declared = rng.normal(size=(300, 400)), np.arange(300) % 3, np.r_[0, np.full(399, 2)]
    X[:, :telling] += y[:, None] * np.linspace(1, 0.3, telling)
    X[:, -1] *= 5.0**y  # only its spread tells
    kept = np.flatnonzero(screened(Table.of_numbers(X), np.eye(3)[y], declared))
    assert count <= len(kept) < 1.5 * count
    assert {1, 2, 3, 4, 399} <= set(kept)
    by_f_test = np.argsort(-f_classif(X[:, 1:], y)[0])[:count] + 1
    assert len(set(kept) & set(by_f_test)) >= min(telling - 1, 0.9 * count)
    assert 0 not in kept


def test_the_stack_finds_the_true_shares_and_drops_a_misleading_layer():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 5000, 3))
    y = rng.multinomial(1, softmax(2 * first + 0.5 * second, axis=1)).astype(float)
    second[:10] = np.nan
    layers = [
        TrainedLayer("first", first),
        TrainedLayer("second", second),
        TrainedLayer("wrong", -y),
    ]
    stack = stack_for_classes(layers, y, np.ones(5000))
    assert stack.layers == ("first", "second")
    np.testing.assert_allclose(stack.shares, [2, 0.5], atol=0.1)


def test_a_jump_in_a_column_s_effect_becomes_a_gap_between_its_positions():
    values = np.arange(10.0)
    even = RankAndSize(values, values / 9)
    jump = (values > 6)[:, None] * np.array([2.0, -2.0])
    gaps = np.diff(even.stretched(values, jump, share=0.9).positions)
    assert gaps == pytest.approx(0.1 / 9 + 0.9 * (values[1:] == 7))
    for effects in (values[:, None], np.ones((10, 1))):  # A straight line, and no effect at all.
        assert even.stretched(values, effects, share=0.9).positions == pytest.approx(values / 9)
