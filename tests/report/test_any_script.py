"""Labels and names in any script reach LaTeX and the figures."""

import shutil
import subprocess
from pathlib import Path

import matplotlib
import pytest
from matplotlib import font_manager
from support import cli, write_regression

from dsnn_bench.report.figures.canvas import Plot, plot_figures
from dsnn_bench.report.tables import Line, TextTable, to_latex

TEXT = "γ ≤ 0.5, CO₂, Łódź, Wąchock, «Þór», 東京, Москва, ✓"  # noqa: RUF001
FONTS = Path(matplotlib.get_data_path(), "fonts/ttf")


def test_signs_and_greek_become_commands():
    assert r"$\gamma$ $\leq$ 0.5, CO$_2$" in to_latex(TextTable("t", ["a"], 1, [Line([TEXT])]))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdfLaTeX is not installed")
def test_pdflatex_compiles_any_character():
    codes = [*range(0x20, 0x600), *range(0x1E00, 0x2800), 0x3008, 0xFB01, 0x1F600]
    lines = [
        Line(["".join(map(chr, codes[at : at + 40]))], (0,)) for at in range(0, len(codes), 40)
    ]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\listoftables"
    table = to_latex(TextTable(TEXT, [TEXT], 1, lines))
    Path("t.tex").write_text(f"{preamble}\n{table}\\end{{document}}", encoding="utf-8")
    for _ in range(2):  # the second pass reads the list of tables
        done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t"], capture_output=True)
        assert done.returncode == 0, [row for row in done.stdout.splitlines() if row[:1] == b"!"]


@pytest.mark.figures
def test_an_installed_font_is_used(monkeypatch, caplog):
    """Matplotlib ships STIX, which has a character that its default font lacks."""
    plot = Plot("t", "", lambda figure: figure.subplots().set_xlabel("\N{SCRIPT SMALL G}"))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(FONTS / "STIXGeneral.ttf")])
    assert b"STIXGeneral" in plot_figures([plot])["t.pdf"]
    assert "no installed font" not in caplog.text


@pytest.mark.figures
def test_with_no_font_a_run_warns_once(tmp_path):
    """Unicode has not assigned this code."""
    spec = write_regression(tmp_path, {"K\u0378": {"model": "knn"}})
    assert cli("run", spec, "--jobs", 1).stderr.count("no installed font has") == 1
