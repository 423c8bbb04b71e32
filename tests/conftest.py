import sys

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from dsnn_bench.models.foreign.importing import FolderFinder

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
def _one_thread():
    """Tests run side by side, and their arrays are small."""
    import sklearn.cluster  # noqa: F401  (loads the thread pools that are to be limited)

    with threadpool_limits(1):
        yield
