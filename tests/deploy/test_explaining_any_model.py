"""Any saved model gives contributions, any regressor intervals, and any file describes itself."""

import io
import itertools
import math
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from every_model import MODELS, REGRESSORS, SMALL
from support import (
    TESTS,
    cli,
    mixed_costs,
    mixed_frame,
    refusal,
    results_of,
    reviews,
    typed,
    write_regression,
    write_spec,
)

from dsnn_bench import InputError, load_model
from dsnn_bench.deploy.model_file import load_file, to_bytes
from dsnn_bench.interpretation.contributions import made_up_references
from dsnn_bench.report.run_page import run_page

FOREST = {"model": "rf", "trees": 12}
ENSEMBLE = {"A": FOREST, "B": {"model": "linear"}, "X": {"members": ["A", "B"]}}


def saved(spec, *words):
    cli("fit", spec, "-o", "m.skops", "--jobs", 1, "--quiet", *words)
    return load_model("m.skops")


def label_of(name):
    return ENSEMBLE if name == "ensemble" else {"X": {"model": name} | SMALL.get(name, {})}


@pytest.mark.parametrize("name", [*MODELS, "ensemble"])
def test_contributions_add_up_to_the_probability_of_the_predicted_class(tmp_path, name):
    model = saved(write_spec(tmp_path, label_of(name)), "--model", "X", "--include-rows")
    rows = mixed_frame(4, seed=1)[0].assign(region=["north", "abroad", None, "west"])
    predicted = np.searchsorted(model.classes_, model.predict(rows))
    expected = model.predict_proba(rows).max(axis=1) if hasattr(model, "predict_proba") else 1
    totals = model.contributions(rows).sum(axis=1) + model.base_values_[predicted]
    np.testing.assert_allclose(totals, expected, atol=1e-5)


def test_the_command_explains_the_class_that_a_threshold_gives(tmp_path):
    saved(write_spec(tmp_path, {"Linear": {}}, threshold=0.2))
    found = pd.read_csv(io.StringIO(cli("predict", "m.skops", "data.csv", "--explain").stdout))
    probability = np.where(found["prediction"] == "ill", found["p_ill"], found["p_well"])
    assert probability.min() < 0.5
    np.testing.assert_allclose(found.filter(regex="_(base|value|rest)$").sum(axis=1), probability)


def test_dates_and_texts_get_one_contribution_each_and_no_text_is_kept(tmp_path):
    frame, price = reviews()
    source = {"features": {"day": "date", "review": "text", "nights": "numeric"}}
    model = saved(write_regression(tmp_path, {"Linear": {}}, frame, price, source))
    rows = frame.dropna()[:20]
    found = model.contributions(rows)
    np.testing.assert_allclose(found.sum(axis=1) + model.base_value_, model.predict(rows))
    is_praised = rows["review"].str.endswith("excellent")
    assert found["review"][is_praised].min() > found["review"][~is_praised].max()
    assert np.isnan(load_file(Path("m.skops")).references[:, 1]).all()


def test_contributions_of_a_few_columns_are_the_exact_shapley_values(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)).round(3), columns=list("abcd"))
    y = frame.eval("a + 2 * b * c + abs(a * d)").round(3)
    model = saved(write_regression(tmp_path, ENSEMBLE, frame, y), "--model", "X")
    references, rows = load_file(Path("m.skops")).references, frame[:10]
    worth = {}
    for known in itertools.product([False, True], repeat=4):
        mixed = np.where(known, rows.to_numpy()[:, None], references).reshape(-1, 4)
        predicted = model.predict(pd.DataFrame(mixed, columns=frame.columns))
        worth[known] = predicted.reshape(len(rows), -1).mean(axis=1)
    exact = np.zeros(rows.shape)
    for known, column in itertools.product(worth, range(4)):
        if not known[column]:
            joined = (*known[:column], True, *known[column + 1 :])
            exact[:, column] += (worth[joined] - worth[known]) / (4 * math.comb(3, sum(known)))
    np.testing.assert_allclose(model.contributions(rows), exact, atol=1e-6)


@pytest.mark.parametrize("rows", [6, 40, 480])
def test_the_references_keep_each_columns_mean_but_no_training_cell_or_pairing(rows):
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=rows)
    references = made_up_references(typed(pd.DataFrame({"a": values, "copy": values})))
    assert not np.isin(references, values).any()
    assert references.mean() == pytest.approx(values.mean(), rel=0.05)
    assert rows == 6 or np.mean(references[:, 0] == references[:, 1]) < 0.25


def noisy_rows(rows, seed, noise_grows):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(0, 1, (rows, 3)).round(3), columns=list("abc"))
    mean = frame.eval("1 + 8 * a + 2 * b * b")
    return frame, (mean + rng.normal(size=rows) * (mean / 4 if noise_grows else 1)).round(3)


