"""One reason to doubt a run's figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A problem in the data and its remedy, with the column that it concerns, if any."""

    problem: str
    remedy: str
    column: str | None = None

    @property
    def advice(self) -> str:
        return f"{self.problem}; {self.remedy}"

    def __str__(self) -> str:
        if self.column is None:
            return self.advice
        return (
            f"column {self.column!r}: {self.advice}. If all is well, add it to `dataset.reviewed`"
        )
