"""The benchmarks beside their targets."""

import json
import operator
from typing import Any

import numpy as np

from scripts.stored import ROOT, grid

_BOUNDS = {"at least": operator.ge, "at most": operator.le}


def _figures() -> dict[str, Any]:
    return json.loads((ROOT / "results/performance.json").read_text())


def _line(what: str, value: float, unit: str, bound: str, target: float) -> list[str]:
    outcome = "met" if _BOUNDS[bound](value, target) else "missed"
    digits = 5 if f"{value:.3g}" == f"{target:g}" else 3  # so that a narrow miss shows as one
    return [what, f"{bound} {target:g}{unit}", outcome, f"{value:.{digits}g}{unit}"]


def _table(lines: list[list[str]]) -> str:
    return grid(["What", "Target", "Outcome", "Measured"], lines, 3)


def speed() -> str:
    found = _figures()
    thesis, gower, epoch, jobs, adult = map(
        found.get, ("thesis", "gower", "epoch", "jobs", "adult")
    )
    faster = ("×", "at least")
    lines = [
        _line(
            "Five thesis specs, faster than the plain script",
            thesis["script"] / thesis["ours"],
            *faster,
            2,
        ),
        _line(
            "Gower, faster than the gower package", gower["package"] / gower["ours"], *faster, 50
        ),
        _line(
            "An epoch, faster than MLPClassifier", epoch["scikit-learn"] / epoch["ours"], *faster, 2
        ),
        _line(
            "An epoch, over the bare products",
            epoch["ours"] / epoch["products"],
            "×",
            "at most",
            1.7,
        ),
        _line("--jobs 2, faster than --jobs 1", jobs["1"] / jobs["2"], *faster, 1.7),
        _line("--help", found["start"]["help"], " s", "at most", 0.3),
        _line("Fits that a rerun repeats", jobs["fits_repeated"], "", "at most", 0),
    ]
    if "daisy" in gower:
        lines.insert(
            1, _line("Gower, faster than R's daisy", gower["daisy"] / gower["ours"], *faster, 20)
        )
    for model in ("snn", "dsnn"):
        what = f"{model.upper()} on adult with closest imputation, peak memory"
        lines.append(_line(what, adult[f"{model}_closest_megabytes"] / 1024, " GB", "at most", 1.5))
    for name, word, most in (("seconds", "time", 12), ("megabytes", "memory", 10)):
        ratio = adult[f"snn_mean_tenfold_{name}"] / adult[f"snn_mean_{name}"]
        lines.append(
            _line(
                f"SNN on ten times adult's rows, {word} over adult's", ratio, "×", "at most", most
            )
        )
    return _table(lines)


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


def wsnn_checks() -> str:
    found = _figures()
    adult, leads = found["adult"], list(found["small"].values())
    return _table(
        [
            _line(
                "Lead over RF with 150 training rows",
                float(np.mean(leads)),
                " points",
                "at least",
                0,
            ),
            _line(
                "Fit time over RF's, on the slowest thesis dataset",
                max(found["fit_time"].values()),
                "×",
                "at most",
                3,
            ),
            _line("Peak memory on adult", adult["wsnn_megabytes"] / 1024, " GB", "at most", 2),
            _line(
                "Lead over RF on adult",
                adult["wsnn_accuracy"] - adult["rf_accuracy"],
                " points",
                "at least",
                0,
            ),
        ]
    )


TABLES = [speed, thesis_race, wsnn_checks]
