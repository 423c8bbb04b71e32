"""A run's results, and the files that store them. Every report is made from these alone."""

import io
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.spreadsheets import to_csv
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.parallel.own_functions import OwnFunction
from dsnn_bench.results import columns
from dsnn_bench.results.archive import INTERPRETATIONS, from_archive
from dsnn_bench.results.migrations import StoredContent, completed_arrays, interpretations_of
from dsnn_bench.results.records import (
    Assessment,
    LabelRecord,
    RunRecord,
    StoredSpec,
    name_of_metric,
)
from dsnn_bench.results.stored_files import (
    blaming,
    check_format,
    read_stored_table,
    reading,
    to_json,
)
from dsnn_bench.scoring.out_of_fold import RunPredictions
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.catalogue import check_metrics, stored_task, with_metrics
from dsnn_bench.tasks.metrics import Metric, importance_metric, sd_of_known
from dsnn_bench.tasks.task import Task

FORMAT_VERSION = 5
ARCHIVE = "predictions.npz"
IMPORTANCE = "importance.csv"
EFFECTS = "effects.csv"
LEARNING_CURVE = "learning_curve.csv"
DATA = "data.csv"
SUBGROUPS = "subgroups.csv"
COEFFICIENTS = "coefficients.csv"
_OF_EVERY_RUN = ("summary.csv", "folds.csv", "details.json", "run.json")
_OF_SOME_RUNS = {
    DATA: (columns.DATA_COLUMNS, []),
    IMPORTANCE: (columns.IMPORTANCE_COLUMNS, ["importance"]),
    EFFECTS: (columns.EFFECT_COLUMNS, ["effect", "low", "high"]),
    LEARNING_CURVE: (columns.LEARNING_CURVE_COLUMNS, []),
    SUBGROUPS: (columns.SUBGROUP_COLUMNS, []),
    COEFFICIENTS: (columns.COEFFICIENT_COLUMNS, ["coefficient"]),
}
"""The columns that each of these tables must have, and those that must be numbers."""
STORED_FILES = (ARCHIVE, *_OF_SOME_RUNS, *_OF_EVERY_RUN)


