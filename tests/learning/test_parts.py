"""What models learn from the parts of dates and texts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from support import random_days, random_words, reviews, typed

from dsnn_bench import WeightedSNNClassifier, WeightedSNNRegressor
from dsnn_bench.learning.parts import derived
from dsnn_bench.learning.parts.expansion import fit_expansion

TEXT = {"note": "text"}


def parts_of(frame, y, features=None, groups=None):
    table = replace(typed(frame, features), groups=groups)
    _, table = fit_expansion(table, np.asarray(y, dtype=float)[:, None])
    return pd.DataFrame(table.values, columns=table.names)


def predictions(train, y, test):
    model = WeightedSNNRegressor(random_state=0).fit(pd.DataFrame({"at": train}), y)
    return model.predict(pd.DataFrame({"at": pd.to_datetime(test)}))


def test_each_fold_is_scikit_learns_ridge_on_the_other_folds(monkeypatch):
    monkeypatch.setattr(derived, "_RIDGES", (3.0,))
    monkeypatch.setattr(derived, "_TOLERANCE", 1e-6)
    rng = np.random.default_rng(0)
    inputs, y = (rng.random((60, 25)) < 0.2).astype(np.float32), rng.normal(size=(60, 1))
    fit = derived.cross_fit(sparse.csr_array(inputs), y, None)
    for fold in np.unique(fit.folds):
        trains = fit.folds != fold
        centred = (y - y[trains].mean()) / y.std()
        expected = Ridge(3, fit_intercept=False).fit(inputs[trains], centred[trains])
        np.testing.assert_allclose(fit.weights[:, fold, 0], expected.coef_.ravel(), atol=1e-3)


def test_a_text_that_names_its_group_has_no_score_once_groups_stay_together():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    frame = pd.DataFrame({"note": np.array(random_words(rng, 60))[groups]})
    y = rng.normal(size=60)[groups]
    assert np.corrcoef(parts_of(frame, y, TEXT)["note (score 1)"], y)[0, 1] > 0.9
    assert "note (score 1)" not in parts_of(frame, y, TEXT, groups)


@pytest.mark.slow
def test_random_dates_and_texts_seldom_get_a_part_that_learnt_from_the_target():
    learnt = 0
    for rng in map(np.random.default_rng, range(20)):
        frame = pd.DataFrame({"at": random_days(rng, 300), "note": random_words(rng, 300)})
        names = parts_of(frame, rng.integers(0, 2, 300), TEXT).columns
        learnt += names.str.contains("score|special").sum()
    assert learnt <= 4  # Each of the 40 columns has a chance of at most 5%.


def test_trend_weekday_season_and_hour_are_all_used():
    def truth(at):
        years = (at - pd.Timestamp("2019-01-01")).days / 365
        daily = np.cos(2 * np.pi * at.hour / 24)
        return np.asarray(years + (at.day_of_week >= 5) * 2 + np.sin(2 * np.pi * years) + daily)

    rng = np.random.default_rng(0)
    at = random_days(rng, 700, 1095) + pd.to_timedelta(rng.integers(0, 24, 700), unit="h")
    errors = predictions(at[:500], truth(at[:500]), at[500:]) - truth(at[500:])
    assert errors.std() < 0.2  # Each of the four effects by itself has an SD of 0.7 or more.


def test_a_holiday_is_known_in_a_later_year_also_after_a_leap_day():
    at = pd.date_range("2017-01-01", "2019-12-31")
    y = 10 * ((at.month == 7) & (at.day == 4)) + np.random.default_rng(0).normal(0, 0.5, len(at))
    before, holiday, after = predictions(at, y, ["2020-07-03", "2020-07-04", "2020-07-05"])
    assert holiday > 8
    assert max(abs(before), abs(after)) < 2


def test_a_date_far_beyond_the_training_range_stays_near_the_targets_range():
    at = pd.date_range("2019-01-01", periods=200, freq="2D")
    early, soon, late = predictions(at, np.arange(200), ["1900-01-01", "2020-02-20", "2200-01-01"])
    assert 170 < soon < 230
    assert -220 < early < 100 < late < 420


@pytest.mark.parametrize(
    ("good", "bad", "other"),
    [
        ("very good", "truly awful", "room "),
        ("очень хорошо", "просто ужасно", "номер "),
        ("很好吃", "太难吃", "这家店"),
        ("बहुत अच्छा", "बहुत बुरा", "कमरा "),
        ("อร่อยมาก", "แย่มาก", "ร้านนี้"),
        ("👍", "👎", "🍕"),
    ],
)
def test_any_script(good, bad, other):
    notes = [other * (row % 5) + (good, bad)[row % 2] for row in range(40)]
    model = WeightedSNNClassifier(TEXT, random_state=0).fit(
        pd.DataFrame({"note": notes}), [0, 1] * 20
    )
    new = pd.DataFrame({"note": [f"{good}{other}zzz", f"{bad}{other}zzz"]})
    assert model.predict(new).tolist() == [0, 1]


def test_an_empty_text_is_missing_and_unseen_words_change_nothing():
    frame, y = reviews(gaps=0)
    model = WeightedSNNRegressor({"review": "text"}, random_state=0).fit(frame, y)
    texts = ["excellent", "excellent жжж 火", "", "  ", None]
    known, with_unseen, *empty = model.predict(frame.iloc[[0] * 5].assign(review=texts))
    assert with_unseen == pytest.approx(known)
    assert empty == pytest.approx([empty[0]] * 3)
    assert known > empty[0] + 5


@pytest.mark.parametrize("rows", [2, 12])
@pytest.mark.parametrize(
    "cells", [[None], ["same"], ["one", None], ["!", "?"], list("abcdefghijkl")], ids=str
)
def test_columns_with_next_to_nothing_in_them(cells, rows):
    at = pd.to_datetime(["2020-01-01" if cell else None for cell in cells])
    frame = pd.DataFrame(
        {"note": np.resize(cells, rows), "at": np.resize(at, rows), "x": range(rows)}
    )
    model = WeightedSNNRegressor(TEXT, random_state=0).fit(frame, np.arange(rows))
    new = frame.assign(note="something new", at=pd.Timestamp("2031-05-05"))
    assert np.isfinite(model.predict(new)).all()
