"""A label's model, trained on all rows: what `fit` saves, and what predicts new rows."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from dsnn_bench.core.arrays import Array, Floats, Ints
from dsnn_bench.core.errors import InputError, SettingError
from dsnn_bench.core.provenance import changed_libraries
from dsnn_bench.ingest.cells import CellReader
from dsnn_bench.ingest.loading import read_further_rows
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.interpretation.contributions import contributions_of
from dsnn_bench.interpretation.effects import outputs
from dsnn_bench.models.base import Learner
from dsnn_bench.models.wsnn import WeightedSNN
from dsnn_bench.scoring.prediction_intervals import USUAL_COVERAGE, PredictionIntervals
from dsnn_bench.table.dataset import Conventions, Profile
from dsnn_bench.table.table import Table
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
    references: Floats | None = None
    """Made-up rows that contributions start from, as a typed table's values. A weighted SNN has
    its own, and files before format 6 have none."""
    intervals: PredictionIntervals | None = None
    """A regression's out-of-fold errors. The same exceptions hold as for `references`."""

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

    def call(self, method: str, rows: pd.DataFrame, *arguments: Any) -> Any:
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

    @property
    def gives_contributions(self) -> bool:
        return self.references is not None or isinstance(self.estimator, WeightedSNN)

    @property
    def gives_intervals(self) -> bool:
        return self.intervals is not None or hasattr(self.estimator, "predict_interval")

    def predict_interval(self, rows: pd.DataFrame, coverage: float = USUAL_COVERAGE) -> Floats:
        if self.intervals is None:
            return self.call("predict_interval", rows, coverage)
        return self.intervals.around(self.call("predict", rows), coverage)

    def contributions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return what each cell adds to its row's number, or to the probability of its class."""
        explained = self.explained_output(rows)
        if isinstance(self.estimator, WeightedSNN):
            return self.call("contributions_to", rows, explained)
        return contributions_of(self._outputs, rows, explained, self._reference_rows())

    def explained_output(self, rows: pd.DataFrame) -> Ints:
        """Return each row's index in `base_values`: its predicted class, or 0 for a number."""
        return self.predict(rows)[0] if self.classes else np.zeros(len(rows), dtype=int)

    def base_values(self) -> Floats:
        """Return what the contributions start from: each class's probability, or one number."""
        if isinstance(self.estimator, WeightedSNN):
            return self.estimator.base_values()
        return self._outputs(self._reference_rows()).mean(axis=0)

    def _outputs(self, rows: pd.DataFrame) -> Floats:
        return outputs(*self.predict(rows), len(self.classes))

    def _reference_rows(self) -> pd.DataFrame:
        assert self.references is not None
        schema = self.estimator.schema_
        return Table(schema.names, schema.features, self.references).frame()


def version_advice(saved_with: Mapping[str, str]) -> str:
    """Return advice to add to a message, which is empty unless a library's version has changed."""
    return "".join(
        f". It was saved with {name} {saved_with[name]}, and this is {installed}; install that "
        "version, or run `fit` again"
        for name, installed in changed_libraries(saved_with).items()
    )
