"""A container's limits, and the workers that they leave room for."""

import os
import sys
from pathlib import Path

import psutil
import pytest
from processes import CV, finish
from support import COMMAND, cli, mixed_frame, refusal, write_spec

from dsnn_bench.parallel import resources

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's limits")

GB = 2**30


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Lays out control groups as Linux shows them."""

    def lay_out(own, files):
        for name, content in {"own": own, **files}.items():
            (tmp_path / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "groups" / name).write_text(f"{content}\n")
        monkeypatch.setattr(resources, "_OWN_GROUPS", tmp_path / "groups/own")
        monkeypatch.setattr(resources, "_GROUPS", tmp_path / "groups")

    return lay_out


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": GB}),
        ("0::/slurm/job/step", {"slurm/job/memory.max": GB, "slurm/job/step/memory.max": "max"}),
        ("5:cpu,cpuacct:/\n4:memory:/docker/a1", {"memory/memory.limit_in_bytes": GB}),
        (
            "4:memory:/a",
            {"memory/a/memory.limit_in_bytes": GB, "memory/memory.limit_in_bytes": 2**63},
        ),
    ],
)
def test_the_lowest_limit_above_the_process_counts(container, own, files):
    container(own, files)
    assert resources.memory_limit() == GB


def test_with_no_limit_the_machine_s_memory_counts(container):
    container("0::/", {"memory.max": "max"})
    assert resources.memory_limit() == psutil.virtual_memory().total


def test_a_fit_too_large_for_the_container_is_refused(tmp_path, container):
    spec = write_spec(tmp_path, {"SVM": {"kernel": "gower"}}, *mixed_frame(15_000), cv=CV)
    container("0::/", {"memory.max": GB})
    cli("check", spec)
    assert "there is 1.0 GB here; lower or change `kernel`" in refusal(
        "fit", spec, "--model", "SVM", "-o", "m.skops"
    )
    container("0::/", {"memory.max": GB // 2})
    assert "lower or change `kernel`" in refusal("run", spec)


def test_a_real_limit_on_address_space_is_respected(tmp_path, start):
    spec = write_spec(tmp_path, {"MLP": {"hidden": [[20_000, 20_000]]}})
    limited = ["sh", "-c", 'ulimit -v 4194304; exec "$@"', "sh", *COMMAND]
    _, messages = finish(start("run", spec, command=limited), status=2)
    assert "there is 4.0 GB here; lower or change `hidden`" in messages


def noting_spec(folder):
    Path("notes").mkdir()
    params = {"folder": "notes", "company": 0}
    models = {"Noting": {"estimator": "faulty.NotingClassifier", "params": params}}
    return write_spec(folder, models, cv={"folds": 6, "repeats": 1})


@pytest.mark.parametrize(("spare", "workers"), [(0.3, 1), (0.5, 2)])
def test_only_as_many_workers_run_as_the_memory_holds(tmp_path, container, spare, workers):
    spec = noting_spec(tmp_path)
    container("0::/", {"memory.max": psutil.Process().memory_info().rss + int(spare * GB)})
    messages = cli("run", spec, "--jobs", 3).stderr
    assert f"using {workers} of 3 workers, as each may need 0.2 GB for Noting" in messages
    assert len(list(Path("notes").iterdir())) == workers


def test_by_default_there_is_a_worker_for_each_core_that_may_be_used(tmp_path, start):
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *COMMAND]
    finish(start("run", noting_spec(tmp_path), command=one_core))
    assert len(list(Path("notes").iterdir())) == 1
