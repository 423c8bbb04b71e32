"""The tutorial's spec, and what it gives."""

import textwrap

from dsnn_bench.report.opening import conclusion
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.tables import markdown_grid
from scripts.stored import ROOT, run


def tutorial_spec() -> str:
    spec = (ROOT / "experiments/tutorial.yaml").read_text().replace("../", "")
    spec = spec.partition("\n")[2]  # The first line describes it in `list`.
    return f"```yaml\n# file: tutorial.yaml\n{spec}```\n"


def tutorial_intervals() -> str:
    return markdown_grid(score_tables(run("tutorial"))[1])


def tutorial_conclusion() -> str:
    text = conclusion(run("tutorial"))
    return textwrap.fill(text, 110, initial_indent="> ", subsequent_indent="> ") + "\n"


TABLES = [tutorial_spec, tutorial_intervals, tutorial_conclusion]
