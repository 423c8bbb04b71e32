"""What `run` prints, and the status that it ends with."""

import sys
from collections.abc import Iterable

import click

from dsnn_bench.cli.error_handling import FAILED, refuse_left_out
from dsnn_bench.core.errors import counted
from dsnn_bench.report.comparison_page import comparison_conclusion, comparison_tables
from dsnn_bench.report.opening import conclusion
from dsnn_bench.report.score_tables import terminal_tables
from dsnn_bench.report.terminal import print_table
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.study_results import COMPARISON, StudyResults


def show_results(finished: Iterable[Results | StudyResults], *, quiet: bool) -> None:
    failures, left_out = 0, list[str]()
    for results in finished:
        runs = list(results.runs.values()) if isinstance(results, StudyResults) else [results]
        tables = [table for run in runs for table in terminal_tables(run)]
        folders = [run.folder for run in runs]
        failures += sum(len(run.record.failures) for run in runs)
        if isinstance(results, StudyResults):
            left_out += results.errors
            if results.ranking:
                tables += comparison_tables(results.ranking)
                folders.append(results.folder / COMPARISON)
        for table in tables:
            print_table(table)
        if isinstance(results, Results):
            click.echo(f"{conclusion(results)}\n")
        elif results.ranking:
            click.echo(f"{comparison_conclusion(results.ranking)}\n")
        if not quiet:
            for folder in folders:
                click.echo(f"Wrote {folder / 'report.html'}", err=True)
    if failures:
        failed = counted(failures, "fit")
        click.echo(f"Error: {failed} failed; the tables give the causes", err=True)
    refuse_left_out(left_out)
    if failures:
        sys.exit(FAILED)
