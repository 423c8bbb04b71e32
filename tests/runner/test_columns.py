"""A label with `columns` is the model that a table of those columns alone would give."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support import FEATURES, cli, mixed_frame, refusal, results_of, write_spec

from dsnn_bench import load_model
from dsnn_bench.report.methods_paragraph import methods_paragraph

FEW = ["smoker", "age"]
KEYS = {"metrics": ["log_loss"], "imputation": "closest", "importance": True}


def test_it_scores_as_on_the_smaller_table_and_the_others_as_before(tmp_path):
    labels = {
        "SNN": {},
        "WSNN": {},
        "Boosting": {"params": {"max_iter": 5}},
        "Steps": {"steps": ["sklearn.linear_model.LogisticRegression"]},
    }
    narrow = {"features": {name: FEATURES[name] for name in sorted(FEW)}}
    narrow["ignore"] = [name for name in FEATURES if name not in FEW]
    expected = results_of(write_spec(tmp_path, labels, dataset=narrow, **KEYS))
    models = {name: label | {"columns": FEW} for name, label in labels.items()}
    found = results_of(write_spec(tmp_path, models | {"Full": {"model": "snn"}}, **KEYS))
    full = results_of(write_spec(tmp_path, {"SNN": {}}, **KEYS))
    scores = [*expected.folds["log_loss"], *full.folds["log_loss"]]
    assert found.folds["log_loss"].tolist() == scores
    unused = found.importance.query("model != 'Full' and column not in @FEW")
    assert (len(unused), unused["importance"].abs().max()) == (4 * 6, 0)
    assert "SNN (similarity neural network; using only smoker and age)" in methods_paragraph(found)


def test_a_list_of_lists_is_a_grid_and_the_saved_model_needs_no_other_column(tmp_path):
    spec = write_spec(tmp_path, {"WSNN": {"columns": [["hour"], FEW]}})
    assert "columns=smoker+age" in cli("run", spec, "--jobs", 1).stdout
    cli("fit", spec, "-o", "m.skops", "--include-rows")
    rows = mixed_frame(5, seed=1)[0][FEW]
    assert list(load_model("m.skops").contributions(rows)) == ["age", "smoker"]


def test_names_that_look_like_numbers_stay_text(tmp_path):
    frame, y = mixed_frame()
    frame = frame[["age", "pulse", "hour"]].set_axis(["010", "true", "10"], axis=1)
    spec = write_spec(tmp_path, {"KNN": {"columns": "NAMES"}}, frame, y)
    spec.write_text(spec.read_text().replace('"NAMES"', "[010, true]"))
    results = results_of(spec)
    assert json.loads(results.summary["parameters"][0]) == {"columns": ["010", "true"]}
    Path("again.yaml").write_text(json.dumps(results.run["spec"]))
    pd.testing.assert_frame_equal(results_of("again.yaml").folds, results.folds)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"columns": ["agee"]}, "SNN.columns: unknown feature 'agee'; did you mean 'age'?"),
        ({"columns": ["y"]}, "unknown feature 'y'"),
        ({"columns": []}, "expected names"),
        ({"columns": ["age", ["hour"]]}, "expected names"),
        ({"columns": ["age", "AGE"]}, "listed twice"),
        ({"columns": [["age", "hour"], ["hour", "age"]]}, "have the same columns"),
        ({"columns": "age", "weights": {"hour": 2}}, "unknown column 'hour'"),
    ],
)
def test_wrong_columns_are_refused(tmp_path, settings, words):
    assert words in refusal("check", write_spec(tmp_path, {"SNN": settings}))
