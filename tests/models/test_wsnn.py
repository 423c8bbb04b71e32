import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss
from support import FEATURES, mixed_frame, repeated_measures

from dsnn_bench import WeightedSNNClassifier
from dsnn_bench.learning.wsnn import evidence, experts, training

GUESSING = np.log(2)


def fitted(X, y, groups=None, **settings):
    return WeightedSNNClassifier(random_state=0, **settings).fit(X, y, groups)


def switched(rows, seed=0):
    """A nominal column decides which of two numbers sets the class."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    X["switch"] = rng.choice(["a", "b"], rows)
    return X, np.where(X["a"].where(X["switch"] == "a", X["b"]) > 0, "up", "down")


@pytest.fixture
def small_experts(monkeypatch):
    monkeypatch.setattr(training, "MOST_EXACT_ROWS", 200)
    monkeypatch.setattr(experts, "_REGION_ROWS", 80)
    monkeypatch.setattr(experts, "_EXPERT_ROWS", 150)


@pytest.mark.slow
def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4))
    chance = expit(2 * X[:, 0] - 1)
    model = WeightedSNNClassifier(random_state=0).fit(X[:800], (rng.random(1500) < chance)[:800])
    assert np.abs(model.predict_proba(X[800:])[:, 1] - chance[800:]).mean() < 0.06


def test_missing_is_informative():
    x = np.random.default_rng(0).normal(size=(100, 2))
    x[::2, 0] = np.nan
    assert (
        WeightedSNNClassifier(random_state=0)
        .fit(x[:60], np.isnan(x[:60, 0]))
        .score(x[60:], np.isnan(x[60:, 0]))
        == 1
    )


def test_fixed_weights_keep_their_proportions():
    frame, y = mixed_frame()
    model = WeightedSNNClassifier(FEATURES, weights={"age": 0, "hour": 3}, random_state=0).fit(
        frame, y
    )
    weights = model.feature_weights_
    assert [
        weights[name] / weights["pulse"] for name in ("age", "hour", "region")
    ] == pytest.approx([0, 3, 2])


@pytest.mark.slow
def test_a_threshold_and_a_spike_stay_sharp():
    rng = np.random.default_rng(0)
    X = rng.integers(30, size=(1200, 3)).astype(float)
    y = rng.random(1200) < np.where((X[:, 0] == 7) | (X[:, 0] >= 20), 0.95, 0.05)
    probes = np.column_stack([[6, 7, 8, 19, 20], np.full((5, 2), 15)])
    found = fitted(X, y).predict_proba(probes)[:, 1]
    np.testing.assert_allclose(found, [0.05, 0.95, 0.05, 0.05, 0.95], atol=0.2)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        pytest.param({"prototypes": 200}, marks=pytest.mark.slow),
        pytest.param({"weights": "relieff"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_repeated_measures_with_nothing_to_learn(settings):
    X, y, subjects = repeated_measures(120)
    new, truth, _ = repeated_measures(300, seed=1)
    grouped, unaware = (fitted(X, y, groups, **settings) for groups in (subjects, None))
    assert log_loss(truth, grouped.predict_proba(new)) < 1.05 * GUESSING
    assert log_loss(truth, unaware.predict_proba(new)) > 1.3 * GUESSING


@pytest.mark.slow
@pytest.mark.parametrize(("telling", "most"), [(0, 1.05), (3, 0.9)])
def test_two_thousand_columns_of_noise(telling, most):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 2000))
    y = X[:, :telling].sum(axis=1) + rng.normal(size=800) > 0
    assert log_loss(y[200:], fitted(X[:200], y[:200]).predict_proba(X[200:])) < most * GUESSING


@pytest.mark.slow
def test_many_weak_columns_are_not_screened_out_as_noise():
    X = np.random.default_rng(0).normal(size=(1200, 120))
    y = X.sum(axis=1) > 0
    model = fitted(X[:200], y[:200])
    assert len(model.columns_read_) == 100
    assert model.score(X[200:], y[200:]) > 0.7


@pytest.mark.usefixtures("small_experts")
def test_a_large_table_keeps_every_row_unless_a_setting_says_otherwise():
    X, y = switched(900)
    model = fitted(X[:600], y[:600])
    assert any(isinstance(layer, experts.Experts) for layer in model.stack_.layers)
    assert sorted(model.prototype_rows_) == list(range(600))
    assert model.score(X[600:], y[600:]) > 0.93
    few = fitted(X[:600], y[:600], prototypes=30)
    assert len(few.prototype_rows_) == len(few.stack_.layers[0].prototypes) == 30


@pytest.mark.slow
@pytest.mark.usefixtures("small_experts")
def test_a_column_of_hundreds_of_levels_is_learned_across_the_regions():
    rng = np.random.default_rng(0)
    codes = rng.integers(400, size=3500)
    X = pd.DataFrame(rng.normal(size=(3500, 2)), columns=["a", "b"])
    X["postcode"] = [f"p{code}" for code in codes]
    y = (codes % 2 == 0) ^ (rng.random(3500) < 0.05)
    assert fitted(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.92


def test_a_model_of_few_prototypes_knows_nothing_else():
    X, _ = switched(300)
    layers = fitted(X, X["a"] > 0, prototypes=5).stack_.layers
    assert {len(layer.prototypes) for layer in layers} == {5}


def test_an_additive_aggregation_lets_no_columns_interact():
    X, y = switched(300)
    model = fitted(X, y, aggregation="additive")
    corners = pd.DataFrame({"a": [-1, 1, -1, 1], "switch": list("aabb"), "b": 0, "noise": 0})
    logits = np.log(model.predict_proba(corners)) @ [-1, 1]
    assert logits[1] - logits[0] == pytest.approx(logits[3] - logits[2])
    assert logits[1] > logits[0] + 1


@pytest.mark.usefixtures("_wsnn_training")
def test_a_column_of_weight_0_counts_in_no_layer():
    X, y = switched(200)
    model = fitted(X, y, features={"a": {"type": "numeric", "weight": 0}})
    np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(X.assign(a=9)))
    assert not model.contributions(X[:5])["a"].any()


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_neither_a_columns_unit_nor_a_constant_column_matters(unit):
    X, y = switched(200)
    changed = X.assign(a=X["a"] * unit, constant=1, empty=np.nan)
    expected = fitted(X, y).predict_proba(X)
    np.testing.assert_allclose(fitted(changed, y).predict_proba(changed), expected, atol=1e-4)


@pytest.mark.usefixtures("_wsnn_training")
def test_a_whole_turn_changes_no_prediction():
    frame, y = mixed_frame(200)
    model = fitted(frame, np.where(frame["hour"] < 6, "night", y), features=FEATURES)
    later = frame.assign(hour=frame["hour"] + 24)
    np.testing.assert_allclose(model.predict_proba(later), model.predict_proba(frame), atol=1e-6)


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.usefixtures("small_experts")
@pytest.mark.parametrize("rows", [2, 3, 9, 300])
@pytest.mark.parametrize("cells", [[1.0], [np.nan], [0.0, 1.0], [0.0, np.nan], ["u", "v", None]])
def test_degenerate_tables_give_probabilities(rows, cells):
    X, y = pd.DataFrame({"x": (cells * rows)[:rows]}), np.arange(rows) == 1
    for groups in (None, np.arange(rows) // 2):
        model = fitted(X, y, groups)
        np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
        assert np.isfinite(model.contributions(X[:3])).all(axis=None)


def test_contributions_name_the_number_that_decided():
    (X, y), (new, _) = switched(500), switched(150, seed=1)
    shares, by_a = fitted(X, y).contributions(new), new["switch"] == "a"
    deciding, other = shares["a"].where(by_a, shares["b"]), shares["b"].where(by_a, shares["a"])
    assert (deciding > other.abs()).mean() >= 0.85
    assert shares["noise"].abs().mean() < 0.1 * deciding.mean()


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.parametrize("settings", [{}, {"class_weight": {"ill": 4}}, {"imputation": "mean"}])
def test_contributions_add_up_to_the_predicted_probability(settings):
    frame, y = mixed_frame()
    model = fitted(frame, np.where(frame["age"] > 62, "old", y), features=FEATURES, **settings)
    new = mixed_frame(12, seed=1)[0].set_axis(list("abcdefghijkl"))
    shares, probabilities = model.contributions(new), model.predict_proba(new)
    assert (list(shares.index), list(shares)) == (list(new.index), list(new))
    totals = model.base_values_[probabilities.argmax(axis=1)] + shares.sum(axis=1)
    np.testing.assert_allclose(totals, probabilities.max(axis=1))
    pd.testing.assert_frame_equal(model.contributions(new[4:6]), shares[4:6])


def test_contributions_cover_a_flag_too_rare_for_the_blend(monkeypatch):
    monkeypatch.setattr(evidence, "BLOCK_ROWS", 5)
    monkeypatch.setattr(evidence, "_MOST_BLOCKS", 2)
    X, _ = switched(300)
    X["flag"] = np.arange(300) < 4
    model = fitted(X, X["flag"] | (X["a"] > 1))
    shares, probabilities = model.contributions(X[:4]), model.predict_proba(X[:4])
    assert model.feature_weights_["flag"] == 0
    assert shares["flag"].all()
    totals = model.base_values_[probabilities.argmax(axis=1)] + shares.sum(axis=1)
    np.testing.assert_allclose(totals, probabilities.max(axis=1))
