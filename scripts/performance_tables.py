"""The measurements of speed and memory."""

import json
from typing import Any

import numpy as np

from benchmarks import budget, interpretation
from benchmarks.long_texts import ROWS as TEXT_ROWS
from scripts.stored import ROOT, Folds, grid, interval

_ESTIMATE = ("accuracy", "low", "high")


def _figures() -> dict[str, Any]:
    return json.loads((ROOT / "results/performance.json").read_text())


def _table(measured: dict[str, str]) -> str:
    return grid(["What", "Measured"], measured.items())


def _times(top: float, bottom: float) -> str:
    return f"{top / bottom:.3g}×"


def _gigabytes(megabytes: float) -> str:
    return f"{megabytes / 1024:.2f} GB"


def speed() -> str:
    found = _figures()
    thesis, gower, epoch, jobs, adult, small = (
        found[name] for name in ("thesis", "gower", "epoch", "jobs", "adult", "small_table")
    )
    measured = {
        "Five thesis specs, faster than the plain script": _times(thesis["script"], thesis["ours"])
    }
    if "daisy" in gower:
        measured["Gower, faster than R's daisy"] = _times(gower["daisy"], gower["ours"])
    measured |= {
        "Gower, faster than the gower package": _times(gower["package"], gower["ours"]),
        "An epoch, faster than MLPClassifier": _times(epoch["scikit-learn"], epoch["ours"]),
        "An epoch's time, divided by that of its matrix products": _times(
            epoch["ours"], epoch["products"]
        ),
        "--jobs 2, faster than --jobs 1": _times(jobs["1"], jobs["2"]),
        "--help": f"{found['start']['help']:.2f} s",
        "init on a small table, divided by importing pandas": _times(
            small["init"], small["pandas"]
        ),
        "check on a small table, divided by importing pandas": _times(
            small["check"], small["pandas"]
        ),
        "Fits that a rerun repeats": f"{jobs['fits_repeated']:.0f}",
    }
    for model in ("snn", "dsnn"):
        what = f"{model.upper()} on adult with closest imputation, peak memory"
        measured[what] = _gigabytes(adult[f"{model}_closest_megabytes"])
    for name, word in (("seconds", "time"), ("megabytes", "memory")):
        what = f"SNN on ten times adult's rows, {word} divided by adult's"
        measured[what] = _times(adult[f"snn_mean_tenfold_{name}"], adult[f"snn_mean_{name}"])
    return _table(measured)


def thesis_race() -> str:
    found = _figures()["thesis"]
    lines = [
        [name, f"{found[side]:.0f}", f"{found[accuracy]:.2f}", f"{found['rounds']:.0f}"]
        for name, side, accuracy in (
            ("dsnn-bench", "ours", "our_accuracy"),
            ("Plain script", "script", "script_accuracy"),
        )
    ]
    return grid(["Five thesis specs", "Seconds", "Mean of the 35 accuracies", "Best of"], lines)


def search_race() -> str:
    found = _figures()["search"]
    lines = [
        [
            name,
            f"{found[side]:.0f}",
            _times(found[side], found["nested"]),
            "{:.2f} ({:.1f}–{:.1f})".format(*(found[f"{side}_{part}"] for part in _ESTIMATE)),
        ]
        for name, side in (("dsnn-bench", "ours"), ("Nested RandomizedSearchCV", "nested"))
    ]
    return grid(["30 draws", "Seconds", "Divided by scikit-learn's", "Accuracy (95%)"], lines)


def long_texts() -> str:
    found, (few, _) = _figures()["texts"], TEXT_ROWS
    lines = [
        [
            f"{rows:,}",
            found[f"{rows}_seconds"],
            _times(found[f"{rows}_seconds"], found[f"{few}_seconds"]),
            _gigabytes(found[f"{rows}_megabytes"]),
            f"{found['rounds']:.0f}",
        ]
        for rows in TEXT_ROWS
    ]
    return grid(["Rows", "Seconds", "Divided by the first", "Peak memory", "Best of"], lines)


