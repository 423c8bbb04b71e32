import subprocess
import sys
from pathlib import Path

from support import COMMAND, cli, refusal


def test_help_imports_nothing_heavy():
    code = (
        "import sys, dsnn_bench.cli.main; print({'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_init_imports_nothing_that_only_training_needs(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    Path("t.csv").write_text("size,y\n" + "".join(f"{n % 7},{n % 2}\n" for n in range(40)))
    command = [*COMMAND, "init", "t.csv", "--target", "y"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported & {"sklearn", "scipy", "numba", "matplotlib"}


def test_check_and_list():
    shown = " ".join(cli("check", "pima").stdout.split())
    for fact in ("insulin numeric 14 to 846 374", "positive 268", "RF rf", "480 fits"):
        assert fact in shown
    shown = cli("list").stdout
    assert "house_votes" in shown
    assert "prototypes=20%" in shown
    assert "did you mean 'pima'?" in refusal("run", "pimma")
