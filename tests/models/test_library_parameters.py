"""A library's parameter does what it says or is refused, whatever the names and the units."""

import inspect
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from every_model import REGRESSORS, SMALL
from lightgbm.basic import _ConfigAliases
from support import mixed_frame, refusal, results_of, write_spec

from dsnn_bench.kinds.clashes import with_usual_names

BOOSTERS = ["boosting", "lightgbm", "catboost", "xgboost"]
every_booster = pytest.mark.parametrize("name", BOOSTERS)


def houses(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["size [m2]", "age"])
    frame.insert(0, "town", rng.choice(["north", "south"], rows))
    return frame, (3 * frame["size [m2]"] - frame["age"] + rng.normal(size=rows)).to_numpy()


def predictions(name, params, frame, y):
    few_trees = SMALL.get(name, {}).get("params", {})
    return REGRESSORS[name](params=few_trees | params, random_state=0).fit(frame, y).predict(frame)


@pytest.mark.parametrize("name", REGRESSORS)
@pytest.mark.parametrize(("unit", "origin"), [(1e-5, 0), (1, 1e8), (1e20, 0)])
def test_no_model_depends_on_the_targets_unit_or_origin(name, unit, origin):
    frame, y = houses(80)
    plain, moved = (
        REGRESSORS[name](**SMALL.get(name, {}), random_state=0).fit(frame, target).predict(frame)
        for target in (y.round(2), origin + unit * y.round(2))
    )
    assert np.abs((moved - origin) / unit - plain).mean() < 0.01


@every_booster
@pytest.mark.parametrize("skew", [1, -1])
def test_a_monotone_constraint_binds_to_the_column_that_it_names(name, skew):
    frame, y = houses()
    y = skew * np.exp(skew * y / 5)
    key = "monotonic_cst" if name == "boosting" else "monotone_constraints"
    model = REGRESSORS[name](params={key: {"size [m2]": 1, "age": -1}}, random_state=0)
    if name == "catboost":
        model.params["iterations"] = 30
    model.fit(frame, y)
    for column, sign in (("size [m2]", 1), ("age", -1)):
        line = frame.iloc[[0] * 50].assign(**{column: np.linspace(-2, 2, 50)})
        steps = sign * np.diff(model.predict(line))
        assert steps.min() >= -1e-9
        assert steps.sum() > 0.05


@pytest.mark.parametrize("names", [("ill", "well"), ("yes", "no"), (1, 0)])
def test_for_two_classes_it_is_the_positive_class_that_follows_the_column(tmp_path, names):
    frame, y = houses()
    models = {"LightGBM": {"params": {"monotone_constraints": {"size [m2]": 1}}}}
    spec = write_spec(tmp_path, models, frame[["size [m2]"]], np.where(y > 1, *names))
    assert results_of(spec).summary["accuracy"][0] > 80


@pytest.mark.parametrize("name", ["boosting", "lightgbm", "xgboost"])
def test_columns_that_may_not_interact_add_up(name):
    frame, y = houses()
    key = "interaction_cst" if name == "boosting" else "interaction_constraints"
    y = y + frame["age"] * frame["size [m2]"]
    model = REGRESSORS[name](params={key: [["age", "town"], ["size [m2]"]]}).fit(frame, y)
    corners = pd.DataFrame({"town": "north", "age": [-1, -1, 1, 1], "size [m2]": [-1, 1, -1, 1]})
    assert model.predict(corners) @ [1, -1, -1, 1] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ({"model": "lightgbm", "params": {"mc": [[1, -1]]}}, "name them, as in {size: 1"),
        ({"model": "xgboost", "params": {"monotone_constraints": "(1,-1)"}}, "name them"),
        ({"model": "boosting", "params": {"interaction_cst": [[[0], [1]]]}}, "name them"),
        ({"model": "lightgbm", "params": {"categorical_feature": [[0]]}}, "name them"),
        ({"estimator": "sklearn.svm.SVC", "params": {"degree": 5}}, "with `kernel: poly`"),
        ({"model": "catboost", "params": {"ignored_features": [[0]]}}, "name them"),
        (
            {"steps": [{"estimator": "lightgbm.LGBMClassifier", "params": {"mc": [[1, -1]]}}]},
            "name them",
        ),
        ({"model": "lightgbm", "params": {"mc": {"agee": 1}}}, "did you mean 'age'"),
        ({"model": "lightgbm", "params": {"mc": {"hour": 1}}}, "circular column has no order"),
        ({"model": "lightgbm", "params": {"sub_row": 0.1}}, "with `subsample_freq: 1`"),
        ({"model": "lightgbm", "params": {"drop_rate": 0.5}}, "with `boosting_type: dart`"),
        ({"model": "lightgbm", "params": {"eta": 0.5, "learning_rate": 1}}, "another name for"),
        ({"estimator": "lightgbm.LGBMClassifier", "params": {"subsample": 0.1}}, "subsample_freq"),
        ({"estimator": "lightgbm.LGBMClassifier", "params": {"max_dept": 1}}, "'max_depth'"),
        ({"model": "boosting", "params": {"n_iter_no_change": 2}}, "with `early_stopping: true`"),
        ({"model": "xgboost", "params": {"booster": "gblinear", "max_depth": 2}}, "does not use"),
    ],
    ids=str,
)
def test_what_would_do_nothing_or_something_else_is_refused(tmp_path, label, words):
    assert words in refusal("check", write_spec(tmp_path, {"B": label}))


