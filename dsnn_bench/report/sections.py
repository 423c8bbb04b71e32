"""The folded sections of a run's page, each of which answers one further question."""

from dataclasses import dataclass, field

import yaml

from dsnn_bench.report import run_tables
from dsnn_bench.report.coefficient_tables import coefficient_tables
from dsnn_bench.report.drawings import Topic
from dsnn_bench.report.figures.canvas import Picture
from dsnn_bench.report.held_out_tables import held_out_tables
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.score_tables import cross_validation_tables
from dsnn_bench.report.subgroup_tables import subgroup_tables
from dsnn_bench.report.tables import TextTable
from dsnn_bench.report.task_parts.catalogue import parts_of
from dsnn_bench.report.terms import terms_for
from dsnn_bench.scoring.significance import LEVEL
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.metrics import Metric


@dataclass(frozen=True)
class Section:
    """A folded part of a page."""

    title: str
    summary: str
    """One sentence that stays visible while the section is folded."""
    paragraphs: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    definitions: dict[str, str] = field(default_factory=dict)
    listings: dict[str, str] = field(default_factory=dict)
    """Text to show in a fixed-width font, by its heading."""

    @property
    def anchor(self) -> str:
        return "-".join(self.title.lower().split())

    @property
    def is_empty(self) -> bool:
        return not any(
            [self.paragraphs, self.pictures, self.tables, self.definitions, self.listings]
        )


def methods_section(paragraph: str) -> Section:
    return Section("Methods", "A paragraph that says what ran, to paste in a paper.", [paragraph])


def terms_section(metrics: list[Metric]) -> Section:
    return Section("Terms", "What the words on this page mean.", definitions=terms_for(metrics))


def run_sections(results: Results, pictures: dict[Topic, list[Picture]]) -> list[Section]:
    """Return the sections for which this run has something to show."""
    across_folds, on_test_file = [], []
    for imputation, rows in results.by_imputation():
        across_folds += cross_validation_tables(results, imputation, rows)
        on_test_file += held_out_tables(results, imputation, rows)
    sections = [
        Section("All scores", "Every metric, with each model's settings.", tables=across_folds),
        Section("Test file", "The scores on the separate test file.", tables=on_test_file),
        Section(
            "Differences",
            "Whether the gaps between the models are more than luck.",
            _notes_on_tests(results),
            pictures["folds"],
            run_tables.pair_tables(results),
        ),
        _errors_section(results, pictures["errors"]),
        Section(
            "Subgroups",
            "Whether the models work for every kind of row.",
            tables=[
                *subgroup_tables(results, of_best=True),
                *subgroup_tables(results, of_best=False),
            ],
        ),
        Section("Tuning", "How the settings change the scores.", pictures=pictures["tuning"]),
        Section(
            "Inside the models",
            "What the models learned from the columns.",
            pictures=pictures["inside"],
            tables=coefficient_tables(results),
        ),
        Section(
            "Failures", "The fits that failed, and why.", tables=run_tables.failure_tables(results)
        ),
        Section(
            "Training warnings",
            "What the models warned of while they trained.",
            results.run["warnings"],
        ),
        Section("Time", "How long each model took.", tables=[run_tables.time_table(results)]),
        methods_section(methods_paragraph(results)),
        _rerun_section(results),
        terms_section(results.metrics),
    ]
    return [section for section in sections if not section.is_empty]


def _notes_on_tests(results: Results) -> list[str]:
    if all(results.pairs(imputation).empty for imputation, _ in results.by_imputation()):
        return []
    note = (
        f"Each pair of models is compared on its {results.metric.noun} in the folds, by Nadeau "
        "and Bengio's corrected resampled t-test. Read the p in the last column, which is adjusted "
        f"for the number of pairs. A p below {LEVEL} is bold, and means that the difference is "
        "significant."
    )
    if results.run["spec"]["cv"].get("order"):
        note += (
            " The test gives every block of time the same weight, and cannot allow for a "
            "difference that drifts with time."
        )
    return [note]


def _errors_section(results: Results, pictures: list[Picture]) -> Section:
    confusion_matrices = parts_of(results.task).diagnostic_tables(results)
    paragraphs = []
    if confusion_matrices:
        note = (
            "These tables are confusion matrices. Each counts the tested rows by "
            "their true class and their predicted class, with the right answers in bold. They "
            "add up the folds, whereas the scores average the folds, so a rate that you work out "
            "here can differ from the score."
        )
        repeats = results.run["spec"]["cv"]["repeats"]
        if repeats > 1:
            note += f" The counts across the folds are means over the {repeats} repeats."
        paragraphs.append(note)
    summary = "Where the predictions are right, and where they are wrong."
    return Section("Curves and errors", summary, paragraphs, pictures, confusion_matrices)


def _rerun_section(results: Results) -> Section:
    run = results.run
    commands = [run["command"]]
    if options := _report_options(results):
        commands.append(f"dsnn-bench report FOLDER {' '.join(options)}")
    spec = yaml.safe_dump(run["spec"], sort_keys=False, default_flow_style=None, allow_unicode=True)
    versions = ", ".join(f"{name} {version}" for name, version in run["versions"].items())
    return Section(
        "Run it again",
        "The command, the spec and the versions.",
        definitions={"SHA-256 of the data": run["data"]["sha256"], "Versions": versions},
        listings={
            "The command": "\n".join(commands),
            "The spec, with its defaults filled in": spec,
        },
    )


def _report_options(results: Results) -> list[str]:
    """Return the options with which `report` judged the run again, if it did."""
    options = []
    if "planned_metric" in results.run:
        options += ["--metric", results.metric.name]
    rule = results.threshold
    if rule and "planned_threshold" in results.run:
        value = f"{rule.kind}={rule.value:g}" if rule.is_chosen else str(rule.value)
        options += ["--threshold", value]
    return options
