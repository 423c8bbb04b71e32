"""What earlier releases stored must still open. Add samples; never regenerate them."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import TESTS, cli

from dsnn_bench.scoring.results import Results

SAMPLES = TESTS / "samples"


@pytest.mark.parametrize("spec", sorted(SAMPLES.glob("spec-*.yaml")), ids=lambda path: path.name)
def test_specs(spec):
    assert "8 features" in cli("check", spec).stdout


@pytest.mark.parametrize("folder", sorted(SAMPLES.glob("results-*")), ids=lambda path: path.name)
def test_result_folders(folder):
    shutil.copytree(folder, "run")
    shown = cli("report", "run").stdout
    for accuracy in pd.read_csv(folder / "summary.csv")["accuracy"]:
        assert f"{accuracy:.2f}" in shown
    assert len(Results.load(Path("run")).folds) == len(pd.read_csv(folder / "folds.csv"))
    assert {"map-som-closest.png", "weights-wsnn.png"} <= {
        path.name for path in Path("run").iterdir()
    }


@pytest.mark.parametrize(
    "model",
    sorted(SAMPLES.glob("models-*/*.skops")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_model_files(model):
    expected = pd.read_csv(model.with_suffix(".csv"))
    cli(
        "predict",
        model,
        SAMPLES / "new_rows.csv",
        "-o",
        "out.csv",
        *["--explain"] * ("prototype1_line" in expected),
    )
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected, atol=1e-6)
