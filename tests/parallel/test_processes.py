"""Parallel runs, interruptions and dying workers, with real processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from support import COMMAND, OWN_ESTIMATOR, ROOT, TESTS, refusal, results_of, write_spec

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

ENVIRONMENT = os.environ | {"PYTHONPATH": str(TESTS)}
CV = {"folds": 2, "repeats": 1}
MODELS = {"DSNN": {"hidden": 16, "epochs": 10}, "RF": {"trees": 10}}


@pytest.fixture
def start():
    """Starts a command in its own process group, and kills whatever is left at the end."""
    started = []

    def start_command(*words, command=COMMAND, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        process = subprocess.Popen(
            [*command, *map(str, words)],
            env=ENVIRONMENT,
            text=True,
            start_new_session=True,
            # A test runner started in the background hands down an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **streams,
        )
        started.append(process)
        return process

    yield start_command
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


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


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def spec_with(folder, **more):
    return write_spec(folder, MODELS | more, cv=CV, imputation="closest", metrics=["log_loss"])


def gated(folder):
    (folder / "gate").touch()
    return {"estimator": "faulty.GatedClassifier", "params": {"gate": str(folder / "gate")}}


def killing(marker=None):
    return {"estimator": "faulty.KillingClassifier", "params": {"marker": marker and str(marker)}}


def assert_equals_a_run_in_one_process(spec):
    assert Path("results/spec/folds.csv").read_bytes() == results_of(spec).files()["folds.csv"]


def stored_fits():
    return len(list(Path("results/spec/.cache").rglob("*.npz")))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_resumes(tmp_path, start, stop):
    spec = spec_with(tmp_path, Gated=gated(tmp_path))
    process = start("run", spec, "--jobs", 2)
    wait_for(lambda: stored_fits() >= 2)
    workers = psutil.Process(process.pid).children(recursive=True)
    assert len(workers) >= 2
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    if stop != signal.SIGKILL:
        finish(process, status=130)
    wait_for(lambda: all(map(is_gone, workers)), seconds=30)

    kept = stored_fits()
    Path("gate").unlink()
    assert f"{6 - kept} fits to run, {kept} reused" in finish(start("run", spec, "--jobs", 1))[1]
    assert_equals_a_run_in_one_process(spec)


def test_two_runs_into_one_folder_take_turns(tmp_path, start):
    spec = spec_with(tmp_path, Gated=gated(tmp_path))
    first = start("run", spec, "--jobs", 2)
    wait_for(stored_fits)
    second = start("run", spec, "--jobs", 1)
    assert "waiting for another run" in second.stderr.readline()
    Path("gate").unlink()
    finish(first)
    finish(second)
    assert json.loads(Path("results/spec/run.json").read_text())["timings"]["computed"] == 0
    assert_equals_a_run_in_one_process(spec)


def test_a_worker_killed_once_costs_nothing(tmp_path, start):
    spec = spec_with(tmp_path, Once=killing(tmp_path / "killed"))
    finish(start("run", spec, "--jobs", 2))
    assert Path("killed").exists()
    assert_equals_a_run_in_one_process(spec)


def test_a_deadly_fit_fails_alone(tmp_path, start):
    shown, _ = finish(start("run", spec_with(tmp_path, Always=killing()), "--jobs", 2), status=1)
    assert "2 failed: its worker died" in shown
    assert pd.read_csv("results/spec/summary.csv")["status"].tolist() == ["ok", "ok", "failed"]


def test_a_real_limit_on_file_size_is_a_clear_error(tmp_path, start):
    limited = ["sh", "-c", 'ulimit -f 16; exec "$@"', "sh", *COMMAND]
    _, messages = finish(start("run", spec_with(tmp_path), "--jobs", 1, command=limited), status=2)
    assert "cannot write here" in messages
    assert [path.name for path in Path("results/spec").iterdir()] == [".cache"]


def test_a_refused_spec_leaves_no_process_behind(start):
    process = start("run", "absent.yaml", "--jobs", 2)
    wait_for(lambda: len(psutil.Process(process.pid).children()) == 2)
    helpers = psutil.Process(process.pid).children()
    finish(process, status=2)
    wait_for(lambda: all(map(is_gone, helpers)), seconds=30)


def test_workers_have_one_thread_and_random_numbers_of_their_own(tmp_path, start):
    Path("notes").mkdir()
    noting = {"estimator": "faulty.NotingClassifier", "params": {"folder": "notes"}}
    finish(start("run", write_spec(tmp_path, {"Noting": noting}, cv=CV), "--jobs", 2))
    first, second = (json.loads(path.read_text()) for path in Path("notes").iterdir())
    assert first["draw"] != second["draw"]
    assert first["threads"] == second["threads"] == ["1", "1"]


def test_workers_start_without_the_fork_server(tmp_path, start, monkeypatch):
    too_long_for_a_socket = tmp_path / ("long" * 30)
    too_long_for_a_socket.mkdir()
    monkeypatch.setitem(ENVIRONMENT, "TMPDIR", str(too_long_for_a_socket))
    spec = spec_with(tmp_path)
    finish(start("run", spec, "--jobs", 2))
    assert_equals_a_run_in_one_process(spec)


def test_workers_import_no_stray_module_from_the_working_folder(tmp_path, start):
    Path("scipy.py").write_text("open('imported', 'w')")
    program = [Path(sys.executable).with_name("dsnn-bench")]
    finish(start("run", spec_with(tmp_path), "--jobs", 2, command=program))
    assert not Path("imported").exists()


def start_dask(start, *words, **more):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    return start(*words, *local, command=[sys.executable, "-m", "dask"], **quiet, **more)


def start_worker(start, address, *options):
    return start_dask(start, "worker", address, "--nthreads", 1, *options, cwd="elsewhere")


def start_cluster(start, *worker_options):
    contact = Path("scheduler.json").resolve()
    scheduler = start_dask(start, "scheduler", "--port", 0, "--scheduler-file", contact)
    wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    Path("elsewhere").mkdir()
    workers = [start_worker(start, address, *worker_options) for _ in "ab"]
    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)
    return address, [scheduler, *workers]


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(tmp_path, start):
    address, (_, *workers) = start_cluster(start, "--no-nanny")
    spec = spec_with(tmp_path, Once=killing(tmp_path / "killed"))
    finish(start("run", spec, "--scheduler", address, "--jobs", 1))
    assert sorted(worker.poll() or 0 for worker in workers) == [-signal.SIGKILL, 0]
    assert_equals_a_run_in_one_process(spec)


def test_a_fit_that_dask_gives_up_on_fails_alone(tmp_path, start, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    address, _ = start_cluster(start, "--nanny")
    spec = write_spec(tmp_path, {"KNN": {}, "Always": killing()}, cv=CV)
    finish(start("run", spec, "--scheduler", address, "--jobs", 1), status=1)
    assert pd.read_csv("results/spec/summary.csv")["status"].tolist() == ["ok", "failed"]


def test_a_worker_without_the_package_is_refused(tmp_path, start, monkeypatch):
    Path("stale").mkdir()
    Path("stale/dsnn_bench.py").touch()
    with monkeypatch.context() as patch:
        patch.setitem(ENVIRONMENT, "PYTHONPATH", str(tmp_path / "stale"))
        address, _ = start_cluster(start, "--no-nanny")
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
    start_worker(start, address, "--no-nanny")
    with Client(address) as client:
        client.wait_for_workers(3, timeout=120)
    for worker in workers:
        worker.kill()
    Path("gate").unlink()
    words = "its own is missing, or differs" if differs == "own.py" else "lacks this version"
    assert words in process.communicate(timeout=240)[1].splitlines()[-1]
    assert (process.returncode, stored_fits()) == (2, 0)
