"""One reason to doubt a run's figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    """A problem in the data and its remedy, with the column that it concerns, if any."""

    problem: str
    remedy: str
    column: str | None = None
    stops: bool = False
    """Whether the scores would be wrong, so that nothing may train. A mere guess only warns."""
    fix: Mapping[str, Any] = field(default_factory=dict)
    """The remedy, if a spec can apply it, as the values of `group`, `ignore` and the like."""
    file: str | None = None
    """The name of the file that it concerns, if it concerns no column."""
    is_private: bool = False
    """Whether a model file would hold the column's identifiers, so that it stops `fit`."""

    @property
    def reviewed_as(self) -> str | None:
        """The entry of `dataset.reviewed` that lets it pass."""
        return self.column or self.file

    @property
    def advice(self) -> str:
        return f"{self.problem}; {self.remedy}"

    def about(self, words: str) -> str:
        return f"column {self.column!r}: {words}" if self.column else words

    def __str__(self) -> str:
        way_out = ". If all is well, add it to `dataset.reviewed`" if self.column else ""
        return self.about(self.advice) + way_out