@pytest.mark.parametrize("params", [{"is_unbalance": True}, {"scale_pos_weight": 3}])
def test_a_balance_of_two_classes_is_refused_for_three(tmp_path, params):
    frame, _ = mixed_frame(gaps=0)
    spec = write_spec(tmp_path, {"LightGBM": {"params": params}}, frame, np.arange(120) % 3)
    assert "give the label `class_weight` instead" in refusal("check", spec)


def test_each_of_lightgbms_names_for_an_argument_reaches_that_argument():
    ours = {"random_state", "n_jobs"}  # These are passed on under any name.
    for argument in inspect.signature(lightgbm.LGBMModel).parameters.keys() - ours:
        _ConfigAliases.get(argument)
        for names in _ConfigAliases.aliases.values():
            for alias in names if argument in names else ():
                assert with_usual_names("lightgbm", {alias: 1}) == {argument: 1}
    frame, y = houses()
    default, by_alias, by_name = (
        predictions("lightgbm", params, frame, y).tolist()
        for params in ({}, {"eta": 0.5, "max_leaves": 2}, {"learning_rate": 0.5, "num_leaves": 2})
    )
    assert default != by_alias == by_name


@every_booster
def test_the_script_of_the_levels_makes_no_difference(name):
    rng = np.random.default_rng(0)
    towns, town = (
        sorted(["東京", "東海", "東北", "大阪", "大分", "京都"]),
        rng.integers(6, size=300),
    )
    y = 10 * rng.permutation(6)[town] + rng.normal(size=300)
    rows = np.argsort(town)[::-1][:120]  # These lack some of the levels.

    def with_names(names):
        frame = pd.DataFrame({"town": np.array(names)[town]})
        model = REGRESSORS[name](**SMALL.get(name, {}), random_state=0).fit(frame, y)
        return model.predict(frame.iloc[rows]).tolist()

    assert with_names(towns) == with_names(list("abcdef"))


def test_a_library_that_does_not_load_gives_its_own_cause(tmp_path, monkeypatch):
    Path("broken").mkdir()
    Path("broken/lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path / "broken")
    monkeypatch.delitem(sys.modules, "lightgbm")
    with pytest.raises(ValueError, match=r"installed, but does not load: .*libomp\.dylib$"):
        REGRESSORS["lightgbm"]().fit(*houses())


@pytest.mark.parametrize("name", REGRESSORS)
@pytest.mark.parametrize(
    ("exact", "rounded"), [(0.3, 0.1 + 0.2), (0, 0.1 + 0.2 - 0.3), (0.3, float(np.float32(0.3)))]
)
def test_a_spread_of_rounding_errors_is_no_spread(name, exact, rounded):
    frame, y = houses(80)
    found = []
    for other in (exact, rounded):
        dose = np.resize([exact, other, np.nan], 80)
        model = REGRESSORS[name](**SMALL.get(name, {}), imputation="mean", random_state=0)
        later = frame[:3].assign(dose=[exact, other, exact + 0.01])
        found.append(model.fit(frame.assign(dose=dose), y).predict(later))
    np.testing.assert_array_equal(*found)
    assert np.abs(found).max() < 20


def test_nor_is_the_sine_of_half_a_turn():
    frame, y = houses(80)
    features = {"hour": {"type": "circular", "period": 24}}
    model = REGRESSORS["linear"](features=features).fit(
        frame.assign(hour=np.resize([0, 12], 80)), y
    )
    assert np.abs(model.predict(frame.assign(hour=6))).max() < 20
