"""The stored result format: the files from which everything else is drawn."""

import io
import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from dsnn_bench.core.errors import InputError
from dsnn_bench.core.spreadsheets import from_csv, to_csv
from dsnn_bench.kinds.catalogue import ENSEMBLE
from dsnn_bench.scoring.out_of_fold import RunPredictions
from dsnn_bench.scoring.significance import LEVEL, compare_pairs, uncounted_repeats
from dsnn_bench.scoring.stored import columns, format_1, format_3
from dsnn_bench.scoring.stored.archive import from_archive
from dsnn_bench.scoring.thresholds import Threshold
from dsnn_bench.tasks.catalogue import stored_task
from dsnn_bench.tasks.metrics import METRICS, Metric, importance_metric, sd_of_known
from dsnn_bench.tasks.task import Task

FORMAT_VERSION = 4
ARCHIVE = "predictions.npz"
IMPORTANCE = "importance.csv"
SUBGROUPS = "subgroups.csv"
COEFFICIENTS = "coefficients.csv"
STORED_FILES = (
    ARCHIVE,
    IMPORTANCE,
    SUBGROUPS,
    COEFFICIENTS,
    "summary.csv",
    "folds.csv",
    "details.json",
    "run.json",
)

_RUN_KEYS = ["command", "spec", "data", "versions", "timings", "failures", "warnings"]
_DETAIL_KEYS = ["fold_sizes", "baselines", "models"]


