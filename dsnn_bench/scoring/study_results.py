"""A study's stored results: a run's folder for each dataset, and `study.json`, which lists them."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from dsnn_bench.scoring.ranking import Ranking, TooFewToRankError, rank_models
from dsnn_bench.scoring.results import Results, check_format, reading, to_json

FORMAT_VERSION = 1
STUDY_FILE, COMPARISON = RESERVED_NAMES = "study.json", "comparison"


@dataclass(frozen=True, eq=False)
class StudyResults:
    name: str
    runs: dict[str, Results]
    errors: dict[str, str]
    """Why the other datasets have no run."""
    folder: Path

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of all the runs. `experiment` names the dataset."""
        return pd.concat([run.summary for run in self.runs.values()], ignore_index=True)

    @cached_property
    def ranking(self) -> Ranking | None:
        """None without two datasets, and two labels that finished on all."""
        try:
            return rank_models(list(self.runs.values()))
        except TooFewToRankError:
            return None

    @property
    def ranks(self) -> pd.DataFrame | None:
        """As in `ranks.csv`."""
        return self.ranking.frame() if self.ranking else None

    def files(self) -> dict[str, bytes]:
        content = {"name": self.name, "datasets": list(self.runs), "errors": self.errors}
        return {STUDY_FILE: to_json({"format_version": FORMAT_VERSION} | content, indent=2)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Only the runs that are listed: a folder may remain of a dataset since dropped."""
        with reading(folder / STUDY_FILE) as content:
            study = json.loads(content)
            check_format(folder, study["format_version"], FORMAT_VERSION)
            folders = [folder / Path(dataset).name for dataset in study["datasets"]]
            name, errors = study["name"], dict(study["errors"])
        return cls(name, {path.name: Results.load(path) for path in folders}, errors, folder)


def holds_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()
