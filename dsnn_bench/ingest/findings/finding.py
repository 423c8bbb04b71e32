"""One reason to doubt a run's figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    problem: str
    remedy: str
    column: str | None = None

    @property
    def advice(self) -> str:
        return f"{self.problem}; {self.remedy}"

    def __str__(self) -> str:
        return self.advice if self.column is None else f"column {self.column!r}: {self.advice}"
