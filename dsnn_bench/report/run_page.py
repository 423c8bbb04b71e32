"""A run's page, with the folded sections that each answer one further question."""

from collections import Counter
from collections.abc import Iterator

import yaml

from dsnn_bench.report import wording
from dsnn_bench.report.coefficient_tables import coefficient_tables
from dsnn_bench.report.data_tables import data_tables
from dsnn_bench.report.figures.artifacts import artifact_plots
from dsnn_bench.report.figures.interpretation import EFFECTS_NOTE, interpretation_plots
from dsnn_bench.report.figures.predictions import prediction_plots
from dsnn_bench.report.figures.scores import estimates_plot, folds_plot, tuning_plots
from dsnn_bench.report.learning_curve import learning_curve_section
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.opening import conclusion, opening_warnings, ranking_table, subtitle
from dsnn_bench.report.page import Page, Section, glossary_section, methods_section
from dsnn_bench.report.score_tables import cross_validation_tables, tables_of_test_file
from dsnn_bench.report.standings import difference_tables, standings_of
from dsnn_bench.report.subgroup_tables import subgroup_tables
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.run_results import Results


def run_page(results: Results) -> Page:
    scores, across_folds, on_test_file = [], [], []
    for standings in standings_of(results).values():
        of_folds = list(cross_validation_tables(results, standings))
        of_test_file = list(tables_of_test_file(results, standings))
        across_folds += of_folds
        on_test_file += of_test_file
        scores += of_folds + of_test_file
    subgroups = subgroup_tables(results, of_best=True) + subgroup_tables(results, of_best=False)
    coefficients, methods = coefficient_tables(results), methods_paragraph(results)
    differences = difference_tables(results)
    intervals = _interval_tables(results)
    sections = [
        Section("The data", "Each column's values and missing cells.", tables=data_tables(results)),
        Section("All scores", "Every metric, with each model's settings.", tables=across_folds),
        Section("Test file", "The scores on the separate test file.", tables=on_test_file),
        Section(
            "Differences",
            "Whether the gaps between the models are more than luck.",
            plots=[folds_plot(results)],
            tables=differences,
        ),
        _errors_section(results),
        Section(
            "Prediction intervals",
            "How often a prediction's interval holds the true value.",
            tables=intervals,
        ),
        _columns_section(results),
        learning_curve_section(results),
        Section("Subgroups", "Whether the models work for every kind of row.", tables=subgroups),
        Section("Tuning", "How the settings change the scores.", plots=tuning_plots(results)),
        Section(
            "Inside the models",
            "The coefficients, feature weights and maps of the models that have them.",
            plots=list(artifact_plots(results)),
            tables=coefficients,
        ),
        Section("Failures", "The fits that failed, and why.", tables=_failure_tables(results)),
        Section(
            "Training warnings",
            "What the models warned of while they trained.",
            results.record.warnings,
        ),
        Section("Time", "How long each model took.", tables=[_time_table(results)]),
        methods_section(methods),
        _rerun_section(results),
        glossary_section(results.metrics),
    ]
    return Page(
        title=results.name,
        subtitle=subtitle(results),
        conclusion=conclusion(results),
        warnings=opening_warnings(results),
        table=ranking_table(results),
        plot=estimates_plot(results),
        sections=[section for section in sections if not section.is_empty],
        exported=scores + differences + intervals + subgroups + coefficients,
        methods=methods,
    )


def _columns_section(results: Results) -> Section:
    plots = list(interpretation_plots(results))
    notes = [] if results.effects is None else [EFFECTS_NOTE]
    if plots and results.record.was_rescored:
        notes.append(
            "These figures are of the models and settings that the run itself chose. For those "
            "that are best by this page's metric and threshold, put them in the spec, and run it."
        )
    return Section("What matters", "The columns that move the predictions, and how.", notes, plots)


def _interval_tables(results: Results) -> list[TextTable]:
    """Tabulate the coverage and width of a regression's prediction intervals."""
    metric = results.task.metric(results.task.default_metric)
    tables: list[TextTable] = []
    notes = [
        "A saved model gives each prediction an interval that should hold the true value in 90% of "
        "rows. The table gives the percentages that were covered, of all rows and of the thirds "
        "with the lowest and the highest predictions. No row helped to set its own interval."
    ]
    if any(label.kind == "wsnn" for label in results.assessment.models):
        notes.append("A saved WSNN measures its own errors, so its intervals differ from these.")
    for where in ("across the folds", "on the test file"):
        lines = []
        for label in results.assessment.models:
            scored = label if where == "across the folds" else label.test
            if scored and (found := scored.intervals):
                suffix = f", {label.imputation}" if wording.compares_imputations(results) else ""
                shares = found.coverage, found.coverage_of_lowest, found.coverage_of_highest
                figures = [
                    *(f"{share:.1f}" for share in shares),
                    wording.score(metric, found.width),
                ]
                lines.append(Line([label.model + suffix, *figures]))
        if lines:
            title = f"{results.name}: 90% prediction intervals, {where}"
            headers = ["Model", "Covered", "Lowest third", "Highest third", "Mean width"]
            tables.append(TextTable(title, headers, 1, lines, [] if tables else notes))
    return tables


