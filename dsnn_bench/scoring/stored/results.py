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
ARCHIVE, IMPORTANCE = "predictions.npz", "importance.csv"
SUBGROUPS, COEFFICIENTS = "subgroups.csv", "coefficients.csv"
STORED_FILES = (
    *(ARCHIVE, IMPORTANCE, SUBGROUPS, COEFFICIENTS),
    *("summary.csv", "folds.csv", "details.json", "run.json"),
)

_RUN_KEYS = ["command", "spec", "data", "versions", "timings", "failures", "warnings"]
_DETAIL_KEYS = ["fold_sizes", "baselines", "models"]


def parameters_json(point: dict[str, Any]) -> str:
    return json.dumps(point, sort_keys=True, ensure_ascii=False, default=str)


@dataclass(frozen=True, eq=False)
class Results:
    """One run's stored files, and where they are."""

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
        """Those that were asked for, the primary one first."""
        return list(map(self.task.metric, self.run["spec"]["metrics"]))

    @property
    def metric(self) -> Metric:
        return self.metrics[0]

    @property
    def threshold(self) -> Threshold | None:
        return Threshold.of_stored(self.run["spec"])

    @property
    def importance_metric(self) -> Metric:
        return importance_metric(self.metric, self.threshold is not None)

    @property
    def findings(self) -> list[str]:
        """What puts the figures in doubt. An earlier release recorded none."""
        return self.run.get("findings", [])

    @property
    def has_earlier_intervals(self) -> bool:
        """Whether an earlier release made its intervals and curves. See `format_3`."""
        return format_3.EARLIER_INTERVALS in self.run

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each label's out-of-fold predictions, at the grid points behind its plain means."""
        return self._predictions_at("chosen")

    @cached_property
    def corrected_predictions(self) -> pd.DataFrame:
        """The same, at the grid points behind its corrected estimates."""
        return self._predictions_at("corrected_chosen")

    def _predictions_at(self, choice: str) -> pd.DataFrame:
        run, parts = self.out_of_fold(), []
        for search in compress(run.searches, self.summary["status"] == "ok"):
            if (chosen := self.detail(search.imputation, search.model)[choice]) is None:
                raise InputError(
                    f"{self.folder}: an earlier release stored it; bring it up to date with "
                    f"`report --metric {self.metric.name}`"
                )
            for index, split in enumerate(run.splits):
                point = search.points[chosen[index]]
                part = search.identity | {"parameters": point.parameters}
                part |= {"repeat": split.repeat, "fold": split.fold}
                part |= {"row": run.rows.positions[split.test], "line": run.rows.lines[split.test]}
                parts.append(pd.DataFrame(part | run.task.columns(point.outer[index])))
        return pd.concat(parts or [pd.DataFrame()], ignore_index=True)

    def out_of_fold(self) -> RunPredictions:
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
        return iter(self.summary.groupby("imputation", sort=False))

    def detail(self, imputation: str, model: str) -> dict[str, Any]:
        return next(
            entry
            for entry in self.details["models"]
            if (entry["imputation"], entry["model"]) == (imputation, model)
        )

    def varied(self, model: str) -> list[str]:
        """The settings that a label's grid varies."""
        return self.detail(self.summary["imputation"].iloc[0], model)["axes"]

    def artifacts(self, imputation: str, model: str) -> dict[str, Any]:
        return self.detail(imputation, model).get(columns.ARTIFACTS_KEY, {})

    def baseline(self, column: str) -> tuple[str, float]:
        """The name and a score of the baseline that the primary metric prefers."""
        *_, (name, scores) = self.details["baselines"].items()
        return name, np.nan if scores[column] is None else scores[column]

    def fold_scores(self, imputation: str, model: str, metric: str | None = None) -> Floats:
        """The scores whose mean is the corrected estimate, by default of the primary metric.

        They are NaN if the label failed, and in a fold that cannot give the metric.
        """
        if (scores := self.detail(imputation, model).get("corrected_folds")) is None:
            return np.full(len(self.details["fold_sizes"]), np.nan)
        return np.array(scores[metric or self.metric.name], dtype=float)

    def fold_sd(self, imputation: str, model: str, metric: str | None = None) -> float:
        """The standard deviation of those scores. NaN if the metric pools the folds."""
        if (metric or self.metric.name) in self.details["pooled_metrics"]:
            return math.nan
        return sd_of_known(self.fold_scores(imputation, model, metric))

    def best_point_sd(self, imputation: str, model: str) -> float:
        """The same, of the scores behind the primary metric's plain mean."""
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
        written = self.run["spec"]["models"]
        ensembles = [label for label in written if self.is_ensemble(label)]
        return self.has_grid or any(written[label]["weights"] == "greedy" for label in ensembles)

    def is_ensemble(self, model: str) -> bool:
        entries = self.details["models"]
        return any(one["model"] == model and one["kind"] == ENSEMBLE.name for one in entries)

    @property
    def has_fold_scores(self) -> bool:
        """If not, the primary metric pools the folds, and there is nothing to test."""
        return self.metric.name not in self.details["pooled_metrics"]

    @property
    def test_share(self) -> float:
        sizes = pd.DataFrame(self.details["fold_sizes"])
        return sizes["test"].sum() / sizes["train"].sum()

    @property
    def uncounted_repeats(self) -> float:
        cv, groups = self.run["spec"]["cv"], self.run["data"].get("groups")
        return uncounted_repeats(
            self.metric, cv["folds"], cv["repeats"], groups, has_grid=self.makes_choices
        )

    def pairs(self, imputation: str) -> pd.DataFrame:
        """The t-tests among the ranked models. `better` names the winner of a significant one."""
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
        return [name for name in STORED_FILES if optional.get(name, b"") is not None]

    def files(self) -> dict[str, bytes]:
        files = {
            ARCHIVE: self.archive,
            **{name: to_csv(own) for name, own in self._optional_tables.items() if own is not None},
            "summary.csv": to_csv(self.summary),
            "folds.csv": to_csv(self.folds),
            "details.json": to_json(self.details, indent=None),
            "run.json": to_json(self.run, indent=2),
        }
        return {name: content for name, content in files.items() if content is not None}

    @classmethod
    def load(cls, folder: Path) -> Self:
        with reading(folder / "run.json") as content:
            run = json.loads(content)
            check_format(folder, run["format_version"], FORMAT_VERSION)
            _require(run, _RUN_KEYS)
            if is_format_1 := run["format_version"] == 1:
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
    """Whether two records, as in `run.json`, agree on the code that both of them ran."""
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
    """A stored file's content. What goes wrong while it is parsed is blamed on that file."""
    with _blaming(path):
        yield path.read_bytes()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        problem = f"cannot read it ({error.strerror}); is this a folder that `run` wrote?"
        raise InputError(f"{path}: {problem}") from None
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: damaged ({error}); run the spec again") from None


def check_format(folder: Path, found: object, latest: int) -> None:
    if found not in range(1, latest + 1):
        raise InputError(
            f"{folder}: results in format {found}, but this release reads up to format {latest}; "
            "upgrade dsnn-bench"
        )


def _table(content: bytes, headers: list[str], numbers: list[str]) -> pd.DataFrame:
    table = from_csv(content, columns.TEXT_COLUMNS)
    _require(table, headers + numbers)
    return table.astype(dict.fromkeys(numbers, float))


def _require(found: Any, keys: list[str]) -> None:
    if absent := [key for key in keys if key not in found]:
        raise ValueError(f"{absent[0]!r} is missing")


def to_json(value: Any, indent: int | None) -> bytes:
    return (json.dumps(value, indent=indent, ensure_ascii=False, default=str) + "\n").encode()
