"""The time to an honest score for a tuned model, beside scikit-learn's nested search."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.nested_search import CORES
from benchmarks.timing import BENCH, ROOT, Figures, best_seconds, run
from dsnn_bench.results.run_results import Results
from dsnn_bench.spec.experiment import Experiment, Request
from dsnn_bench.spec.loading import load_experiment
from scripts.stored import margin_of_error, tested_share

SPEC = "benchmarks/tuning.yaml"


def search() -> Figures:
    printed = []
    with tempfile.TemporaryDirectory() as out:
        files = _write_for_the_script(load_experiment(Request(str(ROOT / SPEC))), Path(out))
        seconds = best_seconds(
            {
                "ours": partial(
                    run, *BENCH, "run", SPEC, "--fresh", "--jobs", CORES, "--out", out, "--quiet"
                ),
                "nested": lambda: printed.append(
                    run(sys.executable, "benchmarks/nested_search.py", *files)
                ),
            },
            rounds=1,
        )
        results = Results.load(Path(out, "tuning"))
    (ours,), theirs = results.summary.to_dict("records"), np.array(json.loads(printed[0]))
    margin = margin_of_error(theirs, tested_share(results))
    return seconds | {
        "ours_accuracy": ours["accuracy_corrected"],
        "ours_low": ours["accuracy_low"],
        "ours_high": ours["accuracy_high"],
        "nested_accuracy": theirs.mean(),
        "nested_low": theirs.mean() - margin,
        "nested_high": theirs.mean() + margin,
    }


def _write_for_the_script(experiment: Experiment, folder: Path) -> list[Path]:
    """The same rows, draws and folds. Ordered levels become ranks, as our boosters get them."""
    dataset, (grid,) = experiment.dataset, experiment.grids
    frame, nominal = dataset.table().frame(), []
    for name, column in frame.select_dtypes("category").items():
        if column.cat.ordered:
            frame[name] = column.cat.codes
        else:
            nominal.append(name)
    design = {
        "nominal": nominal,
        "draws": [point["params"] for point in grid.points],
        "folds": [[split.train.tolist(), split.test.tolist()] for split in experiment.splits],
    }
    files = [folder / "table.csv", folder / "design.json"]
    frame.assign(y=dataset.y).to_csv(files[0], index=False)
    files[1].write_text(json.dumps(design))
    return files
