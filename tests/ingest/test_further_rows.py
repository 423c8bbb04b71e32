"""A test file and rows to predict are compared with the training rows, in the same way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import cli, experiment_of, refusal, results_of, write_regression

from dsnn_bench import load_model

LINEAR = {"Linear": {}}


def people(seed, rows=200):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "weight": rng.normal(75, 12, rows).round(1),
            "score": rng.normal(0, 1, rows).round(3),
            "income": rng.lognormal(10, 0.7, rows).round() * (rng.random(rows) < 0.7),
            "heat": rng.normal(37, 0.6, rows).round(1),
            "year": 2000 + 3 * seed + rng.integers(10, size=rows),
            "pool": rng.choice(["None", "small", "salt"], rows),
            "engine": [f"{size} cc" for size in rng.integers(900, 3000, rows)],
            "day": (
                pd.Timestamp("2020-01-01") + pd.to_timedelta(rows * seed + np.arange(rows), "D")
            ).strftime("%d/%m/%Y"),
        }
    )
    return frame, (frame["weight"] + rng.normal(0, 9, rows)).round(1)


def spec_in(folder, later, **source):
    later.to_csv(folder / "later.csv", index=False)
    source, cv = {"test": "later.csv"} | source, {"folds": 3, "order": "day"}
    return write_regression(folder, LINEAR, *people(0), source, cv=cv)


def later_rows(seed=1):
    frame, y = people(seed)
    return frame.assign(y=y)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    cli("fit", spec_in(folder, later_rows()), "-o", folder / "model.skops")
    return folder / "model.skops"


def with_code(code):
    return lambda column: column.mask(column.index < 3, code)


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("weight", lambda kg: 2.2 * kg, "another unit or scale"),
        ("heat", lambda celsius: 1.8 * celsius + 32, "another unit or scale"),
        ("income", lambda money: money / 1000, "another unit or scale"),
        ("score", lambda score: 1000 * score, "another unit or scale"),
        ("score", lambda score: score / 1000, "another unit or scale"),
        ("income", lambda money: 4 * money, "another unit"),
        ("weight", lambda kg: 0.8 * kg, "its numbers have moved"),
        ("weight", lambda kg: kg.astype(str) + "%", "percent sign"),
        ("score", with_code(-999), "-999 (3 of 200 rows) lies far outside"),
        ("weight", with_code(0), "0 (3 of 200 rows) lies far outside"),
        ("income", with_code(-7), "-7 (3 of 200 rows) lies far outside"),
        ("weight", with_code(777), "777 (3 of 200 rows) lies far outside"),
        ("weight", with_code(1.75), "1.75 (3 of 200 rows) lies far outside"),
        ("year", lambda year: (year - 3).mask(year.index < 30, 2035), "2035 (30 of 200 rows)"),
        ("day", with_code("31/12/9999"), "9999-12-31 may mean missing (3 of 200 rows)"),
        ("pool", with_code("unknown"), "training never saw 'unknown'"),
        ("heat", with_code(np.nan), "3 of 200 cells are missing, and none was in training"),
        ("day", with_code("soon"), "its times cannot be compared"),
    ],
)
def test_the_test_file_and_predict_tell_the_same(tmp_path, model, column, change, words):
    later = later_rows()
    later[column] = change(later[column])
    (finding,) = experiment_of(spec_in(tmp_path, later)).findings
    assert finding.startswith(f"column {column!r}")
    assert words in finding
    (warning,) = cli("predict", model, "later.csv").stderr.splitlines()
    assert f"column {column!r}" in warning
    assert words in warning
    assert experiment_of(spec_in(tmp_path, later, reviewed=[column])).findings == []


def test_another_written_unit_is_refused(tmp_path, model):
    later = later_rows()
    spec = spec_in(tmp_path, later.assign(engine=later["engine"].str.replace("cc", "l")))
    for command in (["run", spec], ["predict", model, "later.csv"]):
        assert "are in l, and training's were in cc" in refusal(*command)


def test_rows_from_the_past_stop_a_test_file_but_may_be_predicted(tmp_path, model):
    later, words = later_rows(), "3 of 200 rows are earlier than the last training row"
    later["day"] = with_code("01/02/2020")(later["day"])
    assert words in refusal("run", spec_in(tmp_path, later))
    assert words in cli("predict", model, "later.csv").stderr
    assert words in experiment_of(spec_in(tmp_path, later, reviewed=["day"])).findings[0]


def test_a_change_of_unit_inside_the_training_range(tmp_path):
    rng = np.random.default_rng(0)
    pounds = pd.DataFrame({"weight": np.r_[rng.uniform(5, 60, 60), rng.normal(170, 35, 240)]})
    y = pounds["weight"] + rng.normal(0, 30, 300)
    cli("fit", write_regression(tmp_path, LINEAR, pounds, y), "-o", "model.skops")
    kilograms = pounds.query("weight > 20") / 2.2
    assert kilograms["weight"].between(*pounds["weight"].agg(["min", "max"])).all()
    kilograms.to_csv("new.csv", index=False)
    assert "may be in another unit" in cli("predict", "model.skops", "new.csv").stderr
    for seed in range(20):
        pounds.sample(10 + 5 * seed, random_state=seed).to_csv("new.csv", index=False)
        assert cli("predict", "model.skops", "new.csv").stderr == ""


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda rows: rows.drop(columns="heat"),
            "'heat'. The file's other columns are: y. The model needs 'heat'",
        ),
        (lambda rows: rows.assign(heat=["-", *rows["heat"][1:]]), "or leave the cell empty"),
        (lambda rows: rows.assign(heat=[37, "x", *["hot"] * 198]), "line 3, column 'heat': 'x'"),
    ],
)
def test_predict_gives_advice_that_needs_no_spec(model, change, words):
    change(later_rows().drop(columns="day")).to_csv("later.csv", index=False)
    said = refusal("predict", model, "later.csv")
    assert words in said
    assert "`" not in said


@pytest.mark.parametrize("seed", range(1, 9))
def test_rows_like_the_training_rows_draw_no_word(model, seed):
    later_rows(seed).to_csv("later.csv", index=False)
    later_rows(seed)[:1].drop(columns=["day", "y"]).to_csv("one.csv", index=False)
    for name in ("later.csv", "one.csv"):
        said = cli("predict", model, name).stderr
        assert said == ""


def test_a_code_in_the_test_files_target_reaches_the_report(tmp_path):
    later = later_rows()
    later.loc[:1, "y"] = -999
    (finding,) = results_of(spec_in(tmp_path, later)).findings
    assert "column 'y': in the test file, -999 (2 of 200 rows)" in finding


def test_a_level_that_pandas_takes_for_missing_is_told(model, caplog):
    later_rows().to_csv("later.csv", index=False)
    load_model(model).predict(pd.read_csv("later.csv", keep_default_na=False))
    assert caplog.text == ""
    load_model(model).predict(pd.read_csv("later.csv"))
    assert "column 'pool'" in caplog.text
    assert "None or NA" in caplog.text


def test_groups_that_the_two_files_spell_differently_still_overlap(tmp_path):
    frame, y = people(0)
    later_rows().assign(site=[f"{row % 20:03}" for row in range(200)]).to_csv(
        "later.csv", index=False
    )
    source = {"test": "later.csv", "ignore": ["day"]}
    spec = write_regression(
        tmp_path, LINEAR, frame.assign(site=frame.index % 10), y, source, cv={"group": "site"}
    )
    assert "10 of its 20 groups" in refusal("check", spec)


@pytest.mark.parametrize(
    ("text", "predictions", "lines"),
    [
        ("weight,other\n70,a\n,\n80,b\n,\n", 2, "3, 5"),
        ('weight\n70\n\n80\n""\n', 2, "3, 5"),
        ("weight,other\n70,a\n\n80,b\n\n", 2, None),
    ],
)
def test_predict_names_every_row_that_it_leaves_out(tmp_path, text, predictions, lines):
    frame, y = people(0)
    cli("fit", write_regression(tmp_path, LINEAR, frame[["weight"]], y), "-o", "model.skops")
    Path("rows.csv").write_text(text)
    result = cli("predict", "model.skops", "rows.csv")
    assert len(result.stdout.splitlines()) == 1 + predictions
    assert result.stderr.endswith(f"empty rows at line {lines}\n") if lines else not result.stderr
