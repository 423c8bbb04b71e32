import gc
import os
import sys
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, settings

from dsnn_bench.core.importing import FolderFinder
from dsnn_bench.parallel.starting import ONE_THREAD, start_fork_server

# Tests run side by side, and workers are forked from here. NumPy reads these as it loads.
os.environ.update(ONE_THREAD)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _forgets_its_folder():
    """Loading a trusted model file lets this process import from the test's folder."""
    yield
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, FolderFinder)]


@pytest.fixture(autouse=True, scope="session")
def _workers_start_at_once():
    start_fork_server(["warm"])


def pytest_collection_finish():
    """The libraries' objects never die, and each search of them for cycles takes half a second."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Plot only for a test that is marked `figures`. A hook also covers a module's fixtures."""
    from support import empty_figures

    with nullcontext() if item.get_closest_marker("figures") else empty_figures():
        return (yield)
