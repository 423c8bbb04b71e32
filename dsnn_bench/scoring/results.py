"""The stored result format: the four files from which everything else is drawn."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from dsnn_bench.core.errors import InputError
from dsnn_bench.core.spreadsheets import from_csv, to_csv
from dsnn_bench.scoring.significance import compare_pairs

FORMAT_VERSION = 1
SUMMARY_COLUMNS = [
    *("experiment", "imputation", "model", "parameters", "accuracy", "std"),
    *("corrected", "corrected_low", "corrected_high", "reported", "verdict", "status", "leaky"),
]
FOLD_COLUMNS = ["imputation", "model", "parameters", "repeat", "fold", "accuracy"]
REPRODUCED_WITHIN = 2.0
ARTIFACTS_KEY = "exhibits"
"""As format 1 spells it, and as programs that read `details` expect it."""

_TEXT = ["experiment", "imputation", "model", "parameters", "verdict", "status"]
_RUN_KEYS = ["command", "spec", "data", "versions", "timings", "failures", "warnings"]
_DETAIL_KEYS = ["classes", "fold_sizes", "baseline", "models"]


def verdict(measured: float, reported: float) -> str:
    """
    >>> verdict(78.43, 76.43), verdict(78.5, 76.43), verdict(70, 76.43)
    ('reproduced', 'higher', 'lower')
    """
    if round(abs(measured - reported), 6) <= REPRODUCED_WITHIN:
        return "reproduced"
    return "higher" if measured > reported else "lower"


def parameters_json(point: dict[str, Any]) -> str:
    return json.dumps(point, sort_keys=True, ensure_ascii=False)


@dataclass(frozen=True, eq=False)
class Results:
    """One run: `summary.csv`, `folds.csv`, `details.json` and `run.json`, and where they are."""

    summary: pd.DataFrame
    folds: pd.DataFrame
    details: dict[str, Any]
    run: dict[str, Any]
    folder: Path

    @property
    def name(self) -> str:
        return self.run["spec"]["name"]

    @property
    def other_metrics(self) -> list[str]:
        return list(self.summary.columns[len(SUMMARY_COLUMNS) :])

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
        return self.detail(imputation, model).get(ARTIFACTS_KEY, {})

    @property
    def test_share(self) -> float:
        sizes = pd.DataFrame(self.details["fold_sizes"])
        return sizes["test"].sum() / sizes["train"].sum()

    def pairs(self, imputation: str) -> pd.DataFrame:
        """The t-tests among the models that finished and did not leak."""
        rows = self.summary[self.summary["imputation"] == imputation]
        models = rows.loc[(rows["status"] == "ok") & ~rows["leaky"], "model"]
        accuracies = {model: self.detail(imputation, model)["fold_accuracies"] for model in models}
        return compare_pairs(accuracies, self.test_share)

    def files(self) -> dict[str, bytes]:
        return {
            "summary.csv": to_csv(self.summary),
            "folds.csv": to_csv(self.folds),
            "details.json": to_json(self.details, indent=None),
            "run.json": to_json(self.run, indent=2),
        }

    @classmethod
    def load(cls, folder: Path) -> Self:
        with reading(folder / "run.json") as content:
            run = json.loads(content)
            check_format(folder, run["format_version"], FORMAT_VERSION)
            _require(run, _RUN_KEYS)
        with reading(folder / "details.json") as content:
            details = json.loads(content)
            _require(details, _DETAIL_KEYS)
            described = {(entry["imputation"], entry["model"]) for entry in details["models"]}
        with reading(folder / "folds.csv") as content:
            folds = from_csv(content, _TEXT)
            _require(folds.astype({"accuracy": float}), FOLD_COLUMNS)
        with reading(folder / "summary.csv") as content:
            summary = from_csv(content, _TEXT)
            _require(summary.astype({"accuracy": float}), SUMMARY_COLUMNS)
            if described != set(zip(summary["imputation"], summary["model"], strict=True)):
                raise ValueError("its rows are not those of details.json")
        return cls(summary, folds, details, run, folder)


def holds_run(folder: Path) -> bool:
    return (folder / "run.json").is_file()


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """A stored file's content. What goes wrong while it is parsed is blamed on that file."""
    try:
        yield path.read_bytes()
    except InputError:
        raise
    except OSError as error:
        problem = f"cannot read it ({error.strerror}); is this a folder that `run` wrote?"
        raise InputError(f"{path}: {problem}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error}); run the spec again") from None


def check_format(folder: Path, found: object, known: int) -> None:
    if found != known:
        raise InputError(
            f"{folder}: results in format {found}, but this release reads format {known}; "
            "upgrade dsnn-bench"
        )


def _require(found: Any, keys: list[str]) -> None:
    if absent := [key for key in keys if key not in found]:
        raise ValueError(f"{absent[0]!r} is missing")


def to_json(value: Any, indent: int | None) -> bytes:
    return (json.dumps(value, indent=indent, ensure_ascii=False, default=str) + "\n").encode()
