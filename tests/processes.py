"""What the tests with real processes share."""

import os
import time
from pathlib import Path

import pandas as pd
import psutil
from support import TESTS, mixed_frame, results_of, write_spec

ENVIRONMENT = os.environ | {"PYTHONPATH": str(TESTS)}
CV = {"folds": 2, "repeats": 1}
MODELS = {"DSNN": {"hidden": 16, "epochs": 10}, "RF": {"trees": 10}}


def finish(process, status=0):
    shown, messages = process.communicate(timeout=240)
    assert process.returncode == status, messages
    assert "Traceback" not in messages
    return shown, messages


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def spec_with(folder, **more):
    return write_spec(folder, MODELS | more, cv=CV, imputation="closest", metrics=["log_loss"])


def gated(folder):
    (folder / "gate").touch()
    return {"estimator": "faulty.GatedClassifier", "params": {"gate": str(folder / "gate")}}


def killing(marker=None, parent_too=False):
    params = {"marker": marker and str(marker), "parent_too": parent_too}
    return {"estimator": "faulty.KillingClassifier", "params": params}


def assert_equals_a_run_in_one_process(spec):
    assert Path("results/spec/folds.csv").read_bytes() == results_of(spec).files()["folds.csv"]


def stored_fits():
    return len(list(Path("results/spec/.cache").rglob("*.npz")))


def stuck(folder):
    """In native code, in the fits with an odd number of rows, while the file `stuck` exists."""
    (folder / "stuck").touch()
    return {"estimator": "faulty.StuckClassifier", "params": {"flag": str(folder / "stuck")}}


def statuses():
    return pd.read_csv("results/spec/summary.csv")["status"].tolist()


def assert_the_time_limit_stops_only_the_stuck_fit(start, *options):
    folder, (frame, y) = Path.cwd(), mixed_frame(121)
    models = {"Stuck": stuck(folder), "SNN": {}}
    spec = write_spec(folder, models, frame, y, cv=CV, time_limit=3)
    shown, _ = finish(start("run", spec, *options), status=1)
    assert "1 failed: stopped at the time limit of 3 s" in " ".join(shown.split())
    assert statuses() == ["failed", "ok"]
    for pid in Path("stuck").read_text().split():
        wait_for(lambda pid=pid: is_gone(int(pid)), seconds=30)

    Path("stuck").unlink()
    spec = write_spec(folder, models, frame, y, cv=CV, time_limit=100)
    assert "1 fit to run, 3 reused" in finish(start("run", spec, *options))[1]
    assert_equals_a_run_in_one_process(spec)
