"""What a column of random dates or of random text costs the weighted SNN on real tables."""

import tempfile

import numpy as np
import pandas as pd
import yaml

from benchmarks.public_tables import FOLDER
from benchmarks.random_columns import random_dates, random_texts
from benchmarks.timing import ROOT
from dsnn_bench import run_experiment

FILE = ROOT / "results/noise_columns.csv"
_TABLES = {
    **dict.fromkeys(["bupa", "ionosphere", "wdbc", "SwissLabor", "Contraception"], "log_loss"),
    **dict.fromkeys(["CASchools", "bdims", "HousePrices", "babies"], "rmse"),
}


def loss(name: str, kind: str) -> float:
    """With one more column of this kind, or with none."""
    frame = pd.read_csv(FOLDER / f"{name}.csv")
    dataset = yaml.safe_load((FOLDER / f"{name}.yaml").read_text())
    del dataset["path"]
    rng, rows = np.random.default_rng(0), len(frame)
    if kind != "none":
        is_date = kind == "date"
        frame["noise"] = random_dates(rng, rows) if is_date else random_texts(rng, rows, 12, 2000)
        dataset["features"]["noise"] = kind
    spec = {
        "dataset": dataset,
        "cv": {"folds": 3, "repeats": 2},
        "metrics": [_TABLES[name]],
        "models": {"WSNN": {}},
    }
    with tempfile.TemporaryDirectory() as out:
        summary = run_experiment(spec, out, data=frame, quiet=True).summary
    return float(summary[_TABLES[name]].item())


if __name__ == "__main__":
    losses = {
        kind: {name: loss(name, kind) for name in _TABLES} for kind in ("none", "date", "text")
    }
    pd.DataFrame(losses).to_csv(FILE, index_label="table", float_format="%.6g")
