"""A study's stored results: a run's folder for each dataset, and `study.json`, which lists them."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from dsnn_bench.scoring.ranking import Ranking, TooFewToRankError, rank_models
from dsnn_bench.scoring.stored.results import Results, check_format, reading, to_json

FORMAT_VERSION = 1
STUDY_FILE, COMPARISON = RESERVED_NAMES = "study.json", "comparison"


@dataclass(frozen=True, eq=False)
class StudyResults:
    name: str
    designs: dict[str, str]
    """For every dataset of the spec, a hash of what is to be run on it."""
    runs: dict[str, Results]
    """Those that are of that design."""
    errors: dict[str, str]
    """Why a dataset that was asked for has no run."""
    folder: Path

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of all the runs. `experiment` names the dataset."""
        return pd.concat([run.summary for run in self.runs.values()], ignore_index=True)

    @property
    def absent(self) -> list[str]:
        return [dataset for dataset in self.designs if dataset not in self.runs]

    @cached_property
    def ranking(self) -> Ranking | None:
        """None without two datasets, and two labels that finished on all."""
        try:
            return rank_models(list(self.runs.values()), self.absent)
        except TooFewToRankError:
            return None

    @property
    def ranks(self) -> pd.DataFrame | None:
        """As in `ranks.csv`."""
        return self.ranking.frame() if self.ranking else None

    @property
    def pairs(self) -> pd.DataFrame | None:
        """As in `pairs.csv`."""
        return self.ranking.pair_frame() if self.ranking else None

    def files(self) -> dict[str, bytes]:
        content = {"format_version": FORMAT_VERSION, "name": self.name, "designs": self.designs}
        content |= {"runs": list(self.runs), "errors": self.errors}
        return {STUDY_FILE: to_json(content, indent=2)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Only the runs that are listed: a folder may remain from an earlier spec or seed."""
        with reading(folder / STUDY_FILE) as content:
            study = json.loads(content)
            check_format(folder, study["format_version"], FORMAT_VERSION)
            folders = [folder / Path(dataset).name for dataset in study["runs"]]
            name, designs, errors = study["name"], dict(study["designs"]), dict(study["errors"])
        runs = {path.name: Results.load(path) for path in folders}
        return cls(name, designs, runs, errors, folder)


def holds_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()
