"""Parallel runs, interruptions and dying workers, with real processes."""

import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest
from processes import (
    CV,
    ENVIRONMENT,
    assert_equals_a_run_in_one_process,
    assert_the_time_limit_stops_only_the_stuck_fit,
    finish,
    gated,
    is_gone,
    killing,
    spec_with,
    statuses,
    stored_fits,
    stuck,
    wait_for,
)
from support import COMMAND, OWN_ESTIMATOR, mixed_frame, write_spec

from dsnn_bench import run_experiment
from dsnn_bench.core.errors import counted

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


@pytest.mark.parametrize(
    ("stop", "command"), [(signal.SIGINT, COMMAND), (signal.SIGTERM, None), (signal.SIGKILL, None)]
)
def test_a_stopped_run_leaves_no_worker_and_resumes(tmp_path, start, stop, command):
    spec = spec_with(tmp_path, Gated=gated(tmp_path))
    process = start("run", spec, "--jobs", 2, command=command)
    wait_for(lambda: stored_fits() >= 2)
    workers = psutil.Process(process.pid).children(recursive=True)
    assert len(workers) >= 2
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    if stop != signal.SIGKILL:
        finish(process, status=130)
    wait_for(lambda: all(is_gone(worker.pid) for worker in workers), seconds=30)

    kept = stored_fits()
    Path("gate").unlink()
    expected = f"{counted(6 - kept, 'fit')} to run, {kept} reused"
    assert expected in finish(start("run", spec, "--jobs", 1))[1]
    assert_equals_a_run_in_one_process(spec)


