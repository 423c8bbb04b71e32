"""The tutorial's spec, and what it gives."""

import textwrap

from dsnn_bench.report.conclusion import conclusion
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.tables import markdown_grid
from scripts.stored import ROOT, run


def tutorial_spec() -> str:
    spec = (ROOT / "experiments/heart.yaml").read_text().replace("../", "")
    return f"```yaml\n# file: heart.yaml\n{spec}```\n"


def tutorial_intervals() -> str:
    return markdown_grid(score_tables(run("heart"))[1])


def tutorial_conclusion() -> str:
    return _quoted(conclusion(run("heart")))


def tutorial_methods() -> str:
    return _quoted(methods_paragraph(run("heart")))


def _quoted(text: str) -> str:
    return textwrap.fill(text, 110, initial_indent="> ", subsequent_indent="> ") + "\n"


TABLES = [tutorial_spec, tutorial_intervals, tutorial_conclusion, tutorial_methods]
