import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit, softmax
from support import (
    FEATURES,
    cli,
    mixed_costs,
    mixed_frame,
    rare_outcome,
    results_of,
    reviews,
    write_regression,
    write_spec,
)

from dsnn_bench.models.linear import LinearClassifier, LinearRegressor
from dsnn_bench.report.coefficient_tables import coefficient_tables
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.results.summary import rescore

UNPENALISED = {"model": "linear", "C": float("inf")}


def patients(rows=500, seed=0):
    """Columns in very different units, and an outcome that is U-shaped in one of them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "dose": rng.lognormal(-3, 0.6, rows).round(4),
            "income": rng.normal(40_000, 9_000, rows).round(),
            "site": rng.choice(["east", "north", "west"], rows),
            "year": rng.integers(1995, 2020, rows),
        }
    )
    risk = 12 * frame["dose"] + (frame["year"] - 2007) ** 2 / 50 + (frame["site"] == "west") - 2.5
    return frame, (rng.random(rows) < expit(risk)).astype(int), 1e4 * rng.normal(risk)


def as_statsmodels_names_it(term):
    return re.sub(r"=(\w+)", r"[T.\1]", term).replace("(intercept)", "Intercept")


def assert_agrees(coefficients, fitted):
    ours = coefficients[~coefficients["reference"]].set_index("term")
    ours.index = ours.index.map(as_statsmodels_names_it)
    expected = pd.concat([fitted.params, fitted.conf_int()], axis=1)
    assert set(ours.index) == set(expected.index)
    ours = ours.loc[expected.index, ["coefficient", "low", "high"]]
    np.testing.assert_allclose(ours, expected, atol=5e-5, rtol=0)
    np.testing.assert_allclose(ours, expected, rtol=1e-5)


@pytest.mark.parametrize(("positive", "scale"), [(1, "standard"), (0, "range")])
def test_a_logistic_regression_equals_statsmodels(tmp_path, positive, scale):
    frame, y, _ = patients()
    target = {"target": {"column": "y", "positive": positive}}
    results = results_of(
        write_spec(tmp_path, {"L": UNPENALISED | {"scale": scale}}, frame, y, target)
    )
    data = frame.assign(y=(y == positive).astype(int))
    assert_agrees(
        results.coefficients, smf.logit("y ~ dose + income + site + year", data).fit(disp=0)
    )
    rows = results.coefficients[1:]
    np.testing.assert_allclose(rows["odds_ratio_low"], np.exp(rows["low"]))
    assert rows.loc[rows["reference"], ["term", "odds_ratio"]].values.tolist() == [["site=east", 1]]


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_least_squares_equals_statsmodels(tmp_path, scale):
    frame, _, cost = patients()
    results = results_of(
        write_regression(tmp_path, {"L": UNPENALISED | {"scale": scale}}, frame, cost)
    )
    fitted = smf.ols("y ~ dose + income + site + year", frame.assign(y=cost)).fit()
    assert_agrees(results.coefficients, fitted)
    assert "odds_ratio" not in results.coefficients


def test_splines_equal_the_natural_cubic_splines_of_patsy():
    frame, y, _ = patients()
    model = LinearClassifier(C=np.inf, splines=4).fit(frame[["year"]], y)
    low, *inner, high = model.splines_[0].knots.tolist()
    formula = f"y ~ cr(year, knots={inner}, lower_bound={low}, upper_bound={high}) - 1"
    fitted = smf.logit(formula, frame.assign(y=y)).fit(disp=0)
    np.testing.assert_allclose(model.predict_proba(frame)[:, 1], fitted.predict(), atol=1e-6)


def test_splines_bend_under_the_default_penalty_and_are_straight_beyond_the_data():
    x = np.linspace(-2, 2, 200)[:, None]
    X = np.column_stack([x, np.arange(200) % 2, np.ones(200)])
    model = LinearRegressor(splines=5).fit(X, x[:, 0] ** 2)
    assert list(model.splines_) == [0]
    assert (
        model.score(X, x[:, 0] ** 2)
        > 0.99
        > 0.1
        > LinearRegressor().fit(X, x[:, 0] ** 2).score(X, x[:, 0] ** 2)
    )
    far = model.predict(np.array([[5, 0, 1], [10, 0, 1], [15, 0, 1]]))
    assert np.diff(far, 2) == pytest.approx(0, abs=1e-6)


def by_hand(terms, rows):
    """The sum of the terms, read from nothing but their names."""
    total = np.zeros(len(rows))
    for term in terms.itertuples():
        column = next((name for name in rows if re.search(rf"\b{name}\b", term.term)), None)
        if column is None:
            total += term.coefficient
            continue
        cells = rows[column]
        if term.term.startswith(f"{column} is missing"):
            values = cells.notna() == term.term.endswith("=no")
        elif "=" in term.term:
            values = cells == term.term.partition("=")[2]
        else:
            formula = term.term.replace("^", "**").replace("2 pi ", "2 * pi * ")
            values = eval(formula, vars(np) | {"max": np.maximum, column: cells})
        total += term.coefficient * np.where(cells.isna(), term.if_missing, values)
    return total


@pytest.mark.parametrize(
    ("settings", "imputation"),
    [
        ({"C": [0.1, 1]}, "none"),
        ({"splines": 4, "encode": "ranks", "scale": "range", "class_weight": "balanced"}, "mean"),
        ({"splines": 3, "encode": "codes"}, "indicator"),
    ],
)
def test_a_prediction_by_hand_equals_that_of_predict(tmp_path, settings, imputation):
    spec = write_spec(tmp_path, {"Linear": settings}, imputation=imputation)
    Path("coefficients.csv").write_bytes(results_of(spec).files()["coefficients.csv"])
    new, _ = mixed_frame(seed=1)
    new.to_csv("new.csv", index=False)
    cli("fit", spec, "-o", "model.skops", "--jobs", 1)
    cli("predict", "model.skops", "new.csv", "-o", "out.csv")
    terms = pd.read_csv("coefficients.csv")
    expected = pd.read_csv("out.csv")[f"p_{terms['class'][0]}"]
    np.testing.assert_allclose(expit(by_hand(terms, new)), expected, atol=1e-9)


def test_by_hand_for_a_number_and_for_three_classes(tmp_path):
    frame, cost = mixed_costs()
    new, grade = mixed_costs(seed=1)[0], pd.qcut(cost, 3, labels=["a", "b", "c"])
    terms = results_of(write_regression(tmp_path, {"Linear": {"splines": 3}})).coefficients
    model = LinearRegressor(features=FEATURES, splines=3).fit(frame, cost)
    np.testing.assert_allclose(by_hand(terms, new), model.predict(new))
    spec = write_spec(tmp_path, {"Linear": {}}, frame, grade, {"features": FEATURES})
    sums = [by_hand(own, new) for _, own in results_of(spec).coefficients.groupby("class")]
    expected = LinearClassifier(features=FEATURES).fit(frame, grade).predict_proba(new)
    np.testing.assert_allclose(softmax([np.zeros(len(new)), *sums], axis=0).T, expected)


@pytest.mark.parametrize(
    ("settings", "cv", "reason"),
    [
        ({"C": 1}, {}, "the penalty shrinks"),
        ({"class_weight": "balanced"}, {}, "“class_weight”"),
        ({"splines": [3, 4]}, {}, "chosen among several"),
        ({}, {"group": "year"}, "not independent"),
        ({"loss": "squared"}, {}, "only for a logistic regression"),
    ],
)
def test_intervals_that_would_not_be_valid_are_left_out(tmp_path, settings, cv, reason):
    frame, y, _ = patients(200)
    cv = {"folds": 2, "repeats": 1} | cv
    results = results_of(write_spec(tmp_path, {"L": UNPENALISED | settings}, frame, y, cv=cv))
    assert results.coefficients["low"].isna().all()
    assert reason in " ".join(coefficient_tables(results)[0].notes)


def test_the_parts_of_dates_and_texts_get_no_intervals(tmp_path):
    source = {"features": {"day": "date", "review": "text", "nights": "numeric"}}
    results = results_of(write_regression(tmp_path, {"L": UNPENALISED}, *reviews(), source))
    assert "learned from these same rows" in " ".join(coefficient_tables(results)[0].notes)


def test_only_the_terms_that_the_rows_do_not_determine_lack_an_interval(tmp_path):
    frame, y, _ = patients()
    frame["site"] = frame["site"].mask((frame.index < 30) & (y == 0), "safe")
    frame["twice"] = 2 * frame["income"]
    results = results_of(write_spec(tmp_path, {"L": UNPENALISED}, frame, y))
    rows = results.coefficients.set_index("term").query("not reference")
    assert rows.index[rows["low"].isna()].tolist() == ["income", "site=safe", "twice"]
    assert "do not interpret it" in " ".join(coefficient_tables(results)[0].notes)
    assert results.run["warnings"] == []


def test_another_metric_that_chooses_another_point_drops_them_and_says_so(tmp_path):
    frame, y, _ = patients(200)
    keys = {"metrics": ["log_loss"]}
    results = results_of(write_spec(tmp_path, {"Linear": {"C": [1e-6, 1]}}, frame, y, **keys))
    again = rescore(results, "specificity")
    assert again.coefficients is None
    assert "Linear has no coefficients at this grid point" in " ".join(score_tables(again)[0].notes)
    pd.testing.assert_frame_equal(rescore(again, "log_loss").coefficients, results.coefficients)


def test_a_level_that_parts_the_classes_keeps_a_moderate_probability():
    frame, y, _ = patients()
    frame["site"] = frame["site"].mask((frame.index < 8) & (y == 0), "safe")
    probabilities = LinearClassifier(C=np.inf).fit(frame, y).predict_proba(frame)
    assert 1e-5 < probabilities[frame["site"] == "safe", 1].max() < 0.05


def test_a_column_in_small_units_does_not_seem_to_have_no_effect(tmp_path):
    frame, y = rare_outcome()
    in_cents = frame.assign(marker=100_000 * frame["marker"])
    results = results_of(write_spec(tmp_path, {"Linear": UNPENALISED}, in_cents, y))
    (line,) = [line for line in coefficient_tables(results)[0].lines if line.cells[0] == "marker"]
    coefficient = results.coefficients.set_index("term").loc["marker", "coefficient"]
    assert np.log(float(line.cells[2].split()[0])) == pytest.approx(coefficient, rel=0.02)


def test_every_reason_for_having_no_intervals_is_given_at_once(tmp_path):
    results = results_of(write_spec(tmp_path, {"Linear": {"C": [0.1, 1]}}))
    notes = " ".join(coefficient_tables(results)[0].notes)
    assert "chosen among several" in notes
    assert "“C: .inf” turns it off" in notes
