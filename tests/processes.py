"""What the tests with real processes share."""

import atexit
import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from support import TESTS, empty_figures, mixed_frame, results_of, write_spec

from dsnn_bench.parallel.starting import ONE_THREAD, start_fork_server

ENVIRONMENT = {name: os.environ[name] for name in os.environ.keys() - ONE_THREAD.keys()}
ENVIRONMENT["PYTHONPATH"] = str(TESTS)
CV = {"folds": 2, "repeats": 1}
MODELS = {"DSNN": {"hidden": 16, "epochs": 10}, "RF": {"trees": 10}}


def restore_signals():
    """A program would ignore these signals if pytest was started in the background or by nohup."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class ForkedProgram:
    """`python -m module words` in a real process, with the methods of `Popen` that tests use."""

    def __init__(self, module, words, cwd):
        streams = Path(tempfile.mkdtemp(prefix=".streams-", dir=Path.cwd()))
        self.stdout, self.stderr = streams / "stdout", streams / "stderr"
        self.stdout.touch()
        self.stderr.touch()
        self._process = multiprocessing.get_context("forkserver").Process(
            target=_run_program, args=(module, words, cwd, self.stdout, self.stderr)
        )
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def communicate(self, timeout=None):
        self._process.join(timeout)
        return self.stdout.read_text(), self.stderr.read_text()


def _run_program(module, words, cwd, *streams):
    os.setsid()
    os.chdir(cwd)
    restore_signals()
    for number, path in enumerate(streams, start=1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    sys.argv[1:] = words
    if module == "dask":  # A Dask worker would start each child as a new interpreter.
        start_fork_server([])
    try:
        with empty_figures():
            runpy.run_module(module, run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # A process of `multiprocessing` would skip them.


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


def killing(marker=None, **more):
    params = {"marker": marker and str(marker), **more}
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
