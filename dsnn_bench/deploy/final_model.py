"""A label's model, trained on all rows: what `fit` saves, and what predicts new rows."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from dsnn_bench.core.arrays import Array, Bools, Floats
from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.core.provenance import changed_libraries
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.loading import read_further_rows
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.models.base import Learner
from dsnn_bench.table.dataset import Conventions, Profile
from dsnn_bench.tasks.predictions import classes_at_threshold

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class FinalModel:
    """An estimator with its threshold, and what is needed to read new rows for it.

    Each field is stored in the model file under its name.
    """

    estimator: Learner
    """The fitted estimator, with its preprocessing. A classifier predicts indices in `classes`."""
    classes: list[str]
    missing: list[str]
    decimal: str | None
    conventions: Conventions
    columns: list[str]
    """The training file's columns, if it had no header."""
    target: str
    prototypes: dict[str, Any]
    """Arrays that describe the prototypes.

    They are `index` (among the training rows), `line`, `row`, and either `class` or `target`.
    """
    origin: dict[str, Any]
    """The experiment, label and settings that the model came from, and the library versions."""
    encoding: str | None = None
    profile: Profile | None = None
    """A summary of the training rows, to compare new rows with. Files before format 5 lack it."""
    threshold: float | None = None
    """The probability from which a row is of the class `positive`, and not of its likeliest."""
    positive: int | None = None

    @property
    def label(self) -> str:
        return self.origin["label"]

    @property
    def columns_read(self) -> list[str]:
        """The names of the features, and of any column of times. New rows may lack the times."""
        timeline = self.profile.timeline if self.profile else None
        return [*self.estimator.schema_.names, *([timeline.column] if timeline else [])]

    def read_features(self, raw: RawTable, decimal: str | None = None) -> pd.DataFrame:
        """Read the features of new rows, and warn of what makes them unlike the training rows."""
        decimal = decimal or self.decimal
        reader = CellReader(raw, self.missing, decimal, self.conventions, has_spec=False)
        rows, findings = read_further_rows(reader, self.estimator.schema_, self.profile)
        for finding in findings:
            message = f"{raw.source}, {finding.about(finding.advice)}"
            if finding.stops:
                raise InputError(message)
            log.warning("%s", message)
        return rows

    def call(self, method: str, rows: pd.DataFrame, *arguments: float) -> Any:
        """Call a method of the estimator on one thread, as in training.

        An error that the rows may have caused is raised again as an `InputError`.
        """
        try:
            with threadpool_limits(1):
                return getattr(self.estimator, method)(rows, *arguments)
        except SettingError:  # A library is missing, and the rows are not at fault.
            raise
        except (ValueError, AttributeError, TypeError, KeyError) as error:
            advice = version_advice(self.origin["versions"])
            raise InputError(f"the model cannot take these rows ({error}){advice}") from None

    def predict(self, rows: pd.DataFrame) -> tuple[Array, Floats | None]:
        """Return each row's number or index in `classes`, and any class probabilities."""
        if not self.classes:
            return self.call("predict", rows), None
        predicted, scores = self.call("predict_with_scores", rows)
        if self.threshold is not None and self.positive is not None:
            of_positive = scores[:, self.positive]
            predicted = classes_at_threshold(of_positive, self.positive, self.threshold)
        return predicted, scores if hasattr(self.estimator, "predict_proba") else None

    def explain(self, rows: pd.DataFrame, top: int) -> pd.DataFrame:
        """List each row's most similar prototypes, with their line, target and `cells`."""
        prototypes = pd.DataFrame(self.prototypes).rename(columns={"row": "cells"})
        return self.call("explain", rows, top).join(prototypes.set_index("index"), on="prototype")

    def contributions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return what each cell adds to its row's number, or to the probability of its class."""
        shares = self.call("contributions", rows)
        overruled = self._is_overruled(rows)
        shares.loc[overruled] = 0 - shares.loc[overruled]  # A plain minus would write 0 as -0.
        return shares

    def base_of_each_row(self, rows: pd.DataFrame) -> Floats:
        """Return the value that each row's contributions start from."""
        base = self.call("base_of_each_row", rows)
        return np.where(self._is_overruled(rows), 1 - base, base)

    def _is_overruled(self, rows: pd.DataFrame) -> Bools:
        """Return whether the threshold gives each row another class than its likeliest.

        The estimator explains the likeliest class. The other's probability is 1 minus that one's.
        """
        if self.threshold is None:
            return np.zeros(len(rows), dtype=bool)
        return self.predict(rows)[0] != self.call("predict", rows)


def version_advice(saved_with: Mapping[str, str]) -> str:
    """Return advice to add to a message, which is empty unless a library's version has changed."""
    return "".join(
        f". It was saved with {name} {saved_with[name]}, and this is {installed}; install that "
        "version, or run `fit` again"
        for name, installed in changed_libraries(saved_with).items()
    )
