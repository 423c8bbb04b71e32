from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from support import EXTERNAL, ROOT, cli, mixed_frame, refusal

from dsnn_bench.data.readers.files import read_table
from dsnn_bench.data.readers.layout import Header
from dsnn_bench.experiment.loading import load_experiment


def initialised(path, target="y"):
    cli("init", path, "--target", target, "-o", "specs/my.yaml")
    return load_experiment("specs/my.yaml"), Path("specs/my.yaml").read_text()


def line_of(text, name):
    return next(line for line in text.splitlines() if line.strip(" -").startswith(name))


def test_types_orders_and_doubts():
    rng, rows = np.random.default_rng(0), 200
    y = rng.choice(["ill", "well"], rows)
    pd.DataFrame(
        {
            "patient_id": rng.permutation(rows) + 5000,
            "seen": pd.date_range("2020-01-01", periods=rows),
            "notes": [f"came in, said the word {n}" for n in range(rows)],
            "risk": rng.choice(["High", "low", "medium"], rows),
            "band": rng.choice(["10-19", "<10", "20+"], rows),
            "ward": rng.integers(1, 6, rows),
            "glucose": np.where(rng.random(rows) < 0.1, 0, rng.integers(70, 140, rows)),
            "weight": np.where(
                rng.random(rows) < 0.1, "-", rng.normal(70, 9, rows).round(1).astype(str)
            ),
            "smoker": rng.choice(["no", "yes", "?"], rows),
            "treated": np.where(y == "ill", "drug", "nothing"),
            "odd: #name": rng.choice(["null", "a", "b"], rows),
            "y": y,
        }
    ).to_csv("t.csv")
    experiment, text = initialised("t.csv")
    features = experiment.dataset.features
    assert experiment.dataset.ignored == ("column_1", "patient_id", "seen", "notes")
    assert features["risk"].levels == ("low", "medium", "High")
    assert features["band"].levels == ("<10", "10-19", "20+")
    assert features["weight"].to_spec() == {"type": "numeric", "missing": ("-",)}
    assert [features[name].type for name in ("smoker", "odd: #name")] == ["binary", "nominal"]
    said = {
        "patient_id": "identifier",
        "seen": "dates",
        "notes": "free text",
        "ward": "if they are codes",
        "glucose": "missing: [0]",
        "treated": "gives the target away",
    }
    for name, words in said.items():
        assert words in line_of(text, name)
    assert "#" not in line_of(text, "smoker")


@pytest.mark.parametrize("name", ["car", "pima", "house_votes"])
def test_a_file_with_no_header_is_numbered_and_loses_no_row(name):
    frame = pd.read_csv(ROOT / f"datasets/{name}.csv")
    frame.to_csv("t.data", index=False, header=False)
    last = f"column_{frame.shape[1]}"
    assert f"--target {last}" in refusal("init", "t.data", "--target", "y")
    assert len(initialised("t.data", last)[0].dataset.labels) == len(frame)


@pytest.mark.parametrize(
    "path",
    [*sorted(ROOT.glob("datasets/*.csv*")), *sorted(EXTERNAL.glob("*.arff"))],
    ids=lambda p: p.name,
)
def test_every_table_gets_a_spec_that_loads(path):
    raw = read_table(path, Header())
    assert len(initialised(path, raw.names[-1])[0].dataset.labels) == len(raw.lines)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_scikit_learns_frames_keep_every_column(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    frame.to_csv("t.csv", index=False)
    assert initialised("t.csv", "target")[0].dataset.frame.shape == (len(frame), frame.shape[1] - 1)


def test_a_large_table_gets_a_smaller_plan():
    assert initialised(ROOT / "datasets/adult.csv.gz", "income")[0].fits == 30


def test_an_edited_spec_is_not_overwritten():
    frame, labels = mixed_frame()
    frame.assign(y=labels).to_csv("t.csv", index=False)
    Path("my.yaml").write_text("mine")
    assert "your edits" in refusal("init", "t.csv", "--target", "y", "-o", "my.yaml")
    assert Path("my.yaml").read_text() == "mine"
