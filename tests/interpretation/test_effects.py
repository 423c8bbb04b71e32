"""A run finds the effects that were put into generated data."""

import numpy as np
import pandas as pd
import pytest
from support import TESTS, experiment_of, results_of, reviews, write_regression, write_spec

from dsnn_bench.interpretation.association import Associations
from dsnn_bench.interpretation.effects import effect_rows, local_effects, steps_of
from dsnn_bench.report.run_page import run_page
from dsnn_bench.runner import run
from dsnn_bench.tasks.predictions import Predictions

BEST = {"importance": "best"}
SHAPES = {
    "line": lambda x: 2 * x,
    "step": lambda x: 2.0 * (x > 0),
    "u": lambda x: 3 * x**2,
    "twin": lambda x: 1.5 * x,
    "other_twin": lambda x: 0 * x,
    "left": lambda x: 0 * x,
    "right": lambda x: 0 * x,
    "noise": lambda x: 0 * x,
}
"""Each column's true effect. `left` and `right` matter only through their product."""
MEMBERS = {"WSNN": {}, "LightGBM": {}}


def known_effects(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-1, 1, (rows, len(SHAPES))), columns=list(SHAPES))
    frame["other_twin"] = frame["twin"] + rng.normal(0, 0.25, rows)
    y = sum(shape(frame[name]) for name, shape in SHAPES.items()) + frame.eval("3 * left * right")
    return frame.round(3), (y + rng.normal(0, 0.3, rows)).round(3)


def curve(results, column):
    own = results.effects[results.effects["column"] == column]
    return own.set_index("value")["effect"]


@pytest.mark.parametrize(
    "label", [pytest.param("WSNN", marks=pytest.mark.slow), "LightGBM", "Ensemble"]
)
def test_known_importances_and_curves_are_recovered(tmp_path, monkeypatch, label):
    frame, y = known_effects(1200)
    models = {label: {}}
    if label == "Ensemble":  # It is interpreted even if one of its members comes first.
        monkeypatch.setattr(run, "best_label", lambda scorer, labels: labels[-1])
        models = MEMBERS | {"Ensemble": {"members": list(MEMBERS), "weights": "equal"}}
    results = results_of(write_regression(tmp_path, models, frame, y, **BEST))
    assert set(results.effects["model"]) == set(results.importance["model"]) == {label}
    importance = results.importance.set_index("column")["importance"]
    assert importance.drop(["noise", "other_twin"]).min() > 0.5
    assert abs(importance["noise"]) < 0.02
    assert importance["other_twin"] < importance["twin"] / 5
    ((*pair, correlation),) = results.label("none", label).correlated
    assert set(pair) == {"twin", "other_twin"}
    assert correlation == pytest.approx(frame.corr("spearman")["twin"]["other_twin"], abs=0.02)
    for name, shape in SHAPES.items():
        found = curve(results, name)
        truth = shape(found.index.to_numpy(dtype=float)) - shape(frame[name]).mean()
        assert np.abs(found - truth).mean() < 0.15, name
    assert results.effects.eval("low <= effect <= high").all()


def of_a_formula(tmp_path, frame, formula, column, features=None):
    """The effect of a known function, with all the rows as one fold."""
    source = {"features": features or dict.fromkeys(frame, "numeric")}
    spec = write_regression(tmp_path, {"Linear": {}}, frame, np.arange(len(frame)) % 7, source)
    dataset, rows, asked = experiment_of(spec).dataset, np.arange(len(frame)), []

    def predict(cells, at):
        asked.append(cells)
        return Predictions(dataset.outcomes.take(at), formula(cells).to_numpy(dtype=float))

    table = dataset.table()
    steps = steps_of(column, table, rows, dataset.y, Associations(table))
    local = np.array(local_effects([steps], dataset, predict, rows))
    found = pd.DataFrame(effect_rows(steps, local, dataset.task))
    return found.set_index("value")["effect"], pd.concat(asked)