def parameters_json(point: dict[str, Any]) -> str:
    """Write a grid point's settings as the `parameters` column holds them."""
    return json.dumps(point, sort_keys=True, ensure_ascii=False, default=str)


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
    folds : pandas.DataFrame
        The scores of each grid point on each fold, as in ``folds.csv``.
    importance : pandas.DataFrame or None
        Each column's permutation importance, if the spec sets ``importance: true``.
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
    details: dict[str, Any]
    run: dict[str, Any]
    folder: Path
    importance: pd.DataFrame | None = None
    archive: bytes | None = field(default=None, repr=False)
    subgroups: pd.DataFrame | None = None
    coefficients: pd.DataFrame | None = None

    @property
    def name(self) -> str:
        return self.run["spec"]["name"]

    @property
    def task(self) -> Task:
        return stored_task(self.details)

    @property
    def metrics(self) -> list[Metric]:
        """The metrics that the spec asks for, the primary one first."""
        return list(map(self.task.metric, self.run["spec"]["metrics"]))

    @property
    def metric(self) -> Metric:
        """The primary metric."""
        return self.metrics[0]

    @property
    def threshold(self) -> Threshold | None:
        return Threshold.of_stored(self.run["spec"])

    @property
    def importance_metric(self) -> Metric:
        return importance_metric(self.metric, self.threshold is not None)

    @property
    def findings(self) -> list[str]:
        """The warnings that put the scores in doubt. Earlier releases recorded none."""
        return self.run.get("findings", [])

    @property
    def has_earlier_intervals(self) -> bool:
        """Whether an earlier release made the run's intervals and curves. See `format_3`."""
        return format_3.EARLIER_INTERVALS in self.run

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each label's out-of-fold predictions, at the grid points behind its plain means."""
        return self._predictions_at("chosen")

    @cached_property
    def corrected_predictions(self) -> pd.DataFrame:
        """Each label's out-of-fold predictions, at the points behind its corrected estimates."""
        return self._predictions_at("corrected_chosen")

    def _predictions_at(self, choice: str) -> pd.DataFrame:
        """Tabulate the predictions at the grid points that `details.json` lists under `choice`."""
        run = self.out_of_fold()
        frames = []
        for search in compress(run.searches, self.summary["status"] == "ok"):
            chosen = self.detail(search.imputation, search.model)[choice]
            if chosen is None:
                raise InputError(
                    f"{self.folder}: an earlier release stored it; bring it up to date with "
                    f"`report --metric {self.metric.name}`"
                )
            for index, split in enumerate(run.splits):
                point = search.points[chosen[index]]
                record = search.identity | {"parameters": point.parameters}
                record |= {"repeat": split.repeat, "fold": split.fold}
                record |= {
                    "row": run.rows.positions[split.test],
                    "line": run.rows.lines[split.test],
                }
                frames.append(pd.DataFrame(record | run.task.columns(point.outer[index])))
        return pd.concat(frames or [pd.DataFrame()], ignore_index=True)

    def out_of_fold(self) -> RunPredictions:
        """Read the predictions of every grid point from the stored archive."""
        if self.archive is None:
            raise InputError(
                f"{self.folder}: its predictions, {ARCHIVE}, are gone; run the spec again"
            )
        with _blaming(self.folder / ARCHIVE):
            arrays = dict(np.load(io.BytesIO(self.archive)))
            if "train" not in arrays:
                arrays = format_1.upgraded_arrays(arrays, self.details, self.folds)
            return from_archive(arrays, self.task, self.details["models"], self.folds)

    def by_imputation(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Iterate over the imputations, each with its rows of the summary."""
        return iter(self.summary.groupby("imputation", sort=False))

    def detail(self, imputation: str, model: str) -> dict[str, Any]:
        """Return a label's entry in `details.json`."""
        return next(
            entry
            for entry in self.details["models"]
            if (entry["imputation"], entry["model"]) == (imputation, model)
        )

    def varied(self, model: str) -> list[str]:
        """Return the names of the settings that a label's grid varies."""
        return self.detail(self.summary["imputation"].iloc[0], model)["axes"]

    def artifacts(self, imputation: str, model: str) -> dict[str, Any]:
        return self.detail(imputation, model).get(columns.ARTIFACTS_KEY, {})

    def baseline(self, column: str) -> tuple[str, float]:
        """Return the name and one score of the baseline that the primary metric prefers."""
        name, scores = list(self.details["baselines"].items())[-1]
        return name, np.nan if scores[column] is None else scores[column]

    def fold_scores(self, imputation: str, model: str, metric: str | None = None) -> Floats:
        """Return the fold scores behind a corrected estimate, by default of the primary metric.

        They are NaN if the label failed, and in a fold that cannot give the metric.
        """
        if (scores := self.detail(imputation, model).get("corrected_folds")) is None:
            return np.full(len(self.details["fold_sizes"]), np.nan)
        return np.array(scores[metric or self.metric.name], dtype=float)

    def fold_sd(self, imputation: str, model: str, metric: str | None = None) -> float:
        """Return the standard deviation of `fold_scores`, or NaN if the metric pools the folds."""
        if (metric or self.metric.name) in self.details["pooled_metrics"]:
            return math.nan
        return sd_of_known(self.fold_scores(imputation, model, metric))

    def best_point_sd(self, imputation: str, model: str) -> float:
        """Return the standard deviation of the scores behind the primary metric's plain mean."""
        chosen = self.detail(imputation, model).get("chosen")
        if chosen is None or not self.has_fold_scores:
            return math.nan
        by_point = columns.scores_by_point(self.folds, imputation, model, self.metric.name)
        return sd_of_known(by_point[chosen, np.arange(len(chosen))])

    @property
    def has_grid(self) -> bool:
        return any(entry["axes"] for entry in self.details["models"])

    @property
    def makes_choices(self) -> bool:
        """Whether the folds choose anything: a grid point, or a greedy ensemble's weights."""
        models = self.run["spec"]["models"]
        ensembles = [label for label in models if self.is_ensemble(label)]
        return self.has_grid or any(models[label]["weights"] == "greedy" for label in ensembles)

    def is_ensemble(self, model: str) -> bool:
        entries = self.details["models"]
        return any(entry["model"] == model and entry["kind"] == ENSEMBLE.name for entry in entries)

    @property
    def has_fold_scores(self) -> bool:
        """Whether each fold has its own primary score. Pooled folds leave nothing to test."""
        return self.metric.name not in self.details["pooled_metrics"]

    @property
    def test_share(self) -> float:
        """The ratio of test rows to training rows, over all the folds."""
        sizes = pd.DataFrame(self.details["fold_sizes"])
        return sizes["test"].sum() / sizes["train"].sum()

    @property
    def uncounted_repeats(self) -> float:
        """How many of the run's repeats the t-test counts as one."""
        cv = self.run["spec"]["cv"]
        groups = self.run["data"].get("groups")
        return uncounted_repeats(
            self.metric, cv["folds"], cv["repeats"], groups, has_grid=self.makes_choices
        )

    def pairs(self, imputation: str) -> pd.DataFrame:
        """Return the t-test of each pair of ranked models under one imputation.

        Where a difference is significant, the column `better` names the winner.
        """
        rows = self.summary[self.summary["imputation"] == imputation]
        models = rows.loc[rows["rank"].notna() & self.has_fold_scores, "model"]
        unit = 10.0**self.metric.magnitude
        scores = {model: self.fold_scores(imputation, model) / unit for model in models}
        sds = {model: self.detail(imputation, model)["selection_sd"] / unit for model in models}
        pairs = compare_pairs(scores, sds, self.test_share, self.uncounted_repeats)
        leaders = pairs["first"].where(self.metric.sign * pairs["difference"] > 0, pairs["second"])
        better = leaders.where(pairs["p_holm"] < LEVEL)
        return pairs.assign(difference=pairs["difference"] * unit, better=better)

    @property
    def _optional_tables(self) -> dict[str, pd.DataFrame | None]:
        return {
            IMPORTANCE: self.importance,
            SUBGROUPS: self.subgroups,
            COEFFICIENTS: self.coefficients,
        }

    @property
    def file_names(self) -> list[str]:
        optional = {ARCHIVE: self.archive, **self._optional_tables}
        absent = [name for name, content in optional.items() if content is None]
        return [name for name in STORED_FILES if name not in absent]

    def files(self) -> dict[str, bytes]:
        """Return the content of each file to store, by its name."""
        files = {
            ARCHIVE: self.archive,
            **{
                name: to_csv(table)
                for name, table in self._optional_tables.items()
                if table is not None
            },
            "summary.csv": to_csv(self.summary),
            "folds.csv": to_csv(self.folds),
            "details.json": to_json(self.details, indent=None),
            "run.json": to_json(self.run, indent=2),
        }
        return {name: content for name, content in files.items() if content is not None}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a run's folder. Results in an earlier format are upgraded in memory."""
        with reading(folder / "run.json") as content:
            run = json.loads(content)
            check_format(folder, run["format_version"], FORMAT_VERSION)
            _require(run, _RUN_KEYS)
            is_format_1 = run["format_version"] == 1
            if is_format_1:
                run = format_1.upgraded_run(run)
            metrics = [METRICS[name].name for name in run["spec"]["metrics"]]
        with reading(folder / "details.json") as content:
            details = json.loads(content)
            if is_format_1:
                details = format_1.upgraded_details(details, run)
            _require(details, _DETAIL_KEYS)
            described = {(entry["imputation"], entry["model"]) for entry in details["models"]}
        with reading(folder / "folds.csv") as content:
            folds = _table(content, columns.FOLD_COLUMNS, metrics)
        with reading(folder / "summary.csv") as content:
            summary = _table(content, columns.SUMMARY_COLUMNS, metrics)
            if is_format_1:
                summary = format_1.upgraded_summary(summary, run)
            summary = summary.astype({"rank": "Int64"})
            if described != set(zip(summary["imputation"], summary["model"], strict=True)):
                raise ValueError("its rows are not those of details.json")
        if run["format_version"] <= 3:
            with _blaming(folder):
                summary, details, run = format_3.upgraded(summary, folds, details, run)
        importance = archive = subgroups = coefficients = None
        if run["spec"].get("importance"):
            with reading(folder / IMPORTANCE) as content:
                importance = _table(content, columns.IMPORTANCE_COLUMNS, ["importance"])
        if run["spec"].get("subgroups"):
            with reading(folder / SUBGROUPS) as content:
                subgroups = _table(content, columns.SUBGROUP_COLUMNS, metrics)
                subgroups = columns.with_whole_events(subgroups)
        if any("equation" in entry for entry in details["models"]):
            with reading(folder / COEFFICIENTS) as content:
                coefficients = _table(content, columns.COEFFICIENT_COLUMNS, ["coefficient"])
        if (folder / ARCHIVE).exists():
            with reading(folder / ARCHIVE) as content:
                archive = content
        return cls(
            summary, folds, details, run, folder, importance, archive, subgroups, coefficients
        )


def is_same_code(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Return whether two records, as in `run.json`, agree on the code that both of them ran."""
    for key in ("versions", "model_code"):
        ours, theirs = first.get(key, {}), second.get(key, {})
        # The hash in `code` has Python's minor version, and a patch release changes no number.
        if any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys() - {"python"}):
            return False
    return first.get("code") == second.get("code")


def holds_run(folder: Path) -> bool:
    return (folder / "run.json").is_file()


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """Give a stored file's content, and report any error in parsing it as that file's fault."""
    with _blaming(path):
        yield path.read_bytes()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Turn an error in reading or parsing into an `InputError` that names `path`."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        problem = f"cannot read it ({error.strerror}); is this a folder that `run` wrote?"
        raise InputError(f"{path}: {problem}") from None
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: damaged ({error}); run the spec again") from None


def check_format(folder: Path, version: object, latest: int) -> None:
    """Raise `InputError` unless this release can read that version of the format."""
    if version not in range(1, latest + 1):
        raise InputError(
            f"{folder}: results in format {version}, but this release reads up to format {latest}; "
            "upgrade dsnn-bench"
        )


def _table(content: bytes, headers: list[str], numbers: list[str]) -> pd.DataFrame:
    """Parse a CSV file that must have the columns `headers`, and the numeric ones `numbers`."""
    table = from_csv(content, columns.TEXT_COLUMNS)
    _require(table, headers + numbers)
    return table.astype(dict.fromkeys(numbers, float))


def _require(container: Any, keys: list[str]) -> None:
    if absent := [key for key in keys if key not in container]:
        raise ValueError(f"{absent[0]!r} is missing")


def to_json(value: Any, indent: int | None) -> bytes:
    return (json.dumps(value, indent=indent, ensure_ascii=False, default=str) + "\n").encode()
