"""Dates and texts from a file, through the commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import (
    cli,
    experiment_of,
    random_days,
    random_words,
    refusal,
    results_of,
    reviews,
    write_regression,
    write_spec,
)

from dsnn_bench import load_model, run_experiment
from dsnn_bench.report.methods_paragraph import methods_paragraph

FRAME, PRICE = reviews(90)
TYPED = {"features": {"day": "date", "review": "text"}, "infer_rest": True}
LINEAR = {"Linear": {}}
SPELLINGS = [
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%Y%m%d", "%d%m%Y"),
    *("%m/%d/%Y 12:00 AM", "%Y-%m-%dT00:00:00+02:00"),
]


def spelt(form, frame=FRAME):
    return frame.assign(day=frame["day"].dt.strftime(form))


def rmse(spec, **changes):
    return results_of(spec, **changes).summary["rmse"].item()


def test_every_spelling_and_typed_cells_give_the_same_result(tmp_path):
    inferred = {"features": {"review": "text"}, "infer_rest": True}
    spec = write_regression(tmp_path, LINEAR, FRAME, PRICE, inferred)
    expected = rmse(spec)
    FRAME.assign(y=PRICE).to_excel("data.xlsx", index=False)
    FRAME.assign(y=PRICE).to_parquet("data.parquet")
    found = [rmse(spec, data=Path(name)) for name in ("data.xlsx", "data.parquet")]
    for form in SPELLINGS:
        found.append(rmse(write_regression(tmp_path, LINEAR, spelt(form), PRICE, inferred)))
    assert found == [expected] * 12


def test_init_lists_them_offers_an_order_and_sets_identifiers_aside():
    codes = [f"BK-{7919 * row % 10007}" for row in range(len(FRAME))]
    spelt("%d/%m/%Y").assign(booking_id=codes, y=PRICE).to_csv("data.csv", index=False)
    written = cli("init", "data.csv", "--target", "y", "--task", "regression").stdout
    dataset = yaml.safe_load(written)["dataset"]
    assert dataset["features"]["day"] == {"type": "date", "format": "day-first"}
    assert (dataset["features"]["review"], dataset["ignore"]) == ("text", ["booking_id"])
    assert "# CHECK: a date" in written
    assert "add to `cv`: order: day" in written


def test_a_table_of_only_text_goes_from_init_to_a_report():
    FRAME[["review"]].assign(y=np.where(PRICE > 130, "dear", "cheap")).to_csv("t.csv", index=False)
    cli("init", "t.csv", "--target", "y", "-o", "t.yaml")
    cli("run", "t.yaml", "--models", "WSNN", "--jobs", 1, "--out", "out")
    assert pd.read_csv(next(Path("out").rglob("summary.csv")))["accuracy"].item() > 85
    assert "TF-IDF" in next(Path("out").rglob("report.html")).read_text()


def test_a_spec_with_no_features_uses_them_too(tmp_path):
    inferred = rmse(write_regression(tmp_path, LINEAR, FRAME, PRICE, {"infer_rest": True}))
    assert rmse(write_regression(tmp_path, LINEAR, FRAME, PRICE)) == inferred


def test_ambiguous_dates_are_refused_until_they_have_a_format(tmp_path):
    early = FRAME.assign(day=FRAME["day"].map(lambda day: day.replace(day=day.day % 12 + 1)))
    expected = rmse(write_regression(tmp_path, LINEAR, early, PRICE, TYPED))
    frame = spelt("%d/%m/%Y", early)
    message = refusal("check", write_regression(tmp_path, LINEAR, frame, PRICE, TYPED))
    assert "`format: day-first` or `format: month-first`" in message
    features = {"day": {"type": "date", "format": "day-first"}, "review": "text"}
    settled = TYPED | {"features": features}
    assert rmse(write_regression(tmp_path, LINEAR, frame, PRICE, settled)) == expected


@pytest.mark.parametrize("form", ["%m.%Y", "%Y.%m", "%d%m%Y"])
def test_dates_are_never_silently_read_as_numbers(tmp_path, form):
    frame = spelt(form)[["day", "nights"]]
    inferred = experiment_of(write_regression(tmp_path, LINEAR, frame, PRICE)).dataset.features
    assert inferred["day"].to_spec()["type"] == "date"
    declared = {"features": {"day": "numeric", "nights": "numeric"}}
    spec = write_regression(tmp_path, LINEAR, frame, PRICE, declared)
    assert "look like dates, but are read as numbers" in cli("check", spec).stderr


def test_the_test_file_and_predict_keep_the_form_of_the_training_file(tmp_path):
    new = FRAME[:4].assign(day=pd.to_datetime(["2021-04-03", "2021-04-05"] * 2), y=PRICE[:4])
    spelt("%d/%m/%Y", new).to_csv("new.csv", index=False)
    spec = write_regression(
        tmp_path, {"WSNN": {}}, spelt("%d/%m/%Y"), PRICE, TYPED | {"test": "new.csv"}
    )
    cli("fit", spec, "-o", "model.skops", "--include-rows", "--jobs", 1)
    cli("predict", "model.skops", "new.csv", "-o", "out.csv", "--explain")
    found = pd.read_csv("out.csv")
    np.testing.assert_allclose(found["prediction"], load_model("model.skops").predict(new), 1e-5)
    error = np.sqrt(np.mean((found["prediction"] - PRICE[:4]) ** 2))
    assert results_of(spec).summary["test_rmse"].item() == pytest.approx(error, rel=1e-4)
    assert found.filter(like="contribution").stack().astype(str).str.contains("review").any()
    assert "(score" not in Path("out.csv").read_text()


def test_a_date_may_order_the_folds_and_be_a_feature(tmp_path):
    frame, price = reviews(90, gaps=0)
    cv = {"folds": 3, "order": "day"}
    spec = write_regression(tmp_path, LINEAR, spelt("%b %d, %Y", frame), price, TYPED, cv=cv)
    experiment = experiment_of(spec)
    assert "day" in experiment.dataset.features
    for split in experiment.splits:
        assert frame["day"][split.train].max() < frame["day"][split.test].min()


def test_importance_and_the_methods_speak_of_the_users_columns(tmp_path):
    results = results_of(write_regression(tmp_path, LINEAR, FRAME, PRICE, TYPED, importance=True))
    assert set(results.importance["column"]) == set(FRAME)
    assert "weekday" in methods_paragraph(results)


def test_from_a_dataframe(tmp_path):
    expected = rmse(write_regression(tmp_path, LINEAR, FRAME, PRICE, TYPED))
    spec = yaml.safe_load(Path("spec.yaml").read_text())
    del spec["dataset"]["path"]
    summary = run_experiment(spec, data=FRAME.assign(y=PRICE), jobs=1).summary
    assert summary["rmse"].item() == pytest.approx(expected)


def test_noise_scores_as_chance(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": random_days(rng, 400), "review": random_words(rng, 400)})
    spec = write_spec(tmp_path, {"WSNN": {}} | LINEAR, frame, rng.permutation(400) % 2, TYPED)
    summary = results_of(spec).summary
    assert (summary["accuracy_low"] < 50).all()
    assert (summary["accuracy_high"] > 50).all()