@pytest.mark.parametrize("column", ["a", "b"])
def test_a_curve_is_pyales_and_asks_about_no_impossible_row(tmp_path, column):
    """The oracle is PyALE 1.2's `ale`, with a grid of 10 steps."""
    frame = pd.read_csv(TESTS / "oracles/pyale_rows.csv")
    expected = pd.read_csv(TESTS / "oracles/pyale_effects.csv").query("column == @column")
    found, asked = of_a_formula(tmp_path, frame, lambda x: x.eval("sin(3 * a) + a * b**2"), column)
    assert found.index.astype(float).tolist() == expected["value"].tolist()
    # PyALE centres by the steps' midpoints, so the curves differ by a small constant.
    gaps = found.to_numpy() - expected["effect"].to_numpy()
    assert np.ptp(gaps) < 1e-9
    assert abs(gaps[0]) < 0.03
    assert asked.eval("abs(a - b)").max() < frame.eval("abs(a - b)").max() + 0.3


def test_a_level_is_only_swapped_with_one_whose_rows_are_like_its_own(tmp_path):
    rng = np.random.default_rng(0)
    sizes, bonus = {"ant": 0, "bear": 30, "cat": 10, "dog": 20}, {"cat": 5}
    kind = pd.Series(rng.choice(list(sizes), 300))
    frame = pd.DataFrame({"kind": kind, "size": kind.map(sizes) + rng.uniform(-2, 2, 300)})

    def formula(cells):
        return cells["size"] + cells["kind"].astype(str).map(bonus).fillna(0)

    features = {"kind": "nominal", "size": "numeric"}
    found, asked = of_a_formula(tmp_path, frame.round(2), formula, "kind", features)
    mean = 5 * (kind == "cat").mean()
    assert found.to_dict() == pytest.approx({name: bonus.get(name, 0) - mean for name in sizes})
    assert (asked["size"] - asked["kind"].astype(str).map(sizes)).abs().max() <= 12


def test_a_date_and_a_text_have_effects_in_the_users_own_terms(tmp_path):
    frame, price = reviews(300)
    price += (frame["day"] - frame["day"].min()).dt.days.fillna(0) / 10
    source = {"features": {"day": "date", "review": "text", "nights": "numeric"}}
    results = results_of(write_regression(tmp_path, {"Linear": {}}, frame, price, source, **BEST))
    by_word, by_day = curve(results, "review"), curve(results, "day")
    assert (by_word.idxmax(), by_word.idxmin()) == ("excellent", "dreadful")
    assert by_day.index[0] == f"{frame['day'].min():%Y-%m-%d}"
    assert by_day.diff().abs().max() < 12  # A weekend adds 20, but must not show as a jump.
    assert by_day[-5:].mean() - by_day[:5].mean() == pytest.approx(58, abs=15)


@pytest.mark.parametrize("model", ["Linear", "SVM"])
def test_the_effects_on_several_classes_add_up_to_nothing(tmp_path, model):
    frame, _ = known_effects(200)
    y = pd.cut(frame["line"] + frame["noise"] / 3, 3, labels=["low", "mid", "high"])
    results = results_of(write_spec(tmp_path, {model: {}}, frame[["line", "u"]], y, **BEST))
    by_class = results.effects.query("column == 'line'").pivot(
        index="value", columns="class", values="effect"
    )
    assert np.abs(by_class.sum(axis=1)).max() < 1e-6
    assert by_class["high"].idxmax() != by_class["low"].idxmax()
    assert np.ptp(by_class["high"]) > 0.7


def test_the_page_names_the_columns_that_share_their_importance(tmp_path):
    results = results_of(write_regression(tmp_path, {"Linear": {}}, *known_effects(200), **BEST))
    plots = {plot.name: plot for plot in run_page(results).plots}
    assert "twin with other_twin (0.9" in plots["importance-linear"].caption
    assert {f"effect-{name}" for name in SHAPES} <= set(plots)
