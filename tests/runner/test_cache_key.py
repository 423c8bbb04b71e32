"""A fit's key covers the code that can change the fit."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pytest
from support import ROOT, experiment_of, write_spec

from dsnn_bench import InputError
from dsnn_bench.core.provenance import Code, code_fingerprint
from dsnn_bench.runner.plan import plan_fits


@pytest.fixture
def code_of(tmp_path, monkeypatch):
    """Writes files on the import path, and returns the code of the module `own`."""
    monkeypatch.syspath_prepend(tmp_path)

    def write_and_read(files):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path)  # This also refreshes Python's lists of files.
        return Code.read(frozenset(["own"]), tmp_path)

    return write_and_read


def test_any_edit_to_the_package_changes_its_hash_but_its_place_and_line_endings_do_not(tmp_path):
    package = shutil.copytree(
        ROOT / "dsnn_bench", tmp_path / "dsnn_bench", ignore=shutil.ignore_patterns("__pycache__")
    )

    def hash_of_the_copy():
        script = "from dsnn_bench.core.provenance import *; print(code_fingerprint(), end='')"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)

    model = package / "models/knn.py"
    model.write_text(model.read_text(), newline="\r\n")
    assert hash_of_the_copy() == code_fingerprint()
    model.write_text(model.read_text() + "# edited")
    assert hash_of_the_copy() != code_fingerprint()


def test_a_worker_refuses_the_fits_of_another_version_of_the_package(tmp_path):
    with pytest.raises(InputError, match="lacks this version of dsnn-bench"):
        replace(Code.read(frozenset(), tmp_path), ours="another").load()


def test_a_library_is_in_the_keys_of_its_own_model_alone(tmp_path, monkeypatch):
    spec = write_spec(tmp_path, {"KNN": {}, "LightGBM": {}})

    def keys():
        return {fit.key for fit in plan_fits(experiment_of(spec)).fits}

    knn, booster = (grid.code.libraries for grid in experiment_of(spec).grids)
    assert (knn, booster) == ({}, {"lightgbm": metadata.version("lightgbm")})
    before = keys()
    upgraded = tmp_path / "upgraded/lightgbm-99.dist-info"
    upgraded.mkdir(parents=True)
    (upgraded / "METADATA").write_text("Name: lightgbm\nVersion: 99")
    monkeypatch.syspath_prepend(upgraded.parent)
    assert (len(before), len(before & keys())) == (6, 3)


@pytest.mark.parametrize(
    "source",
    [
        "import os, helper",
        "from helper import factor",
        "def fit():\n    import helper.factor",
        "importlib.import_module('helper')",
        "import between",
    ],
)
def test_a_user_s_model_is_identified_by_what_it_imports_and_by_no_other_file(code_of, source):
    files = {"own.py": source, "between.py": "import helper, own", "helper/factor.py": "F = 1"}
    first = code_of(files).fingerprint
    assert code_of({"analysis.py": "import own"}).fingerprint == first
    assert code_of({"helper/factor.py": "F = 2"}).fingerprint != first


def test_an_edit_in_a_linked_folder_of_a_user_s_package_is_noticed(code_of):
    first = code_of({"own/__init__.py": "", "elsewhere/factor.py": "F = 1"})
    Path("own/common").symlink_to(Path("elsewhere").resolve())
    linked = code_of({})
    edited = code_of({"elsewhere/factor.py": "F = 2"})
    assert len({code.fingerprint for code in (first, linked, edited)}) == 3


def test_the_libraries_that_a_user_s_module_imports_are_recorded(code_of):
    code = code_of({"own.py": "import json, absent, numpy, yaml"})
    assert code.libraries == {"yaml": metadata.version("pyyaml")}


def test_a_package_that_is_installed_again_under_the_same_version_is_noticed(code_of):
    installed = code_of({"own-1.dist-info/METADATA": "Name: own\nVersion: 1", "own.py": "F = 1"})
    assert installed.libraries == {"own": "1"}
    assert code_of({"own.py": "F = 2"}).fingerprint != installed.fingerprint
