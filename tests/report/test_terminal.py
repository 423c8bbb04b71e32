import re

import pytest
from support import ROOT

from dsnn_bench.report.score_tables import terminal_tables
from dsnn_bench.report.terminal import print_table
from dsnn_bench.results.run_results import Results


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("name", ["tutorial", "pima"])
def test_each_figure_is_whole_and_set_apart_in_a_narrow_terminal(name, width, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", str(width))
    for table in terminal_tables(Results.load(ROOT / "results" / name)):
        print_table(table)
        shown = re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out).splitlines()
        assert max(map(len, shown)) <= width
        pieces = {piece.strip() for line in shown for piece in line.split("  ")}
        figures = {cell for line in table.lines for cell in line.cells[table.text_columns :]}
        assert figures - pieces <= {""}


def test_the_models_are_listed_from_best_to_worst():
    results = Results.load(ROOT / "results/tutorial")
    by_score = results.summary.sort_values("roc_auc_corrected", ascending=False)["model"].tolist()
    assert by_score != results.summary["model"].tolist()
    for table in terminal_tables(results)[:3]:
        assert [line.cells[0] for line in table.lines][:4] == by_score
