"""Simulate the hospital cohorts of the tutorial and the guides. No row describes a real patient.

The tutorial names the three things that are built in here. Temperature is a risk when it is high
and when it is low. The lactate test of the hospital `east` is unreliable. The later patients have
a higher risk, which no column explains.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from scripts.stored import ROOT

FOLDER = ROOT / "datasets/simulated"
HOSPITALS = {"north": 0.42, "south": 0.30, "east": 0.27, "island": 0.01}
LATER_LOG_ODDS = 0.5


def cohort(rows: int, first_patient: int, added_log_odds: float, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    hospital = rng.choice(list(HOSPITALS), rows, p=list(HOSPITALS.values()))
    age = rng.normal(64, 14, rows).clip(18, 99).round()
    temperature = rng.normal(37.6, 0.9, rows).round(1)
    log_lactate = rng.normal(0.5, 0.5, rows)
    alertness = rng.choice(3, rows, p=[0.75, 0.18, 0.07])
    has_diabetes = rng.random(rows) < 0.25
    log_odds = (
        -4.6
        + 0.035 * (age - 64)
        + 0.45 * (temperature - 37.4) ** 2
        + 2.4 * (log_lactate - 0.5)
        + 0.7 * alertness
        + 0.4 * has_diabetes
        + added_log_odds
    )
    measured = np.where(hospital == "east", rng.normal(0.5, 0.5, rows), log_lactate)
    table = {
        "patient": [f"P{first_patient + row:05}" for row in range(rows)],
        "hospital": hospital,
        "sex": rng.choice(["female", "male"], rows),
        "age": age.astype(int),
        "temperature": temperature,
        "lactate": np.where(rng.random(rows) < 0.04, -999, np.exp(measured).round(1)),
        "alertness": np.array(["alert", "drowsy", "unresponsive"])[alertness],
        "diabetes": np.where(has_diabetes, "yes", "no"),
        "died": np.where(rng.random(rows) < expit(log_odds), "yes", "no"),
    }
    return pd.DataFrame(table)


def followed_up(rows: int, seed: int) -> pd.DataFrame:
    """A cohort for the guide to times to an event. It has only a third of the young patients."""
    rng = np.random.default_rng(seed)
    age, chapter = rng.normal(60, 12, 2 * rows).round(), rng.choice(list("CDIK"), 2 * rows)
    relapse = 0.06 * np.exp((age - 60) / 15 + 1.2 * (chapter == "C"))
    ends = rng.exponential(1 / np.column_stack(np.broadcast_arrays(0.08, relapse, 0.03)))
    table = pd.DataFrame(
        {
            "age": age,
            "diagnosis": np.char.add(chapter, rng.integers(50, 56, 2 * rows).astype(str)),
            "survey_weight": np.where(age < 55, 3, 1),
            "years": ends.min(axis=1).round(2),
            "status": np.array(["alive", "relapse", "died"])[ends.argmin(axis=1)],
        }
    )
    return table[rng.random(2 * rows) < 1 / table["survey_weight"]][:rows]


if __name__ == "__main__":
    cohorts = {
        "admissions": cohort(2400, first_patient=1, added_log_odds=0, seed=0),
        "admissions_later": cohort(1600, first_patient=5001, added_log_odds=LATER_LOG_ODDS, seed=1),
        "follow_up": followed_up(480, seed=2),
    }
    for name, table in cohorts.items():
        table.to_csv(FOLDER / f"{name}.csv", index=False, lineterminator="\n", float_format="%g")
