"""Each booster gives what its library gives when called by hand, from the run to the model file."""

import pickletools
import re
import sys
import zipfile
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from every_model import MODELS, REGRESSORS, SMALL
from sklearn import ensemble
from support import cli, experiment_of, rare_outcome, refusal, results_of, write_spec

from dsnn_bench import InputError, load_model

STAGES = ["low", "medium", "high", "very high"]
NAMES = {"size": "size [m2]", "town": 'town, "home": {x}', "stage": "stage <1>", "noise": "größe"}
FEATURES = {
    NAMES["size"]: "numeric",
    NAMES["town"]: "nominal",
    NAMES["stage"]: {"type": "ordinal", "levels": STAGES},
    NAMES["noise"]: "numeric",
}
PARAMS = {
    "boosting": {"max_iter": 15, "max_features": 0.7},
    "lightgbm": {"n_estimators": 15, "colsample_bytree": 0.7},
    "catboost": {"iterations": 15, "learning_rate": 0.3},
    "xgboost": {"n_estimators": 15, "subsample": 0.7},
}
every_booster = pytest.mark.parametrize("name", PARAMS)


def awkward_table(rows=240):
    rng = np.random.default_rng(0)
    towns = ["Åre", "a,b", "京都", 'the "old" one', "Split", "Zug"]
    town, stage, size = (
        rng.integers(6, size=rows),
        rng.integers(4, size=rows),
        rng.normal(size=rows),
    )
    frame = pd.DataFrame(
        {
            "size": (80 + 20 * size).round(1),
            "town": np.array(towns)[town],
            "stage": np.array(STAGES)[stage],
            "noise": rng.normal(size=rows).round(2),
        }
    )
    price = (10 + size + stage + 2 * (town % 2) + rng.normal(0, 0.3, rows)).round(2)
    return frame.mask(rng.random(frame.shape) < 0.08), price


def by_hand(name, frame, y, weights=None, **params):
    """Gives a function from rows of `frame` to the library's answers."""
    is_class, extra = y.dtype.kind == "i", {}
    role = "Classifier" if is_class else "Regressor"
    # XGBoost breaks ties between levels by their order, which for us ignores letter case.
    towns = pd.CategoricalDtype(sorted(frame["town"].dropna().unique(), key=str.casefold))

    def prepared(rows):
        rows = rows.assign(stage=rows["stage"].map(dict(zip(STAGES, range(4), strict=True))))
        town = rows["town"].fillna("none") if name == "catboost" else rows["town"].astype(towns)
        return rows.assign(town=town)

    if name == "boosting":
        kind = getattr(ensemble, f"HistGradientBoosting{role}")
    elif name == "lightgbm":
        kind, extra = getattr(lightgbm, f"LGBM{role}"), {"verbose": -1, "n_jobs": 1}
    elif name == "xgboost":
        kind, extra = getattr(xgboost, f"XGB{role}"), {"enable_categorical": True, "n_jobs": 1}
    else:
        kind = getattr(catboost, f"CatBoost{role}")
        extra = {"cat_features": ["town"], "verbose": 0, "allow_writing_files": False}
    model = kind(**params, **extra)
    if not is_class and not re.search("poisson|tweedie", str(params), re.IGNORECASE):
        scores = ((y - y.mean()) / y.std()).round(6)
        model.fit(prepared(frame), scores, sample_weight=weights)
        return lambda rows: y.mean() + y.std() * model.predict(prepared(rows)).astype(float)
    model.fit(prepared(frame), y, sample_weight=weights)
    return lambda rows: (model.predict_proba if is_class else model.predict)(prepared(rows))


def awkward_spec(label, y, **keys):
    target = {"column": "y", "task": "regression" if y.dtype.kind == "f" else "classification"}
    frame = awkward_table()[0].rename(columns=NAMES)
    dataset = {"features": FEATURES, "target": target}
    return write_spec(Path(), {"B": label}, frame, y, dataset, **keys)


def answers(predictions):
    probabilities = predictions.filter(regex="^p_")
    return predictions["prediction"] if probabilities.empty else probabilities