@pytest.mark.parametrize("noise_grows", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        name if name == "ensemble" else pytest.param(name, marks=pytest.mark.slow)
        for name in (*REGRESSORS, "ensemble")
    ],
)
def test_the_intervals_cover_nine_new_rows_in_ten(tmp_path, name, noise_grows):
    table, keys = noisy_rows(2000, 0, noise_grows), {"cv": {"folds": 5, "repeats": 1}}
    spec = write_regression(tmp_path, label_of(name), *table, **keys)
    model = saved(spec, "--model", "X", "--include-rows")
    rows, y = noisy_rows(5000, 1, noise_grows)
    low, high = model.predict_interval(rows).T
    is_covered, is_high = (low <= y) & (y <= high), rows["a"] > 0.5
    assert 0.88 <= is_covered.mean() <= 0.93
    assert all(0.86 <= is_covered[half].mean() <= 0.94 for half in (is_high, ~is_high))
    widening = (high - low)[is_high].mean() / (high - low)[~is_high].mean()
    assert widening > 1.5 if noise_grows else 0.85 < widening < 1.15


def test_the_report_gives_the_coverage_that_the_saved_model_has_on_a_test_file(tmp_path):
    rows, y = noisy_rows(200, 1, noise_grows=True)
    rows.assign(y=y + 1.5).to_csv("later.csv", index=False)
    table = (*noisy_rows(400, 0, noise_grows=True), {"test": "later.csv"})
    spec = write_regression(tmp_path, {"Linear": {}}, *table)
    results, model = results_of(spec), saved(spec)
    found = pd.read_csv(io.StringIO(cli("predict", "m.skops", "later.csv").stdout))
    low, high = found["prediction_low"], found["prediction_high"]
    label = results.label("none", "Linear")
    assert label.test.intervals.coverage == pytest.approx(100 * (y + 1.5).between(low, high).mean())
    assert label.test.intervals.width == pytest.approx((high - low).mean())
    assert label.test.intervals.coverage < 80 < 87 < label.intervals.coverage < 93
    (section,) = (one for one in run_page(results).sections if one.title == "Prediction intervals")
    assert section.tables[1].lines[0].cells[1] == f"{label.test.intervals.coverage:.1f}"
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval(rows, coverage=90)


def test_check_describes_a_file_with_the_score_of_its_run(tmp_path):
    spec = write_spec(tmp_path, {"Linear": {}}, metrics=["brier"], threshold=0.3)
    saved(spec)
    assert "use `run` before `fit`" in cli("check", "m.skops").stdout
    cli("run", spec, "--jobs", 1)
    saved(spec)
    shown = " ".join(cli("check", Path("m.skops").rename("model.bin")).stdout.split())
    score = pd.read_csv("results/spec/summary.csv")["brier_corrected"].item()
    assert f"Brier score {score:.3f} (95% interval" in shown
    assert "y, which is one of ill, well" in shown
    assert "holds none of the 120" in shown
    assert "stage ordinal low, med, high" in shown
    assert "from a probability of 0.3" in shown
    assert "scikit-learn" in shown


def test_check_says_that_a_file_holds_rows(tmp_path):
    saved(write_regression(tmp_path, {"KNN": {}}), "--include-rows")
    assert f"holds 120 of the {len(mixed_costs()[1])}" in cli("check", "m.skops").stdout


def test_check_imports_nothing_of_the_users(tmp_path, monkeypatch):
    Path("theirs.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nclass Own(GaussianNB): pass"
    )
    cli("fit", write_spec(tmp_path, {"X": {"estimator": "theirs.Own"}}), "-o", "m.skops")
    monkeypatch.syspath_prepend(tmp_path)
    assert "--trust theirs.Own" in cli("check", "m.skops").stdout
    assert "theirs" not in sys.modules


@pytest.mark.parametrize(
    "file", sorted(TESTS.glob("samples/models-*/*.skops")), ids=lambda path: path.parent.name
)
def test_check_describes_the_files_of_earlier_releases(file):
    shown = cli("check", file).stdout
    assert ("review" if file.stem.startswith("reviews") else "age") in shown
    assert "it holds none" not in shown


def test_check_names_a_damaged_file():
    Path("m.skops").write_text("cut short")
    assert "not a whole model file" in refusal("check", "m.skops")


def test_a_file_with_no_references_says_how_to_get_contributions(tmp_path):
    saved(write_spec(tmp_path, {"Linear": {}}))
    Path("m.skops").write_bytes(to_bytes(replace(load_file(Path("m.skops")), references=None)))
    assert "run `fit` again" in refusal("predict", "m.skops", "data.csv", "--explain")
    assert not hasattr(load_model("m.skops"), "contributions")
