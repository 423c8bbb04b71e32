"""A fit's key covers the code that can change the fit, and no other."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import grimp
from every_model import SMALL
from support import COMMAND, ROOT, write_spec

from dsnn_bench.core.own_code import code_reached_from
from dsnn_bench.kinds.catalogue import KINDS
from dsnn_bench.runner.provenance import shared_code


def test_a_model_s_code_is_all_that_its_module_imports():
    graph = grimp.build_graph("dsnn_bench", cache_dir=None)
    for module in {kind.module for kind in KINDS.values()}:
        covered = code_reached_from(module).digests.keys()
        imported = graph.find_upstream_modules(module) | {module}
        assert imported <= covered
        assert all(graph.find_children(name) for name in covered - imported)  # only packages


def test_no_model_s_code_or_library_is_in_the_key_of_another():
    assert not shared_code().digests.keys() & {kind.module for kind in KINDS.values()}
    catboost, wsnn = (code_reached_from(KINDS[name].module) for name in ("catboost", "wsnn"))
    assert not [
        name
        for name in catboost.digests | shared_code().digests
        if "snn" in name.removeprefix("dsnn")
    ]
    assert ("numba" in wsnn.libraries, "catboost" in wsnn.libraries) == (True, False)
    assert catboost.libraries.keys() & {"catboost", "lightgbm", "xgboost"} == {"catboost"}


def test_only_an_edit_to_that_code_trains_again(tmp_path):
    package = shutil.copytree(ROOT / "dsnn_bench", tmp_path / "copy/dsnn_bench")
    spec = write_spec(tmp_path, {"KNN": {}, "CatBoost": SMALL["catboost"]})

    def computed_after(*edits):
        for file, old, new in edits:
            text = (package / file).read_text()
            assert old in text
            (package / file).write_text(text.replace(old, new))
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        subprocess.run([*COMMAND, "run", spec, "--jobs", "1"], env=environment, check=True)
        return json.loads(Path("results/spec/run.json").read_text())["timings"]["computed"]

    assert computed_after() == 6
    figure = Path("results/spec/accuracy.png").read_bytes()
    wording = [
        ("cli/main.py", "Show no progress.", "Keep silent."),
        ("report/templates/page.html", ">Contents<", ">All is well.<"),
        ("report/figures/scores.py", "Corrected, with 95% interval", "Mean and spread"),
        ("learning/wsnn/blend.py", "import numpy as np", "import numpy as np  # edited"),
        ("models/wsnn.py", "_MOST_PROTOTYPES = 3000", "_MOST_PROTOTYPES = 30"),
    ]
    assert computed_after(*wording) == 0
    assert "All is well." in Path("results/spec/report.html").read_text()
    assert Path("results/spec/accuracy.png").read_bytes() != figure
    assert computed_after(("models/knn.py", '"brute"', '"kd_tree"')) == 3
    assert computed_after(("learning/encoding.py", "np.nanstd", "np.nanvar")) == 6
