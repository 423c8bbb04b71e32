"""A booster stops on training rows that are split as the design is, then trains on them all."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from every_model import MODELS, REGRESSORS
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingRegressor
from support import cli, repeated_measures, results_of, write_regression

from dsnn_bench import load_model
from dsnn_bench.models.boosters.booster import split_for_stopping
from dsnn_bench.table.table import Table

COMMON = {"learning_rate": 0.3, "random_state": 7}
STOPPING = {
    "boosting": {"max_iter": 200, "early_stopping": True, "validation_fraction": 0.2},
    "lightgbm": {"n_estimators": 200, "early_stopping_rounds": 10},
    "catboost": {"iterations": 200, "early_stopping_rounds": 10},
    "xgboost": {"n_estimators": 200, "early_stopping_rounds": 10},
}
every_booster = pytest.mark.parametrize("name", STOPPING)


def noisy_rows(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=list("abc"))
    return frame, (frame["a"] + rng.normal(size=rows)).round(3).to_numpy()


def by_hand(name, X, y, cut):
    """Stop on the rows from `cut` on, and then grow that many trees on all the rows."""
    mean, sd = y.mean(), y.std()
    y = ((y - mean) / sd).round(6)
    params, early, late = COMMON | STOPPING[name], (X[:cut], y[:cut]), (X[cut:], y[cut:])
    if name == "boosting":
        trial = HistGradientBoostingRegressor(**params).fit(*early, X_val=late[0], y_val=late[1])
        trees = trial.validation_score_.argmax()
        final = HistGradientBoostingRegressor(max_iter=trees, **COMMON)
    elif name == "lightgbm":
        quiet = {"verbose": -1, "n_jobs": 1}
        trial = lightgbm.LGBMRegressor(**params, **quiet)
        trees = trial.fit(*early, eval_X=late[0], eval_y=late[1]).best_iteration_
        final = lightgbm.LGBMRegressor(n_estimators=trees, **COMMON, **quiet)
    elif name == "xgboost":
        trial = xgboost.XGBRegressor(**params, n_jobs=1).fit(*early, eval_set=[late], verbose=False)
        trees = trial.best_iteration + 1
        final = xgboost.XGBRegressor(n_estimators=trees, **COMMON, n_jobs=1)
    else:
        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        trees = catboost.CatBoostRegressor(**params, **quiet).fit(*early, eval_set=late).tree_count_
        final = catboost.CatBoostRegressor(iterations=trees, **COMMON, **quiet)
    assert 1 < trees < 100
    final.fit(X, y)
    return lambda rows: mean + sd * final.predict(rows).astype(float)


@every_booster
def test_in_time_order_a_fold_and_the_saved_model_stop_on_their_latest_rows(tmp_path, name):
    X, y = noisy_rows()
    models, cv = {name: {"params": COMMON | STOPPING[name]}}, {"order": "day", "folds": 2}
    spec = write_regression(tmp_path, models, X.assign(day=X.index), y, cv=cv)
    results = results_of(spec)
    last_fold = results.predictions.query("fold == 1")["prediction"]
    expected = by_hand(name, X[:200], y[:200], cut=160)(X[200:])
    np.testing.assert_allclose(last_fold, expected, rtol=1e-6)
    assert results.run["warnings"] == []

    cli("fit", spec, "-o", "m.skops")
    expected = by_hand(name, X, y, cut=240)(X)
    np.testing.assert_allclose(load_model("m.skops").predict(X), expected, rtol=1e-6)


@every_booster
def test_with_groups_it_does_not_learn_its_subjects_by_heart(name):
    X, y, subjects = repeated_measures(80)

    def sureness(groups):
        model = MODELS[name](params=COMMON | STOPPING[name], random_state=0).fit(X, y, groups)
        return model.predict_proba(X).max(axis=1).mean()

    assert sureness(subjects) < 0.8 < 0.9 < sureness(None)


@every_booster
@pytest.mark.parametrize("in_time_order", [False, True])
def test_a_class_of_one_last_row_and_class_weights_do_no_harm(name, in_time_order):
    X, y = noisy_rows(120)
    X["town"] = np.where(X["b"] > 0, "north", "south")
    y, times = np.r_[y[:-1] > 0, 2], np.arange(120) if in_time_order else None
    model = MODELS[name](params=COMMON | STOPPING[name], class_weight="balanced", random_state=0)
    assert model.fit(X, y, times=times).predict_proba(X).shape == (120, 3)


def test_times_stay_with_their_rows_through_the_parts_of_dates_and_imputation():
    X, y = noisy_rows()
    X = X.assign(day=pd.date_range("2020-01-01", periods=300), gaps=X["b"].where(X["c"] > 0))
    model = REGRESSORS["lightgbm"](
        params=STOPPING["lightgbm"], imputation="indicator", random_state=0
    )
    # Only a model that validates on the latest rows sees that the effect of `a` has reversed.
    y = np.where(X.index < 240, 3 * X["a"], -3 * X["a"])
    assert model.fit(X, y, times=X["day"]).inner_._model.num_trees() == 1
    assert model.fit(X, y).inner_._model.num_trees() > 10


def test_boosting_s_default_on_a_large_table_takes_a_class_of_one_row():
    X, y = noisy_rows(10_001)
    model = MODELS["boosting"](params={"max_iter": 2}).fit(X, np.r_[y[:-1] > 0, 2])
    assert model.classes_.tolist() == [0, 1, 2]


def test_the_library_s_other_names_stop_it_too():
    X, y = noisy_rows()
    params = {"num_iterations": 500, "n_iter_no_change": 5}
    model = REGRESSORS["lightgbm"](params=params, random_state=0).fit(X, y)
    assert model.inner_._model.num_trees() < 100


def test_catboost_keeps_the_rate_that_it_chose_for_the_first_training():
    X, y = noisy_rows()
    stopped, whole = (
        REGRESSORS["catboost"](params={"iterations": 300} | more, random_state=0).fit(X, y)
        for more in ({"od_wait": 5}, {})
    )
    stopped, whole = stopped.inner_._model, whole.inner_._model
    assert stopped.tree_count_ < 100
    assert stopped.learning_rate_ == pytest.approx(whole.learning_rate_, rel=0.4)


def test_with_too_few_rows_it_says_that_it_cannot_stop():
    with pytest.warns(UserWarning, match="too few rows to stop early"):
        MODELS["lightgbm"](params=STOPPING["lightgbm"]).fit([[0], [1], [2]], [0, 1, 0])


@given(st.integers(0, 999), st.integers(2, 30), st.booleans(), st.booleans())
def test_validation_rows_are_later_and_of_other_groups(seed, distinct, has_times, has_groups):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.integers(distinct, size=90)) if has_times else None
    groups = np.arange(90) // 3 if has_groups else None
    table = Table((), (), np.empty((90, 0)), groups, times)
    training, validation = split_for_stopping(table, rng.integers(2, size=90), 0.2, rng)
    assert training.any()
    assert validation.any()
    assert not (training & validation).any()
    if has_times:
        assert times[training].max() < times[validation].min()
    if has_groups:
        assert not set(groups[training]) & set(groups[validation])
