"""The interface through which a report gets the words, tables and figures of its task."""

from typing import Any, Protocol

from dsnn_bench.report.figures.canvas import Drawing
from dsnn_bench.report.tables import TextTable
from dsnn_bench.report.task_parts import classification, regression
from dsnn_bench.scoring.stored.results import Results
from dsnn_bench.tasks.task import Task


class TaskParts(Protocol):
    STRATIFIED: str

    def target_table(self, title: str, details: dict[str, Any]) -> TextTable: ...
    def target_sentence(self, results: Results, details: dict[str, Any]) -> str: ...
    def target_notes(self, results: Results) -> list[str]: ...
    def metric_notes(self, results: Results) -> list[str]: ...
    def notes_on_test_file(self, results: Results) -> list[str]: ...
    def incomplete_fold_notes(self, results: Results) -> list[str]: ...
    def diagnostic_tables(self, results: Results) -> list[TextTable]: ...
    def diagnostic_drawings(self, results: Results) -> list[Drawing]: ...


_PARTS: dict[str, TaskParts] = {"classification": classification, "regression": regression}


def parts_of(task: Task) -> TaskParts:
    return _PARTS[task.name]
