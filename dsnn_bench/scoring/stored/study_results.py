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
STUDY_FILE = "study.json"
COMPARISON = "comparison"
RESERVED_NAMES = (STUDY_FILE, COMPARISON)
"""A dataset cannot have these names, as its run's folder lies beside them."""


@dataclass(frozen=True, eq=False)
class StudyResults:
    """The results of a study, a spec with several datasets, as `run_experiment` returns them.

    Attributes
    ----------
    runs : dict of str to Results
        Each dataset's results, by the dataset's name.
    summary : pandas.DataFrame
        The rows of all the runs' summaries. The column ``experiment`` names the dataset.
    ranks : pandas.DataFrame or None
        Each label's mean rank over the datasets, with Friedman's test, as in
        ``comparison/ranks.csv``. It is None unless there are two different datasets of one task,
        and two labels that finished on all the datasets.
    pairs : pandas.DataFrame or None
        The wins, ties and losses of each pair of labels, and Wilcoxon's p-value with Holm's
        adjustment, as in ``comparison/pairs.csv``. It is None whenever `ranks` is.
    errors : dict of str to str
        Why a dataset was left out, by the dataset's name.
    folder : pathlib.Path
        The study's folder, which holds a folder for each run.

    See Also
    --------
    Results : The results on one dataset.
    """

    name: str
    designs: dict[str, str]
    """For every dataset of the spec, a hash of what is to be run on it."""
    runs: dict[str, Results]
    """The results of the datasets whose stored run matches its hash in `designs`."""
    errors: dict[str, str]
    """Why a dataset that was asked for has no run."""
    folder: Path

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of all the runs. `experiment` names the dataset."""
        return pd.concat([run.summary for run in self.runs.values()], ignore_index=True)

    @property
    def absent(self) -> list[str]:
        """The datasets of the spec that have no run."""
        return [dataset for dataset in self.designs if dataset not in self.runs]

    @cached_property
    def ranking(self) -> Ranking | None:
        """The comparison across datasets, or None with too few datasets or labels to compare."""
        try:
            return rank_models(list(self.runs.values()), self.absent)
        except TooFewToRankError:
            return None

    @property
    def ranks(self) -> pd.DataFrame | None:
        """The table of `ranks.csv`, or None if there is no ranking."""
        return self.ranking.frame() if self.ranking else None

    @property
    def pairs(self) -> pd.DataFrame | None:
        """The table of `pairs.csv`, or None if there is no ranking."""
        return self.ranking.pair_frame() if self.ranking else None

    def files(self) -> dict[str, bytes]:
        content = {"format_version": FORMAT_VERSION, "name": self.name, "designs": self.designs}
        content |= {"runs": list(self.runs), "errors": self.errors}
        return {STUDY_FILE: to_json(content, indent=2)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a study's folder.

        Only the runs that `study.json` lists are read, as others may remain from an earlier spec or
        seed.
        """
        with reading(folder / STUDY_FILE) as content:
            study = json.loads(content)
            check_format(folder, study["format_version"], FORMAT_VERSION)
            folders = [folder / Path(dataset).name for dataset in study["runs"]]
            name, designs, errors = study["name"], dict(study["designs"]), dict(study["errors"])
        runs = {path.name: Results.load(path) for path in folders}
        return cls(name, designs, runs, errors, folder)


def holds_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()
