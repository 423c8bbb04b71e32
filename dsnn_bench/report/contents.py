"""Which of a run's tables go to the terminal, and which into its files."""

from dsnn_bench.report.coefficient_tables import coefficient_tables
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.subgroup_tables import subgroup_tables
from dsnn_bench.report.tables import TextTable
from dsnn_bench.scoring.stored.results import Results


def terminal_tables(results: Results) -> list[TextTable]:
    return [*score_tables(results), *subgroup_tables(results, of_best=True)]


def all_tables(results: Results) -> list[TextTable]:
    others = subgroup_tables(results, of_best=False)
    return [*terminal_tables(results), *others, *coefficient_tables(results)]