@dataclass(frozen=True, eq=False)
class Results:
    """The results of one experiment on one dataset, as `run_experiment` returns them.

    The tables and dictionaries hold the content of the files in the run's folder. A failed fit
    raises nothing, so look at ``summary["status"]``.

    Attributes
    ----------
    summary : pandas.DataFrame
        A row for each imputation and label, as in ``summary.csv``. The score to quote is
        ``<metric>_corrected``, and its 95% interval is ``<metric>_low`` to ``<metric>_high``.
        ``may_be_best`` is false for a label that is significantly worse than the best.
    folds : pandas.DataFrame
        The scores of each grid point on each fold, as in ``folds.csv``.
    data : pandas.DataFrame or None
        The description of each column, as in ``data.csv``. Earlier releases stored none.
    importance : pandas.DataFrame or None
        Each column's permutation importance for the best label, or for every label if the spec sets
        ``importance: true``.
    effects : pandas.DataFrame or None
        How each of the leading columns moves the best label's prediction, as in ``effects.csv``.
    learning_curve : pandas.DataFrame or None
        The best label's scores after training on fewer rows, if the spec asks for them.
    subgroups : pandas.DataFrame or None
        The scores within each level of the columns that the spec lists under ``subgroups``, if it
        lists any.
    coefficients : pandas.DataFrame or None
        The terms of each ``linear`` label when it is trained on all rows, if there is such a label.
    corrected_predictions : pandas.DataFrame
        Each label's out-of-fold predictions, at the grid points behind its corrected estimates.
        The columns are ``imputation``, ``model``, ``parameters``, ``repeat``, ``fold``, ``row``
        (the position in the data, from 0), ``line`` (in the file), ``truth`` and ``prediction``.
        A classifier adds ``p_<class>``, or ``score_<class>`` if it gives only margins.
        Weighted rows add their ``weight`` in their fold, which is 0 for a censored row.
    predictions : pandas.DataFrame
        The same columns, at the grid points behind each label's plain means. Those means are
        optimistic if the label has a grid.
    details : dict
        The content of ``details.json``, such as the fold sizes, the baselines, and each label's
        chosen grid points, confusion matrix and curves.
    run : dict
        The content of ``run.json``, such as the resolved spec, versions, timings, failures and
        warnings.
    folder : pathlib.Path
        The run's folder.

    See Also
    --------
    StudyResults : The results of a spec that has several datasets.
    """

    summary: pd.DataFrame
    folds: pd.DataFrame
    assessment: Assessment
    record: RunRecord
    folder: Path
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The tables that only some runs have, by their file's name."""
    archive: bytes | None = field(default=None, repr=False)

    @cached_property
    def details(self) -> dict[str, Any]:
        return self.assessment.as_json()

    @cached_property
    def run(self) -> dict[str, Any]:
        return self.record.as_json()

    @property
    def importance(self) -> pd.DataFrame | None:
        return self.tables.get(IMPORTANCE)

    @property
    def effects(self) -> pd.DataFrame | None:
        return self.tables.get(EFFECTS)

    @property
    def learning_curve(self) -> pd.DataFrame | None:
        return self.tables.get(LEARNING_CURVE)

    @property
    def data(self) -> pd.DataFrame | None:
        return self.tables.get(DATA)

    @property
    def subgroups(self) -> pd.DataFrame | None:
        return self.tables.get(SUBGROUPS)

    @property
    def coefficients(self) -> pd.DataFrame | None:
        return self.tables.get(COEFFICIENTS)

    @property
    def spec(self) -> StoredSpec:
        return self.record.spec

    @property
    def name(self) -> str:
        return self.spec.name

    @cached_property
    def task(self) -> Task:
        """The task, whose own metrics describe the stored scores and cannot compute any."""
        return self.task_with({})

    def task_with(self, functions: Mapping[str, OwnFunction]) -> Task:
        task, magnitudes = stored_task(self.details), self.record.magnitudes
        own = (
            one.record(task, functions.get(one.name), magnitudes[one.name])
            for one in self.spec.own_metrics
        )
        return with_metrics(task, own)

    @property
    def metrics(self) -> list[Metric]:
        """The metrics that the spec asks for, the primary one first."""
        return list(map(self.task.metric, self.spec.metric_names))

    @property
    def metric(self) -> Metric:
        """The primary metric."""
        return self.metrics[0]

    @property
    def threshold(self) -> Threshold | None:
        return self.spec.threshold

    @property
    def importance_metric(self) -> Metric:
        return importance_metric(self.metric, self.threshold is not None)

    @property
    def findings(self) -> list[str]:
        """The warnings that put the scores in doubt. Earlier releases recorded none."""
        return self.record.findings

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each label's out-of-fold predictions, at the grid points behind its plain means."""
        return self._predictions_at(lambda label: label.chosen)

    @cached_property
    def corrected_predictions(self) -> pd.DataFrame:
        """Each label's out-of-fold predictions, at the points behind its corrected estimates."""
        return self._predictions_at(lambda label: label.corrected_chosen)

    def _predictions_at(self, choice: Callable[[LabelRecord], list[int] | None]) -> pd.DataFrame:
        """Tabulate the predictions at the grid points that `choice` gives for each label."""
        run = self.out_of_fold()
        frames = []
        for label in compress(run.labels, self.summary["status"] == "ok"):
            chosen = choice(self.label(label.imputation, label.name))
            if chosen is None:
                raise InputError(
                    f"{self.folder}: an earlier release stored it; bring it up to date with "
                    f"`report --metric {self.metric.name}`"
                )
            for index, split in enumerate(run.splits):
                point = label.points[chosen[index]]
                predictions = point.outer[index]
                assert predictions
                record = label.identity | {"parameters": point.parameters}
                record |= {"repeat": split.repeat, "fold": split.fold}
                record["row"] = run.rows.positions[split.test]
                record["line"] = run.rows.lines[split.test]
                record |= run.task.columns(predictions)
                if predictions.outcomes.weights is not None:
                    record["weight"] = predictions.outcomes.weights
                frames.append(pd.DataFrame(record))
        return pd.concat(frames or [pd.DataFrame()], ignore_index=True)

    def out_of_fold(self) -> RunPredictions:
        """Read the predictions of every grid point from the stored archive."""
        if self.archive is None:
            raise InputError(
                f"{self.folder}: its predictions, {ARCHIVE}, are gone; run the spec again"
            )
        with blaming(self.folder / ARCHIVE):
            arrays = dict(np.load(io.BytesIO(self.archive)))
            if "train" not in arrays:
                arrays = completed_arrays(arrays, self.assessment.models, self.folds)
            if INTERPRETATIONS not in arrays:
                arrays[INTERPRETATIONS] = interpretations_of(
                    arrays, self.assessment.models, self.folds
                )
            return from_archive(arrays, self.task, self.assessment.models, self.folds)

    def by_imputation(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Iterate over the imputations, each with its rows of the summary."""
        return iter(self.summary.groupby("imputation", sort=False))

    def label(self, imputation: str, model: str) -> LabelRecord:
        """Return what was chosen and found for a label under one imputation."""
        labels = self.assessment.models
        return next(one for one in labels if (one.imputation, one.model) == (imputation, model))

    def varied(self, model: str) -> list[str]:
        """Return the names of the settings that a label's grid varies."""
        return self.label(self.summary["imputation"].iloc[0], model).axes

    def baseline(self, column: str) -> tuple[str, float]:
        """Return the name and one score of the baseline that the primary metric prefers."""
        name, scores = list(self.assessment.baselines.items())[-1]
        score = scores[column]
        return name, math.nan if score is None else score

    def fold_scores(self, imputation: str, model: str, metric: str | None = None) -> Floats:
        """Return the fold scores behind a corrected estimate, by default of the primary metric.

        They are NaN if the label failed, and in a fold that cannot give the metric.
        """
        if not (scores := self.label(imputation, model).corrected_folds):
            return np.full(len(self.assessment.fold_sizes), np.nan)
        return np.array(scores[metric or self.metric.name], dtype=float)

    def fold_sd(self, imputation: str, model: str, metric: str | None = None) -> float:
        """Return the standard deviation of `fold_scores`, or NaN if the metric pools the folds."""
        if (metric or self.metric.name) in self.assessment.pooled_metrics:
            return math.nan
        return sd_of_known(self.fold_scores(imputation, model, metric))

    def best_point_sd(self, imputation: str, model: str) -> float:
        """Return the standard deviation of the scores behind the primary metric's plain mean."""
        chosen = self.label(imputation, model).chosen
        if chosen is None or not self.has_fold_scores:
            return math.nan
        by_point = columns.scores_by_point(self.folds, imputation, model, self.metric.name)
        return sd_of_known(by_point[chosen, np.arange(len(chosen))])

    @property
    def has_grid(self) -> bool:
        return any(label.axes for label in self.assessment.models)

    @property
    def makes_choices(self) -> bool:
        """Whether the folds choose anything: a grid point, or an ensemble's weights."""
        models = self.spec.models
        ensembles = [label for label in models if self.is_ensemble(label)]
        return self.has_grid or any(models[label]["weights"] != "equal" for label in ensembles)

    def is_ensemble(self, model: str) -> bool:
        return self.label(self.summary["imputation"].iloc[0], model).kind == ENSEMBLE.name

    @property
    def has_fold_scores(self) -> bool:
        """Whether each fold has its own primary score, and the folds are not pooled."""
        return self.metric.name not in self.assessment.pooled_metrics

    @property
    def file_names(self) -> list[str]:
        return [*([ARCHIVE] if self.archive else []), *self.tables, *_OF_EVERY_RUN]

    def with_files(self, names: Iterable[str]) -> Self:
        """Return these results with a list of all the files in their folder that are ours."""
        return replace(self, record=self.record.model_copy(update={"files": sorted(names)}))

    def files(self) -> dict[str, bytes]:
        """Return the content of each file to store, by its name."""
        tables = self.tables | {"summary.csv": self.summary, "folds.csv": self.folds}
        files = {ARCHIVE: self.archive} if self.archive else {}
        files |= {name: to_csv(table) for name, table in tables.items()}
        files["details.json"] = to_json(self.assessment.as_json(), indent=None)
        files["run.json"] = to_json(self.record.as_json(), indent=2)
        return files

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a run's folder. Results in an earlier format are migrated in memory."""
        with reading(folder / "run.json") as content:
            run = json.loads(content)
            check_format(folder, run["format_version"], FORMAT_VERSION)
            metrics = list(map(name_of_metric, run["spec"]["metrics"]))
        with reading(folder / "details.json") as content:
            details = json.loads(content)
            described = {(entry["imputation"], entry["model"]) for entry in details["models"]}
        folds = read_stored_table(folder / "folds.csv", columns.FOLD_COLUMNS, metrics)
        summary = read_stored_table(folder / "summary.csv", columns.SUMMARY_COLUMNS, metrics)
        stored = StoredContent(run, details, summary, folds)
        with blaming(folder):
            stored.migrate()
        with blaming(folder / "run.json"):
            record = RunRecord.model_validate(run)
        with blaming(folder / "details.json"):
            assessment = Assessment.model_validate(details)
        with blaming(folder / "summary.csv"):
            summary = columns.with_counts(stored.summary)
            if described != set(zip(summary["imputation"], summary["model"], strict=True)):
                raise ValueError("its rows are not those of details.json")
        files = record.files or _tables_of_earlier_format(record, assessment)
        tables = {
            name: read_stored_table(folder / name, *required)
            for name, required in _OF_SOME_RUNS.items()
            if name in files
        }
        if DATA in tables:
            tables[DATA] = columns.with_numbers(tables[DATA])
        if SUBGROUPS in tables:
            with blaming(folder / SUBGROUPS):
                scores = tables[SUBGROUPS].astype(dict.fromkeys(metrics, float))
            tables[SUBGROUPS] = columns.with_counts(scores)
        with blaming(folder / ARCHIVE):
            archive = (folder / ARCHIVE).read_bytes() if (folder / ARCHIVE).exists() else None
        results = cls(summary, stored.folds, assessment, record, folder, tables, archive)
        with blaming(folder / "run.json"):
            check_metrics(results.task, record.spec.metric_names)
        return results


def _tables_of_earlier_format(record: RunRecord, assessment: Assessment) -> list[str]:
    """Name the tables of a folder of format 4 or earlier, which does not list its files."""
    is_stored = {
        IMPORTANCE: record.spec.importance,
        SUBGROUPS: record.spec.subgroups,
        COEFFICIENTS: any(label.equation for label in assessment.models),
    }
    return list(compress(is_stored, is_stored.values()))


def holds_run(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def parameters_json(point: dict[str, Any]) -> str:
    """Write a grid point's settings as the `parameters` column holds them."""
    return json.dumps(point, sort_keys=True, ensure_ascii=False, default=str)
