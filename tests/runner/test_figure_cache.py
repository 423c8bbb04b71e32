"""A rerun draws no figure again, and never shows a stale one."""

from pathlib import Path

import pytest
from support import snapshot, write_spec

from dsnn_bench import run_experiment
from dsnn_bench.report.figures.canvas import Drawing


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    """Runs a spec of one model, and gives the names of the figures that it drew."""
    names, draw = [], Drawing.__call__
    monkeypatch.setattr(Drawing, "__call__", lambda self: names.append(self.name) or draw(self))

    def run(fresh=False, **keys):
        names.clear()
        spec = write_spec(tmp_path, {"KNN": {}}, **keys)
        run_experiment(spec, "out", jobs=1, fresh=fresh, quiet=True)
        return list(names)

    assert run() == ["accuracy", "roc", "precision_recall", "calibration", "boxplot"]
    return run


def figures():
    return {name: found for name, found in snapshot(Path("out/spec")).items() if ".p" in name}


def test_a_rerun_restores_the_figures_without_drawing(drawn):
    before = figures()
    Path("out/spec/accuracy.png").unlink()
    assert drawn() == []
    assert figures() == before
    assert len(drawn(fresh=True)) == 5


def test_a_change_that_touches_no_fit_is_drawn(drawn):
    before = figures()
    drawn(reported={"none": {"KNN": 50}})
    assert figures()["accuracy.png"] != before["accuracy.png"]


def test_damaged_figures_are_drawn_again(drawn):
    before, (archive,) = figures(), Path("out/spec/.cache").rglob("figures.zip")
    content = archive.read_bytes()
    archive.write_bytes(content[:5000] + bytes(100) + content[5100:])
    assert len(drawn()) == 5
    assert figures() == before