def _errors_section(results: Results) -> Section:
    note = (
        "These tables are confusion matrices. Each counts the tested rows by their true class and "
        "their predicted class, with the right answers in bold. They add up the folds, whereas the "
        "scores average the folds, so a rate that you work out here can differ from the score."
    )
    if results.assessment.weighted_shares:
        note += " Each row counts by its weight."
    if (repeats := results.spec.cv.repeats) > 1:
        note += f" The counts across the folds are means over the {repeats} repeats."
    plots, tables = list(prediction_plots(results)), confusion_tables(results)
    summary = "Where the predictions are right, and where they are wrong."
    return Section("Curves and errors", summary, [note] if tables else [], plots, tables)


def confusion_tables(results: Results) -> list[TextTable]:
    """Return each model's confusion matrix, across the folds and on the test file."""
    classes, tables = list(results.assessment.classes), []
    for row in results.summary[results.summary["status"] == "ok"].itertuples():
        label = results.label(row.imputation, row.model)
        title = wording.marked(row.model, row.leaky)
        if wording.compares_imputations(results):
            title += f", {wording.imputation_phrase(row.imputation)}"
        for scored, where in ((label, ""), (label.test, ", test file")):
            if scored and scored.confusion:
                lines = [
                    Line([name, *map(_count, scored.confusion[index])], (index + 1,))
                    for index, name in enumerate(classes)
                ]
                tables.append(TextTable(title + where, ["True \\ predicted", *classes], 1, lines))
    return tables


def _count(mean_count: float) -> str:
    """Write a count with no needless decimals. It is a mean over repeats, so it may have some."""
    return f"{mean_count:.2f}".rstrip("0").rstrip(".")


def _rerun_section(results: Results) -> Section:
    record = results.record
    commands = [record.command]
    if options := " ".join(_report_options(results)):
        commands.append(f"dsnn-bench report FOLDER {options}")
    spec = yaml.safe_dump(
        results.spec.as_json(), sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    return Section(
        "Run it again",
        "The command, the spec and the versions.",
        definitions={"SHA-256 of the data": record.data.sha256, "Versions": versions},
        listings={
            "The command": "\n".join(commands),
            "The spec, with its defaults filled in": spec,
        },
    )


def _report_options(results: Results) -> Iterator[str]:
    """Yield the options with which `report` rescored the run, if it did."""
    if results.record.planned_metric:
        yield f"--metric {results.metric.name}"
    rule = results.threshold
    if rule and results.record.threshold_was_set_again:
        value = f"{rule.kind}={rule.value:g}" if rule.is_chosen else rule.value
        yield f"--threshold {value}"


def _time_table(results: Results) -> TextTable:
    leaky = results.summary.set_index(["imputation", "model"])["leaky"]
    lines = []
    for entry in results.record.timings.models:
        label = wording.marked(entry.model, leaky[entry.imputation, entry.model])
        figures = [str(entry.fits), f"{entry.seconds / entry.fits:.3f}", f"{entry.seconds:.1f}"]
        lines.append(Line([label, entry.imputation, *figures]))
    notes = [
        "A fit trains one grid point without one fold, and predicts that fold, on one thread. "
        "Where several fits shared some work, each is charged all of it."
    ]
    if any(map(results.is_ensemble, results.summary["model"])):
        notes.append("An ensemble has no fits of its own, so it costs what its members cost.")
    headers = ["Model", "Imputation", "Fits", "Seconds a fit", "Seconds in all"]
    return TextTable("Time to train and predict", headers, 2, lines, notes)


def _failure_tables(results: Results) -> list[TextTable]:
    """Return a table that counts the failed fits by their cause, if there are any."""
    if not results.record.failures:
        return []
    causes = Counter((f.model, f.imputation, f.cause) for f in results.record.failures)
    lines = [Line([*key, str(count)]) for key, count in causes.items()]
    note = "Mend the cause and run the spec again. The fits that finished are not repeated."
    return [TextTable("Failed fits", ["Model", "Imputation", "Cause", "Fits"], 3, lines, [note])]
