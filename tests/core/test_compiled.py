"""Compiled loops must work whatever state Numba's cache is in."""

import importlib.util
import time
from pathlib import Path

import numba
import numpy as np
import pytest

from dsnn_bench.core.sharing import standalone_clock

SOURCE = """
from dsnn_bench.core.compiled import compiled

@compiled("float64[::1]")
def double(cells):
    for i in range(len(cells)):
        cells[i] *= 2
"""


@pytest.fixture
def doubled(tmp_path, monkeypatch):
    """Runs a loop as a new process would, with nothing but the cache to go by."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "loop.py").write_text(SOURCE)

    def run(*cells):
        spec = importlib.util.spec_from_file_location("loop", tmp_path / "loop.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        module.double(array := np.array(cells, dtype=float))
        return array.tolist()

    return run


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache(doubled, suffix):
    assert doubled(1, 2) == [2, 4]
    (entry,) = Path("cache").rglob(f"*.{suffix}")
    entry.write_bytes(entry.read_bytes()[:40])
    assert doubled(3) == [6]


def test_nowhere_to_cache(doubled, monkeypatch):
    for name in ("cache", "__pycache__", "home"):
        Path(name).touch()  # a file where a folder is needed, which stops even root
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("home").resolve()))
    assert doubled(1, 2) == [2, 4]


def test_compiling_counts_against_no_fit(doubled, monkeypatch):
    now = [0.0]

    def slow_compiler(*args, **kwargs):
        now[0] += 60
        return lambda loop: loop

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(numba, "njit", slow_compiler)
    started = standalone_clock()
    doubled(1)
    assert (now[0], standalone_clock()) == (60, pytest.approx(started))
