"""The tutorial's spec, and what it gives."""

import textwrap

from dsnn_bench.report.coefficient_tables import coefficient_tables
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.opening import conclusion
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.subgroup_tables import subgroup_tables
from dsnn_bench.report.tables import markdown_grid
from scripts.stored import ROOT, run


def tutorial_spec() -> str:
    spec = (ROOT / "experiments/tutorial.yaml").read_text().replace("../", "")
    spec = spec.partition("\n")[2]  # The first line describes it in `list`.
    return f"```yaml\n# file: tutorial.yaml\n{spec}```\n"


def tutorial_intervals() -> str:
    return markdown_grid(score_tables(run("tutorial"))[1])


def tutorial_test_file() -> str:
    return markdown_grid(score_tables(run("tutorial"))[2])


def tutorial_differences() -> str:
    return markdown_grid(score_tables(run("tutorial"))[3])


def tutorial_subgroups() -> str:
    return markdown_grid(subgroup_tables(run("tutorial"), of_best=True)[0])


def tutorial_coefficients() -> str:
    return markdown_grid(coefficient_tables(run("tutorial"))[0])


def tutorial_conclusion() -> str:
    return _quoted(conclusion(run("tutorial")))


def tutorial_methods() -> str:
    return _quoted(methods_paragraph(run("tutorial")))


def _quoted(text: str) -> str:
    return textwrap.fill(text, 110, initial_indent="> ", subsequent_indent="> ") + "\n"


TABLES = [
    tutorial_spec,
    tutorial_intervals,
    tutorial_test_file,
    tutorial_differences,
    tutorial_subgroups,
    tutorial_coefficients,
    tutorial_conclusion,
    tutorial_methods,
]
