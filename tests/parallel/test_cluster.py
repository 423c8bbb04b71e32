"""Runs on a real Dask scheduler and workers, on this machine."""

import json
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from processes import (
    CV,
    ENVIRONMENT,
    assert_equals_a_run_in_one_process,
    assert_the_time_limit_stops_only_the_stuck_fit,
    finish,
    gated,
    killing,
    spec_with,
    statuses,
    stored_fits,
    wait_for,
)
from support import OWN_ESTIMATOR, ROOT, TESTS, mixed_frame, refusal, write_spec

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

NEW_DASK = [sys.executable, "-m", "dask"]
"""Dask as users start it. Unlike a fork, it reads `ENVIRONMENT`, and is its workers' parent."""


def start_dask(start, *words, **more):
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    return start(*words, *local, module="dask", **more)


def start_worker(start, address, *options, **more):
    return start_dask(start, "worker", address, "--nthreads", 1, *options, cwd="elsewhere", **more)


def start_cluster(start, *worker_options, workers=2, scheduler_command=None, **more):
    contact = Path("scheduler.json").resolve()
    words = "scheduler", "--port", 0, "--scheduler-file", contact
    scheduler = start_dask(start, *words, command=scheduler_command)
    wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    Path("elsewhere").mkdir()
    started = [start_worker(start, address, *worker_options, **more) for _ in range(workers)]
    with Client(address) as client:
        client.wait_for_workers(workers, timeout=120)
    return address, [scheduler, *started]


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(tmp_path, start):
    address, (_, *workers) = start_cluster(start, "--no-nanny", command=NEW_DASK)
    spec = spec_with(tmp_path, Once=killing(tmp_path / "killed", parent_too=True))
    finish(start("run", spec, "--scheduler", address, "--jobs", 1))
    assert sorted(worker.poll() or 0 for worker in workers) == [-signal.SIGKILL, 0]
    assert_equals_a_run_in_one_process(spec)


@pytest.mark.parametrize(("parent_too", "nanny"), [(False, "--no-nanny"), (True, "--nanny")])
def test_a_deadly_fit_fails_alone(tmp_path, start, monkeypatch, parent_too, nanny):
    monkeypatch.setitem(ENVIRONMENT, "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    address, _ = start_cluster(start, nanny, workers=1, scheduler_command=NEW_DASK)
    # It is deadly in only one of the folds, as each try may cost a new Dask worker.
    models = {"KNN": {}, "Deadly": killing(parent_too=parent_too, odd_rows_only=True)}
    spec = write_spec(tmp_path, models, *mixed_frame(121), cv=CV)
    finish(start("run", spec, "--scheduler", address, "--jobs", 1), status=1)
    assert statuses() == ["ok", "failed"]


@pytest.mark.parametrize("nanny", ["--nanny", "--no-nanny"])
def test_the_time_limit_stops_native_code(start, nanny):
    address, _ = start_cluster(start, nanny, workers=1)
    assert_the_time_limit_stops_only_the_stuck_fit(start, "--scheduler", address, "--jobs", 1)


def test_workers_that_join_late_get_work_before_any_fit_has_finished(tmp_path, start):
    address, _ = start_cluster(start, "--no-nanny", workers=1)
    spec = write_spec(tmp_path, {"Gated": gated(tmp_path)}, cv={"folds": 8, "repeats": 1})
    process = start("run", spec, "--scheduler", address, "--jobs", 1)
    with Client(address) as client:
        wait_for(lambda: any(client.processing().values()))
        for _ in "ab":
            start_worker(start, address, "--no-nanny")
        wait_for(lambda: sum(map(bool, client.processing().values())) == 3, seconds=60)
    assert stored_fits() == 0
    Path("gate").unlink()
    finish(process)
    assert_equals_a_run_in_one_process(spec)


def test_a_worker_without_the_package_is_refused(tmp_path, start, monkeypatch):
    Path("stale").mkdir()
    Path("stale/dsnn_bench.py").touch()
    with monkeypatch.context() as patch:
        patch.setitem(ENVIRONMENT, "PYTHONPATH", str(tmp_path / "stale"))
        address, _ = start_cluster(start, "--no-nanny", workers=1, command=NEW_DASK)
    _, messages = finish(start("run", spec_with(tmp_path), "--scheduler", address), status=2)
    assert "lacks this version of dsnn-bench" in messages


def test_a_lost_scheduler_is_a_clear_error_and_the_finished_fits_are_kept(tmp_path, start):
    address, (scheduler, *_) = start_cluster(start, "--no-nanny")
    process = start("run", spec_with(tmp_path, Gated=gated(tmp_path)), "--scheduler", address)
    wait_for(stored_fits)
    scheduler.kill()
    last_message = process.communicate(timeout=240)[1].splitlines()[-1]  # after Dask's own log
    assert (process.returncode, "lost the scheduler" in last_message) == (2, True)
    assert stored_fits()


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path):
    with socket.socket() as ours:  # bound, so that nothing else is there, but not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "cannot reach" in refusal("run", spec_with(tmp_path), "--scheduler", address)
    assert not Path("results").exists()


def test_workers_that_outlive_an_edit_run_the_new_code(tmp_path, start):
    address, _ = start_cluster(start, "--no-nanny")
    spec = write_spec(tmp_path, {"Own": {"estimator": "own.Own"}}, cv=CV)
    Path("own.py").write_text(f"from helper import ANSWER{OWN_ESTIMATOR}")
    for answer in (0, 1):
        Path("helper.py").write_text(f"ANSWER = {answer}")
        finish(start("run", spec, "--scheduler", address))
        assert (np.load("results/spec/predictions.npz")["predicted_0"] == answer).all()


@pytest.mark.parametrize("differs", ["own.py", "dsnn_bench", "no dsnn_bench"])
def test_a_late_worker_with_other_code_adds_nothing_to_the_cache(
    tmp_path, start, monkeypatch, differs
):
    address, (_, *workers) = start_cluster(start, "--no-nanny")
    source = "from faulty import GatedClassifier\nclass Own(GatedClassifier): pass\n"
    Path("own.py").write_text(source)
    spec = write_spec(tmp_path, {"Own": gated(tmp_path) | {"estimator": "own.Own"}}, cv=CV)
    process = start("run", spec, "--scheduler", address)
    with Client(address) as client:
        wait_for(lambda: any(client.processing().values()))

    stale = tmp_path / "stale"
    stale.mkdir()
    if differs == "dsnn_bench":
        shutil.copytree(ROOT / "dsnn_bench", stale / "dsnn_bench")
        (stale / "dsnn_bench/core/__init__.py").write_text("# another release")
    else:
        (stale / {"own.py": "own.py"}.get(differs, "dsnn_bench.py")).write_text(source + "# older")
    monkeypatch.setitem(ENVIRONMENT, "PYTHONPATH", f"{stale}{os.pathsep}{TESTS}")
    start_worker(start, address, "--no-nanny", command=NEW_DASK)
    with Client(address) as client:
        client.wait_for_workers(3, timeout=120)
    for worker in workers:
        worker.kill()
    Path("gate").unlink()
    words = "its own is missing, or differs" if differs == "own.py" else "lacks this version"
    assert words in process.communicate(timeout=240)[1].splitlines()[-1]
    assert (process.returncode, stored_fits()) == (2, 0)
