"""A spec's `dataset` section: where the data is and what its columns mean."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from dsnn_bench.core.errors import SettingError
from dsnn_bench.core.levels import loosely
from dsnn_bench.core.settings import CheckedBy, Positive, Section
from dsnn_bench.ingest.readers.files import Encodings, check_encoding, read_table
from dsnn_bench.ingest.readers.frames import from_frame, read_openml
from dsnn_bench.ingest.readers.layout import Header
from dsnn_bench.ingest.readers.raw import RawTable
from dsnn_bench.table.features import Features, Text, Texts

FRAME = "DataFrame"
"""This is shown in place of a file's name when the data came from Python."""

TaskName = Literal["classification", "regression"]


class Target(Section):
    column: Text = ""
    """The column to predict. For a time to an event, `event` takes its place."""
    bins: Annotated[int, Field(ge=2, le=1000)] | None = None
    """Cut a numeric column into this many classes, by quantile."""
    positive: Text | None = None
    """The positive class, for metrics such as sensitivity. The default is the rarer of two.
    For a time to an event, the value of `event` whose risk to predict."""
    task: TaskName | None = None
    """Whether to predict a class, which is the default, or a number."""
    missing: Texts | None = None
    """Further cells that mean missing in this column. Their rows are left out."""
    event: Text | None = None
    """The column that says how each row's follow-up ended."""
    time: Text | None = None
    """The column that says how long each row was followed."""
    horizon: Positive | None = None
    """Predict the risk of the event by this time, in the unit of `time`."""
    censored: Texts | None = None
    """The values of `event` that mean no event. Any other but `positive` is a competing event."""

    @model_validator(mode="before")
    @classmethod
    def _has_its_event_as_its_column(cls, keys: Any) -> Any:
        if not isinstance(keys, Mapping) or keys.get("event") is None:
            return keys
        if keys.get("column") not in (None, keys["event"]):
            raise SettingError("give either `column` or `event`", ("column",))
        return {**keys, "column": keys["event"]}

    @model_validator(mode="after")
    def _is_one_kind_of_target(self) -> Self:
        of_follow_up = {"time": self.time, "event": self.event, "horizon": self.horizon}
        if self.censored is not None or any(of_follow_up.values()):
            if absent := [key for key, value in of_follow_up.items() if not value]:
                raise SettingError(
                    f"a time to an event needs `time`, `event` and `horizon`; add {absent[0]!r}"
                )
            if self.bins or self.task == "regression":
                key = "bins" if self.bins else "task"
                raise SettingError(f"a time to an event gives two classes; drop `{key}`", (key,))
        if not self.column:
            raise SettingError("add the required key 'column'")
        return self

    @property
    def task_name(self) -> TaskName:
        return self.task or "classification"

    @model_validator(mode="after")
    def _has_classes_if_it_speaks_of_them(self) -> Self:
        for key in ("bins", "positive"):
            if self.task == "regression" and getattr(self, key) is not None:
                raise SettingError(f"`{key}` is for classes; drop it, or drop `task`", (key,))
        return self


def _as_target(target: Any) -> Any:
    return {"column": target} if isinstance(target, str) else target


class Source(Section):
    path: Text | None = None
    """The data's file, relative to the file that names it."""
    openml: Text | None = None
    """An OpenML dataset's name or id, in place of `path`."""
    target: Annotated[Target, BeforeValidator(_as_target, json_schema_input_type=Target | Text)]
    """The column to predict."""
    weights: Text | None = None
    """A column of row weights, such as a survey's, for training and for every metric."""
    test: Text | None = None
    """A separate file, on which each label's chosen grid point is scored once."""
    missing: Texts = ("?",)
    """Cells that mean missing, in every column. An empty cell always does."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, if the numbers themselves do not settle it."""
    encoding: Annotated[str, CheckedBy(check_encoding, {"type": "string"})] | None = None
    """The file's encoding, such as cp1250, if it is neither Unicode nor Windows-1252."""
    columns: Texts = ()
    """The columns' names, for a file with no header."""
    ignore: Texts = ()
    """Columns to leave out."""
    features: Features | None = None
    """Each column's type. Leave it out to infer them all."""
    infer_rest: bool | None = None
    """Infer the types of the columns that `features` does not list."""
    reviewed: Texts = ()
    """Columns or files that you have found to be right as they are. Their findings pass."""
    same_as: Text | None = None
    """The name of an experiment on the same cases, so that a ranking counts the two once."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.path is None) == (self.openml is None):
            raise SettingError("give either `path` or `openml`")
        return self

    def has_reviewed(self, name: str | None) -> bool:
        return name is not None and loosely(name) in map(loosely, self.reviewed)

    def read(
        self,
        folder: Path,
        replacement: Path | pd.DataFrame | None = None,
        design: Sequence[str] = (),
    ) -> RawTable:
        """Read the data, from `replacement` if one is given.

        `design` names the columns that say how to split the rows, or how to report them.
        """
        header = self._header(design)
        if isinstance(replacement, pd.DataFrame):
            return from_frame(FRAME, replacement, header.expected)
        if replacement is None and self.openml:
            return read_openml(self.openml)
        path = replacement or located(folder, self.path or "")
        return read_table(path, header, Encodings(self.encoding))

    def read_test(self, folder: Path, design: Sequence[str]) -> RawTable:
        path = located(folder, self.test or "")
        return read_table(path, self._header(design), Encodings(legacy=self.encoding))

    def _header(self, design: Sequence[str]) -> Header:
        roles = filter(None, [self.target.column, self.target.time, self.weights])
        return Header(self.columns, [*roles, *(self.features or ()), *self.ignore, *design])


def located(folder: Path, written: str) -> Path:
    """Return the path that a spec in `folder` means by the text `written`."""
    # Unlike Path.expanduser, this leaves an unknown ~name alone, for the reader to report.
    return folder / os.path.expanduser(written)  # noqa: PTH111


def file_stem(written: str) -> str:
    """Return a file's name without its folder, its extension or a final `.gz`.

    >>> file_stem("data/adult.csv.gz"), file_stem("trial.v2.csv")
    ('adult', 'trial.v2')
    """
    return Path(written.removesuffix(".gz")).stem
