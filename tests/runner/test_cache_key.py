"""A fit's key covers the code that can change the fit, and no other."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import grimp
from support import COMMAND, ROOT, write_spec

from dsnn_bench.runner.provenance import FIT_CODE


def test_the_covered_code_imports_nothing_else_of_ours():
    graph = grimp.build_graph("dsnn_bench", cache_dir=None)
    prefixes = tuple(f"dsnn_bench.{name}." for name in FIT_CODE)
    covered = {module for module in graph.modules if f"{module}.".startswith(prefixes)}
    imported = set().union(*map(graph.find_modules_directly_imported_by, covered))
    assert {"dsnn_bench.runner.evaluation", "dsnn_bench.learning.wsnn.blend"} <= covered
    assert imported - covered == set()


def test_only_an_edit_to_that_code_trains_again(tmp_path):
    package = shutil.copytree(ROOT / "dsnn_bench", tmp_path / "copy/dsnn_bench")
    spec = write_spec(tmp_path, {"KNN": {}})

    def computed_after(*edits):
        for file, old, new in edits:
            text = (package / file).read_text()
            assert old in text
            (package / file).write_text(text.replace(old, new))
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        subprocess.run([*COMMAND, "run", spec, "--jobs", "1"], env=environment, check=True)
        return json.loads(Path("results/spec/run.json").read_text())["timings"]["computed"]

    assert computed_after() == 3
    figure = Path("results/spec/accuracy.png").read_bytes()
    wording = [
        ("cli/main.py", "Show no progress.", "Keep silent."),
        ("report/templates/run.html", "No fit failed.", "All is well."),
        ("report/figures/scores.py", "Corrected, with 95% interval", "Mean and spread"),
    ]
    assert computed_after(*wording) == 0
    assert "All is well." in Path("results/spec/report.html").read_text()
    assert Path("results/spec/accuracy.png").read_bytes() != figure
    assert computed_after(("learning/encoding.py", "np.nanstd", "np.nanvar")) == 3