@every_booster
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_fold_and_the_saved_model_equal_the_library_called_by_hand(name, classes):
    frame, y = awkward_table()
    y = pd.qcut(y, classes, labels=False) if classes else y
    params = PARAMS[name] | {"random_state": 7}
    spec = awkward_spec({"model": name, "params": params}, y)

    split, results = experiment_of(spec).splits[0], results_of(spec)
    expected = by_hand(name, frame.iloc[split.train], y[split.train], **params)
    first_fold = results.predictions.query("fold == 0").sort_values("row")
    np.testing.assert_allclose(answers(first_fold), expected(frame.iloc[split.test]), rtol=1e-6)
    assert results.run["warnings"] == []
    assert results.run["versions"].keys() & {*PARAMS, "graphviz"} == {name} - {"boosting"}

    assert "--trust" not in cli("fit", spec, "-o", "m.skops").stderr
    cli("predict", "m.skops", "data.csv", "-o", "said.csv")
    expected = by_hand(name, frame, y, **params)
    np.testing.assert_allclose(answers(pd.read_csv("said.csv")), expected(frame), rtol=1e-6)
    with zipfile.ZipFile("m.skops") as archive:
        assert not any(is_pickle(archive.read(part)) for part in archive.namelist())
    assert not [path for path in Path().iterdir() if path.is_dir()]


def is_pickle(content):
    try:
        return content.startswith(b"\x80") and bool(list(pickletools.genops(content)))
    except ValueError:
        return False


@every_booster
def test_class_weight_weighs_the_named_class_in_training(name):
    frame, price = awkward_table()
    y, params = (price < 11.5).astype(int), PARAMS[name] | {"random_state": 7}
    label = {"model": name, "params": params, "class_weight": {"cheap": 5}}
    spec = awkward_spec(label, np.where(y, "cheap", "dear"))
    split, found = experiment_of(spec).splits[0], results_of(spec).predictions.query("fold == 0")
    cheap = y[split.train]
    expected = by_hand(name, frame.iloc[split.train], 1 - cheap, 1.0 + 4 * cheap, **params)
    np.testing.assert_allclose(
        answers(found.sort_values("row")), expected(frame.iloc[split.test]), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("boosting", {"loss": "poisson"}),
        ("boosting", {"loss": "quantile", "quantile": 0.8}),
        ("lightgbm", {"objective": "poisson"}),
        ("catboost", {"loss_function": "Poisson"}),
        ("catboost", {"objective": "Tweedie:variance_power=1.5", "learning_rate": 0.1}),
        ("xgboost", {"objective": "count:poisson"}),
        ("xgboost", {"missing": 0}),
    ],
)
def test_a_setting_that_acts_when_predicting_is_kept_in_the_model_file(name, params):
    (frame, y), params = awkward_table(), PARAMS[name] | params | {"random_state": 7}
    cli("fit", awkward_spec({"model": name, "params": params}, y), "-o", "m.skops")
    found = load_model("m.skops").predict(frame.rename(columns=NAMES))
    np.testing.assert_allclose(found, by_hand(name, frame, y, **params)(frame), rtol=1e-6)


@every_booster
def test_the_folds_seed_reaches_the_library(name):
    frame, y = awkward_table()
    first, again, other = (
        REGRESSORS[name](params=PARAMS[name], random_state=seed).fit(frame, y).predict(frame)
        for seed in (0, 0, 1)
    )
    assert first.tolist() == again.tolist() != other.tolist()


@every_booster
def test_a_column_with_a_thousand_levels(name):
    rng = np.random.default_rng(0)
    shop = np.r_[np.repeat(np.arange(4), 250), np.arange(4, 1000)]
    frame = pd.DataFrame({"shop": [f"s{n}" for n in shop], "noise": rng.normal(size=len(shop))})
    model = MODELS[name](**SMALL[name], random_state=0).fit(frame, shop % 2)
    assert model.score(frame[:1000], shop[:1000] % 2) > 0.95


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("boosting", "sklearn.ensemble.HistGradientBoostingClassifier"),
        ("lightgbm", "lightgbm.LGBMClassifier"),
        ("catboost", "catboost.CatBoostClassifier"),
        ("xgboost", "xgboost.XGBClassifier"),
    ],
)
def test_by_its_class_and_with_native_encoding_it_gets_the_same_table(name, path):
    frame, price = awkward_table()
    y = (price > 12).astype(int)
    by_name = results_of(awkward_spec({"model": name, "params": PARAMS[name]}, y))
    label = {"estimator": path, "params": PARAMS[name], "encode": "native", "scale": "none"}
    by_class = results_of(spec := awkward_spec(label, y))
    np.testing.assert_allclose(answers(by_class.predictions), answers(by_name.predictions))

    advice = cli("fit", spec, "-o", "m.skops").stderr
    trusted = [word for word in advice.partition("needs:")[2].split() if word != "--trust"]
    assert bool(trusted) == (name != "boosting")
    found = load_model("m.skops", trusted).predict_proba(frame.rename(columns=NAMES))
    assert np.corrcoef(found[:, 1], y)[0, 1] > 0.8
    assert not Path("catboost_info").exists()


