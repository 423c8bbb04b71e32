import subprocess
import sys

from support import cli, refusal


def test_help_imports_nothing_heavy():
    code = (
        "import sys, dsnn_bench.cli.main; print({'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_check_and_list():
    shown = " ".join(cli("check", "pima").stdout.split())
    for fact in ("insulin numeric 14 to 846 374", "positive 268", "RF rf", "480 fits"):
        assert fact in shown
    shown = cli("list").stdout
    assert "house_votes" in shown
    assert "prototypes=20%" in shown
    assert "did you mean 'pima'?" in refusal("run", "pimma")