def test_two_runs_into_one_folder_take_turns(tmp_path, start):
    spec = spec_with(tmp_path, Gated=gated(tmp_path))
    first = start("run", spec, "--jobs", 2)
    wait_for(stored_fits)
    second = start("run", spec, "--jobs", 1)
    wait_for(lambda: "waiting for another run" in second.stderr.read_text())
    Path("gate").unlink()
    finish(first)
    finish(second)
    assert json.loads(Path("results/spec/run.json").read_text())["timings"]["computed"] == 0
    assert_equals_a_run_in_one_process(spec)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_worker_killed_once_costs_nothing(tmp_path, start, jobs):
    spec = spec_with(tmp_path, Once=killing(tmp_path / "killed"))
    finish(start("run", spec, "--jobs", jobs))
    assert Path("killed").exists()
    assert_equals_a_run_in_one_process(spec)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_deadly_fit_fails_alone(tmp_path, start, jobs):
    shown, _ = finish(start("run", spec_with(tmp_path, Always=killing()), "--jobs", jobs), status=1)
    assert "2 failed: its worker died" in shown
    assert statuses() == ["ok", "ok", "failed"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_time_limit_stops_native_code(start, jobs):
    assert_the_time_limit_stops_only_the_stuck_fit(start, "--jobs", jobs)


def test_from_python_neither_a_crash_nor_a_hang_ends_the_run(tmp_path):
    models = {"Stuck": stuck(tmp_path), "Always": killing(), "KNN": {}}
    spec = write_spec(tmp_path, models, *mixed_frame(121), cv=CV, time_limit=2)
    summary = run_experiment(spec, jobs=1, quiet=True).summary
    assert summary["status"].tolist() == ["failed", "failed", "ok"]


def test_a_stopped_fit_spares_those_that_shared_its_job(tmp_path, start):
    spec = write_spec(tmp_path, {"RF": {"trees": [10, 200_000, 20]}}, cv=CV, time_limit=2)
    finish(start("run", spec, "--jobs", 2), status=1)
    failures = json.loads(Path("results/spec/run.json").read_text())["failures"]
    assert [failure["parameters"] for failure in failures] == [{"trees": 200_000}] * 2
    assert stored_fits() == 4


def test_loading_a_model_s_code_is_not_timed(tmp_path, start):
    Path("own.py").write_text(f"import time\ntime.sleep(3)\nANSWER = 0{OWN_ESTIMATOR}")
    spec = write_spec(tmp_path, {"Own": {"estimator": "own.Own"}}, cv=CV, time_limit=2)
    finish(start("run", spec, "--jobs", 1))


def test_fit_keeps_to_the_time_limit(tmp_path, start):
    spec = write_spec(tmp_path, {"RF": {"trees": 200_000}}, time_limit=1)
    _, messages = finish(start("fit", spec, "--model", "RF", "-o", "m.skops"), status=1)
    assert "RF failed: stopped at the time limit of 1 s" in messages
    assert not Path("m.skops").exists()


def test_the_number_of_threads_changes_nothing_in_fit_or_predict(tmp_path, start, monkeypatch):
    spec, written = write_spec(tmp_path, {"WSNN": {}}, *mixed_frame(700)), []
    mixed_frame(4, seed=1)[0].to_csv("new.csv", index=False)
    monkeypatch.setitem(ENVIRONMENT, "OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setitem(ENVIRONMENT, "OMP_NUM_THREADS", "2")
    for command in (None, COMMAND):  # A fork has one thread, as the tests' own process does.
        finish(
            start(
                "fit", spec, "--model", "WSNN", "-o", "m.skops", "--include-rows", command=command
            )
        )
        written.append(
            [
                finish(start("predict", "m.skops", *words, command=command))[0]
                for words in (["data.csv"], ["new.csv", "--explain"])
            ]
        )
    assert written[0] == written[1]


def test_a_real_limit_on_file_size_is_a_clear_error(tmp_path, start):
    limited = ["sh", "-c", 'ulimit -f 16; exec "$@"', "sh", *COMMAND]
    _, messages = finish(start("run", spec_with(tmp_path), "--jobs", 1, command=limited), status=2)
    assert "cannot write here" in messages
    assert [path.name for path in Path("results/spec").iterdir()] == [".cache"]


def test_a_refused_spec_leaves_no_process_behind(start):
    process = start("run", "absent.yaml", "--jobs", 2, command=COMMAND)
    wait_for(psutil.Process(process.pid).children)
    helpers = psutil.Process(process.pid).children()
    finish(process, status=2)
    wait_for(lambda: all(is_gone(helper.pid) for helper in helpers), seconds=30)


def test_workers_have_one_thread_and_random_numbers_of_their_own(tmp_path, start):
    Path("notes").mkdir()
    noting = {"estimator": "faulty.NotingClassifier", "params": {"folder": "notes"}}
    spec = write_spec(tmp_path, {"Noting": noting}, cv=CV)
    finish(start("run", spec, "--jobs", 2, command=COMMAND))
    first, second = (json.loads(path.read_text()) for path in Path("notes").iterdir())
    assert first["draw"] != second["draw"]
    assert first["threads"] == second["threads"] == ["1", "1"]


def test_workers_start_without_the_fork_server(tmp_path, start):
    spec = spec_with(tmp_path, Once=killing(tmp_path / "killed", parent_too=True))
    finish(start("run", spec, "--jobs", 1))
    assert Path("killed").exists()
    assert_equals_a_run_in_one_process(spec)


def test_workers_import_no_stray_module_from_the_working_folder(tmp_path, start):
    Path("scipy.py").write_text("open('imported', 'w')")
    program = [Path(sys.executable).with_name("dsnn-bench")]
    words = ["fit", spec_with(tmp_path), "-o", "m.skops", "--include-rows", "--jobs", 2]
    finish(start(*words, command=program))
    assert not Path("imported").exists()


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGKILL])
def test_nothing_outlives_a_killed_run_though_a_fit_is_stuck_in_native_code(tmp_path, start, stop):
    spec = write_spec(tmp_path, {"Stuck": stuck(tmp_path)}, *mixed_frame(121), cv=CV)
    process = start("run", spec, "--jobs", 2)
    wait_for(lambda: Path("stuck").read_text())
    family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    assert set(map(int, Path("stuck").read_text().split())) < set(family)
    (os.killpg if stop == signal.SIGHUP else os.kill)(process.pid, stop)
    wait_for(lambda: all(map(is_gone, family)), seconds=30)


def test_a_worker_that_dies_takes_its_children_with_it(tmp_path):
    spec = write_spec(tmp_path, {"X": {"estimator": "faulty.OrphaningClassifier"}}, cv=CV)
    assert run_experiment(spec, jobs=1, quiet=True).summary["status"][0] == "failed"
    wait_for(lambda: all(is_gone(int(pid)) for pid in Path("orphans").read_text().split()), 30)


def test_only_tables_reach_stdout_whatever_a_library_prints(tmp_path, start):
    Path("own.py").write_text(f"import os\nos.write(1, b'[loading]')\nANSWER = 0{OWN_ESTIMATOR}")
    models = {"SVC": {"estimator": "sklearn.svm.SVC", "params": {"verbose": True}}}
    spec = write_spec(tmp_path, models | {"Own": {"estimator": "own.Own"}}, cv=CV)
    shown, messages = finish(start("run", spec, "--jobs", 1))
    for noise in ("nSV", "[loading]"):
        assert (noise in shown, noise in messages) == (False, True)
