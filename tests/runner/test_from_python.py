"""The product as a notebook uses it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import FEATURES, cli, mixed_frame, rare_outcome, refusal, results_of, write_spec

from dsnn_bench import InputError, load_model, run_experiment
from dsnn_bench.results.run_results import Results

SPEC = {"dataset": {"target": "y"}, "cv": {"folds": 3, "repeats": 1}, "models": {"KNN": {}}}
HERE = {"jobs": 1, "quiet": True}


@pytest.mark.parametrize("convert", [lambda frame: frame, pd.DataFrame.convert_dtypes])
def test_a_dict_and_a_frame_give_what_the_files_give(tmp_path, convert):
    frame, y = mixed_frame()
    rows = convert(frame.assign(y=y).set_axis(np.arange(len(y))[::-1]))
    untouched = rows.copy()
    dataset = {"target": "y", "features": FEATURES}
    models = {"KNN": {"neighbors": np.array([3, 9])}, "SNN": None}
    spec = SPEC | {"name": "spec", "dataset": dataset, "models": models}
    results = run_experiment(spec, data=rows, **HERE)
    from_files = results_of(write_spec(tmp_path, {"KNN": {"neighbors": [3, 9]}, "SNN": {}}))
    pd.testing.assert_frame_equal(results.summary, from_files.summary)
    pd.testing.assert_frame_equal(rows, untouched)
    assert results.folder == Path("results/spec")


def test_predictions_point_back_at_their_rows():
    frame, y = rare_outcome()
    rows = frame.assign(y=pd.Series(y == "ill", dtype="Int64").mask(frame.index % 10 == 0))
    results = run_experiment(SPEC | {"cv": {"folds": 3, "repeats": 2}}, data=rows, **HERE)
    found = results.predictions
    assert found["truth"].tolist() == rows["y"].iloc[found["row"]].tolist()
    assert found["row"].value_counts().tolist() == [2] * rows["y"].count()
    assert found["prediction"].tolist() == (found["p_1"] > found["p_0"]).astype(int).tolist()
    pd.testing.assert_frame_equal(Results.load(results.folder).predictions, found)


def test_a_bad_dict_names_its_key():
    frame, y = rare_outcome()
    with pytest.raises(InputError, match=r"cv\.folds"):
        run_experiment(SPEC | {"cv": {"folds": 1}}, data=frame.assign(y=y), **HERE)
    with pytest.raises(InputError, match="`path`"):
        run_experiment(SPEC, **HERE)


@pytest.mark.parametrize("option", ["models", "datasets"])
def test_names_come_as_a_list(option):
    with pytest.raises(InputError, match="are lists of names"):
        run_experiment("ablation", **{option: "A,B"}, **HERE)


def test_parquet_gives_what_csv_gives(tmp_path):
    spec = write_spec(tmp_path, {"SNN": {}})
    frame, y = mixed_frame()
    frame.assign(y=y).astype({"region": "category"}).to_parquet("data.parquet")
    stored = results_of(spec, data=Path("data.parquet"))
    pd.testing.assert_frame_equal(stored.summary, results_of(spec).summary)
    assert "smoker" in cli("init", "data.parquet", "--target", "y").stdout
    Path("cut.parquet").write_bytes(Path("data.parquet").read_bytes()[:500])
    assert "damaged Parquet" in refusal("init", "cut.parquet", "--target", "y")


def test_a_loaded_model_says_what_the_command_says_and_keep_copies_text(tmp_path):
    cli(
        "fit",
        write_spec(tmp_path, {"WSNN": {}}),
        "--model",
        "WSNN",
        "-o",
        "model.skops",
        "--include-rows",
    )
    new = mixed_frame(20, seed=1)[0].assign(id=[f"{n:03}" for n in range(20)], prediction="mine")
    new.to_csv("new.csv", index=False)
    cli("predict", "model.skops", "new.csv", "-o", "said.csv", "--keep", "id", "--keep", "region")
    said, model = pd.read_csv("said.csv", dtype={"id": str}), load_model("model.skops")
    pd.testing.assert_frame_equal(said.iloc[:, :2], new[["id", "region"]])
    assert model.classes_.tolist() == ["ill", "well"]
    assert model.predict(new[new.columns[::-1]]).tolist() == said["prediction"].tolist()
    np.testing.assert_allclose(model.predict_proba(new), said[["p_ill", "p_well"]], atol=1e-6)

    with pytest.raises(InputError, match="'age'"):
        model.predict(new.drop(columns="age"))
    assert "'name'" in refusal("predict", "model.skops", "new.csv", "--keep", "name")
    assert "its own column" in refusal("predict", "model.skops", "new.csv", "--keep", "prediction")