@pytest.mark.parametrize(
    ("name", "path"),
    [("catboost", "catboost.CatBoostRegressor"), ("xgboost", "xgboost.XGBRegressor")],
)
def test_within_a_pipeline_or_an_ensemble_it_gets_the_same_table(name, path):
    y, inner = awkward_table()[1], {"estimator": path, "params": PARAMS[name]}
    alone = results_of(awkward_spec({"model": name, "params": PARAMS[name]}, y))
    vote = {
        "estimator": "sklearn.ensemble.VotingRegressor",
        "params": {"estimators": [[["a", inner]]]},
    }
    for label in ({"steps": ["passthrough", inner]}, vote):
        within = results_of(awkward_spec(label | {"encode": "native", "scale": "none"}, y))
        np.testing.assert_allclose(answers(within.predictions), answers(alone.predictions), 1e-6)


def test_catboost_stops_early_on_rows_that_it_holds_out_itself():
    frame, y = awkward_table()
    params = {"iterations": 300, "learning_rate": 1, "eval_fraction": 0.2, "od_wait": 2}
    model = REGRESSORS["catboost"](params=params, random_state=0).fit(frame, y)
    assert model.inner_._model.tree_count_ < 30


@pytest.mark.parametrize("name", ["lightgbm", "catboost", "xgboost"])
def test_without_the_library_the_error_gives_the_command(tmp_path, monkeypatch, name):
    spec = write_spec(tmp_path, {name: SMALL[name]})
    cli("fit", spec, "-o", "m.skops")
    monkeypatch.setitem(sys.modules, name, None)
    for command in (["check", spec], ["predict", "m.skops", "data.csv"]):
        assert 'pip install "dsnn-bench[boosters]"' in refusal(*command)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ({"LightGBM": {"params": {"max_dept": 2}}}, "did you mean 'max_depth'"),
        ({"CatBoost": {"params": {"dept": 2}}}, "did you mean 'depth'"),
        ({"Boosting": {"params": {"max_iter": 0}}}, "'max_iter' parameter"),
        ({"XGBoost": {"params": {"max_dept": 2}}}, "did you mean 'max_depth'"),
        ({"XGBoost": {"max_depth": 2}}, "go under `params`"),
        (
            {"LightGBM": {"class_weight": "balanced", "params": {"class_weight": "balanced"}}},
            "keep one",
        ),
    ],
)
def test_a_wrong_setting_is_refused_before_training(tmp_path, label, words):
    assert words in refusal("check", write_spec(tmp_path, label))


def test_a_library_s_own_names_for_our_defaults_win(tmp_path):
    models = {
        "LightGBM": {"params": {"min_data_in_leaf": 5, "num_threads": 1, "seed": 3}},
        "CatBoost": {"params": {"iterations": 5, "logging_level": "Silent", "random_seed": 3}},
    }
    assert results_of(write_spec(tmp_path, models)).summary["status"].tolist() == ["ok", "ok"]


@pytest.mark.parametrize(
    "label",
    [
        {"model": "xgboost", "params": {"n_estimators": 5, "scale_pos_weight": [1, 20]}},
        {"estimator": "lightgbm.LGBMClassifier", "params": {"scale_pos_weight": [1, 20]}},
        {
            "steps": [
                {"estimator": "xgboost.XGBClassifier", "params": {"scale_pos_weight": [1, 20]}}
            ]
        },
    ],
)
def test_scale_pos_weight_weighs_the_positive_class_or_is_refused(tmp_path, label):
    frame, y = rare_outcome()
    with pytest.raises(InputError, match=r"scale_pos_weight.*`class_weight: \{ill: WEIGHT\}`"):
        experiment_of(write_spec(tmp_path, {"B": label}, frame, y))
    spec = write_spec(tmp_path, {"B": label}, frame, (y == "ill") * 1, metrics=["sensitivity"])
    by_weight = results_of(spec).folds.groupby("parameters", sort=False)["sensitivity"].mean()
    assert by_weight.iloc[1] > by_weight.iloc[0]