def large_tables() -> str:
    found = _figures()["large_table"]

    def cells(case: str) -> list[str]:
        seconds, megabytes = (found[f"{case}_check_{unit}"] for unit in ("seconds", "megabytes"))
        return [
            f"{seconds:.1f}",
            _times(seconds, found[f"{case}_pandas_seconds"]),
            _gigabytes(megabytes),
            _times(megabytes, found[f"{case}_pandas_megabytes"]),
        ]

    return grid(
        [
            "check on 13 columns",
            "Seconds",
            "Divided by pandas'",
            "Peak memory",
            "Divided by pandas'",
        ],
        [
            ["100,000 rows, two decimals", *cells("tenth")],
            ["1,000,000 rows, two decimals", *cells("rounded")],
            ["1,000,000 rows, every digit", *cells("full")],
        ],
    )


def typed_tables() -> str:
    found = _figures()["typed_table"]
    forms = {"csv": "A CSV file", "parquet": "A Parquet file", "frame": "A DataFrame"}
    return grid(
        ["Loading 1,000,000 rows of 13 columns", "Seconds", "Divided by the CSV file's"],
        [[name, found[form], _times(found[form], found["csv"])] for form, name in forms.items()],
    )


def wsnn_checks() -> str:
    found = _figures()
    adult, leads = found["adult"], np.array(list(found["small"].values()))
    times = list(found["fit_time"].values())

    def over(rival: str, what: str) -> str:
        return _times(adult[f"wsnn_{what}"], adult[f"{rival}_{what}"])

    return _table(
        {
            "Lead over RF with 150 training rows, mean (95%)": interval(Folds(leads)),
            "The same, median": f"{np.median(leads):+.1f}",
            "Fit time divided by RF's on the thesis's datasets, median": _times(
                np.median(times), 1
            ),
            "The same, at most": _times(max(times), 1),
            "Fit time divided by RF's on adult": over("rf", "fit_seconds"),
            "Prediction time divided by RF's on adult": over("rf", "predict_seconds"),
            "Peak memory on adult": _gigabytes(adult["wsnn_megabytes"]),
            "Time on ten times adult's rows, divided by adult's": _times(
                adult["wsnn_tenfold_seconds"], adult["wsnn_seconds"]
            ),
            "Peak memory on those": _gigabytes(adult["wsnn_tenfold_megabytes"]),
            "Lead over RF on adult, in one split": (
                f"{adult['wsnn_accuracy'] - adult['rf_accuracy']:+.1f}"
            ),
        }
    )


def scoring_time() -> str:
    found = _figures()["scoring"]
    names = {
        "one": "One label, with the four metrics that init writes",
        "decisions": "One label, with a threshold and calibration",
        "five": "Five labels of two grid points, with those four metrics",
    }
    rows = []
    for key, name in names.items():
        ours, release = found[f"{key}_ours"], found[f"{key}_release"]
        rows.append([name, ours, release, _times(ours, release)])
    return grid(["50,000 rows", "CPU seconds", "In release 0.1.0", "Ratio"], rows)


def time_under_budget() -> str:
    found, rows = _figures()["budget"], []
    for index, case in enumerate(budget.CASES):
        target = "A number" if case.is_regression else "Two classes"
        seconds, draws = found[f"{index}_seconds"], found[f"{index}_draws"]
        table = f"{target}, {case.rows:,} rows{', and a test file' if case.has_test_file else ''}"
        share = f"{seconds / case.seconds:.0%}"
        rows.append([table, str(case.seconds), seconds, share, f"{draws:.0f}"])
    return grid(["Table", "Budget", "Seconds", "Share of the budget", "Draws"], rows)


def time_to_interpret() -> str:
    found, rows = _figures()["interpretation"], []
    for name in interpretation.TABLES:
        without, with_them = found[f"{name}_without"], found[f"{name}_with"]
        rows.append([name, without, with_them, f"{with_them / without - 1:+.0%}"])
    return grid(["Dataset", "Seconds without them", "With them", "Change"], rows)


TABLES = [
    time_under_budget,
    time_to_interpret,
    scoring_time,
    speed,
    thesis_race,
    search_race,
    long_texts,
    large_tables,
    typed_tables,
    wsnn_checks,
]
