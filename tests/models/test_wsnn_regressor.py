import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from support import FEATURES, mixed_costs, repeated_measures

from dsnn_bench import InputError, WeightedSNNRegressor
from dsnn_bench.learning.wsnn import experts, training


def fitted(X, y, groups=None, **settings):
    return WeightedSNNRegressor(random_state=0, **settings).fit(X, y, groups)


def rmse(found, truth):
    return np.sqrt(np.mean((found - truth) ** 2))


def covered(model, X, y, *coverage):
    low, high = model.predict_interval(X, *coverage).T
    return (low <= y) & (y <= high)


def skewed(rows, seed=0):
    """With its true mean. The noise multiplies, so it grows with that mean."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    median = np.exp(0.7 * X[:, 0] + 0.5 * X[:, 1])
    return X, median * rng.lognormal(0, 0.6, rows), median * np.exp(0.6**2 / 2)


@pytest.mark.slow
def test_a_skewed_target_is_predicted_at_its_mean_and_not_its_median():
    (X, y, _), (new, _, mean) = skewed(800), skewed(2000, seed=1)
    found = fitted(X, y).predict(new)
    assert np.median(found / mean) == pytest.approx(1, abs=0.07)  # the median would give 0.84
    assert np.median(np.abs(np.log(found.clip(1e-3) / mean))) < 0.15


@pytest.mark.slow
def test_a_few_wild_targets_spoil_few_predictions():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (900, 3))
    truth = np.sin(2 * X[:, 0]) + X[:, 1]
    y = truth + rng.normal(0, 0.1, 900)
    y[:8] += [30, -30] * 4
    ours, forest = (
        fitted(X[:400], y[:400]),
        RandomForestRegressor(random_state=0).fit(X[:400], y[:400]),
    )
    assert rmse(ours.predict(X[400:]), truth[400:]) < rmse(forest.predict(X[400:]), truth[400:]) / 2


@pytest.mark.slow
def test_rare_large_amounts_count_in_full():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 2))
    claims = (rng.random(1200) < expit(X[:, 0] - 3)) * rng.gamma(2, 500, 1200)
    model = fitted(X, claims)
    found = model.predict(X)
    assert found.min() >= model.predict_interval(X).min() == 0
    assert found.mean() == pytest.approx(claims.mean(), rel=0.1)
    # Beside the sample's own claims, as so few of them can be far from the true curve.
    risky = X[:, 0] > 1
    assert found[risky].mean() == pytest.approx(claims[risky].mean(), rel=0.25)


def test_a_trend_goes_on_beyond_the_training_range_but_not_for_ever():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (300, 2))
    model = fitted(X, 3 * X[:, 0] + np.sin(X[:, 1]) + rng.normal(0, 0.3, 300))
    probes = np.column_stack([[-4, 5, 14, 1e3, 1e9], np.full(5, np.pi)])
    found, widths = model.predict(probes), np.ptp(model.predict_interval(probes), axis=1)
    np.testing.assert_allclose(found[:3], [-12, 15, 42], atol=1.5)
    np.testing.assert_allclose(found[3:], 60, atol=2)
    assert widths[2] > 3 * widths[1]


def test_a_curve_that_has_flattened_goes_on_flat():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (300, 1))
    model = fitted(X, 100 * np.exp(-X[:, 0]) + rng.normal(0, 0.3, 300))
    np.testing.assert_allclose(model.predict([[12], [18]]), 0, atol=1.5)


def test_two_years_make_a_trend():
    rng = np.random.default_rng(0)
    X = np.column_stack([2020 + np.arange(100) % 2, rng.normal(size=100)])
    model = fitted(X, 3 * (X[:, 0] - 2020) + X[:, 1] + rng.normal(0, 0.3, 100))
    assert model.predict([[2022, 0]])[0] == pytest.approx(6, abs=0.4)


@pytest.mark.slow
def test_many_weak_columns_are_summed_though_the_table_is_screened():
    X = np.random.default_rng(0).normal(size=(400, 120))
    y = X.sum(axis=1)
    model = fitted(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95
    total = model.base_value_ + model.contributions(X[-1:]).sum(axis=1)
    np.testing.assert_allclose(total, model.predict(X[-1:]))


@pytest.mark.usefixtures("_wsnn_training")
def test_too_few_rows_for_an_interval_draw_a_warning():
    X, y, _ = skewed(40)
    with pytest.warns(UserWarning, match="too few training rows for a 99% interval"):
        fitted(X, y).predict_interval(X, 0.99)


@pytest.mark.slow
@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_their_share_of_low_and_of_high_predictions(coverage):
    (X, y, _), (new, truth, mean) = skewed(800), skewed(4000, seed=1)
    inside = covered(fitted(X, y), new, truth, coverage)
    assert inside.mean() == pytest.approx(coverage, abs=0.04)
    for third in (mean < np.quantile(mean, 1 / 3), mean > np.quantile(mean, 2 / 3)):
        assert inside[third].mean() == pytest.approx(coverage, abs=0.08)


@pytest.mark.slow
def test_intervals_hold_for_new_subjects_only_if_the_groups_are_given():
    (X, _, subjects), (new, _, others) = repeated_measures(150), repeated_measures(400, seed=1)
    effects = np.random.default_rng(2).normal(size=550)
    y, truth = X["x0"] + effects[subjects], new["x0"] + effects[150 + others]
    assert covered(fitted(X, y, subjects), new, truth).mean() == pytest.approx(0.9, abs=0.06)
    assert covered(fitted(X, y), new, truth).mean() < 0.6


@pytest.mark.usefixtures("_wsnn_training")
def test_intervals_and_contributions_follow_the_targets_unit():
    (frame, y), (rows, _) = mixed_costs(), mixed_costs(10, seed=1)
    plain, changed = (fitted(frame, target, features=FEATURES) for target in (y, 3 - 2 * y))
    expected = 3 - 2 * plain.predict_interval(rows)[:, ::-1]
    np.testing.assert_allclose(changed.predict_interval(rows), expected)
    np.testing.assert_allclose(
        changed.contributions(rows), -2 * plain.contributions(rows), atol=1e-8
    )
    with pytest.raises(InputError, match="between 0 and 1"):
        plain.predict_interval(rows, 90)


def test_contributions_add_up_and_have_the_true_sizes():
    frame, y = mixed_costs(400, gaps=0)
    model, rows = fitted(frame, y, features=FEATURES), mixed_costs(40, 0, seed=1)[0]
    shares = model.contributions(rows)
    np.testing.assert_allclose(model.base_value_ + shares.sum(axis=1), model.predict(rows))
    assert np.polyfit(rows["age"], shares["age"], 1)[0] == pytest.approx(100 / 12, rel=0.15)
    by_smoker = shares["smoker"].groupby(rows["smoker"]).mean()
    assert by_smoker["yes"] - by_smoker["no"] == pytest.approx(200, rel=0.15)
    assert shares["pulse"].abs().mean() < 10


def test_local_experts_predict_numbers_too(monkeypatch):
    monkeypatch.setattr(training, "MOST_EXACT_ROWS", 200)
    monkeypatch.setattr(experts, "_REGION_ROWS", 100)
    monkeypatch.setattr(experts, "_EXPERT_ROWS", 110)  # so that some rows are left unused
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (1600, 2))
    y = X[:, 0] * X[:, 1] + rng.normal(0, 0.2, 1600)
    model = fitted(X[:600], y[:600])
    assert rmse(model.predict(X[600:]), y[600:]) < 0.3
    assert covered(model, X[600:], y[600:]).mean() == pytest.approx(0.9, abs=0.05)


@pytest.mark.usefixtures("_wsnn_training")
@pytest.mark.filterwarnings("ignore:too few training rows")
@pytest.mark.parametrize("rows", [2, 3, 9, 120])
@pytest.mark.parametrize("cells", [[1.0], [np.nan], [0.0, 1.0, 5.0], ["u", "v", None]], ids=str)
def test_degenerate_tables_give_numbers(rows, cells):
    X, y = pd.DataFrame({"x": (cells * rows)[:rows]}), 1.0 * (np.arange(rows) == 1)
    for groups in (None, np.arange(rows) // 2):
        model = fitted(X, y, groups)
        low, high = model.predict_interval(X).T
        assert ((low <= model.predict(X)) & (model.predict(X) <= high)).all()
        assert np.isfinite(model.contributions(X[:3])).all(axis=None)


@pytest.mark.slow
def test_intervals_keep_their_share_with_twenty_rows_and_nothing_to_learn():
    shares = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(320, 2)), rng.normal(size=320)
        shares.append(covered(fitted(X[:20], y[:20]), X[20:], y[20:]).mean())
    assert np.mean(shares) >= 0.89


@pytest.mark.parametrize("stride", [2, 5, 10])
def test_it_trains_whatever_share_of_the_rows_its_trend_is_validated_on(monkeypatch, stride):
    monkeypatch.setattr("dsnn_bench.learning.snn.readout.MOST_VALIDATION_ROWS", 600 // stride)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 2))
    y = X[:, 0] + rng.normal(0, 0.3, 1200)
    low, high = (
        WeightedSNNRegressor(random_state=0).fit(X[:600], y[:600]).predict_interval(X[600:]).T
    )
    assert 0.8 < np.mean((low <= y[600:]) & (y[600:] <= high)) < 0.98
