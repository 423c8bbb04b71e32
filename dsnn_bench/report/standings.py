"""How the models of a run stand against the best one, under each imputation."""

import functools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.results.run_results import Results

Row = dict[str, Any]


class Standings:
    """The summary's rows under one imputation, and the t-tests between their models."""

    def __init__(self, results: Results, imputation: str, rows: pd.DataFrame) -> None:
        self.imputation = imputation
        self.heading = wording.heading(results, imputation)
        self.rows = rows
        self.finished = rows[rows["status"] == "ok"]
        self.pairs = pairs = results.pairs(imputation)
        self.best: str | None = next(iter(rows.loc[rows["rank"] == 1, "model"]), None)
        self.pairs_with_best = pairs[(pairs["first"] == self.best) | (pairs["second"] == self.best)]
        won = pairs.loc[pairs["better"] == self.best, ["first", "second"]]
        self.beaten = [model for model in won.values.flat if model != self.best]
        """The models that are significantly worse than the best."""

    def in_words(self, row: Row) -> str:
        """Say how a row's model fares in the test against the best model."""
        if row["status"] != "ok":
            return "failed"
        if pd.isna(row["rank"]):
            return "not ranked"
        if row["rank"] == 1:
            return wording.BEST
        tested = self.pairs_with_best.dropna(subset="p")
        if row["model"] not in {*tested["first"], *tested["second"]}:
            return "not tested"
        return wording.WORSE if row["model"] in self.beaten else wording.AS_GOOD


@functools.lru_cache(maxsize=1)  # Most parts of a report ask, and the tests need run only once.
def standings_of(results: Results) -> dict[str, Standings]:
    """Return the standings under each imputation, by its name."""
    return {name: Standings(results, name, rows) for name, rows in results.by_imputation()}


def no_spread_notes(pairs: pd.DataFrame) -> Iterator[str]:
    for first, second in pairs.loc[pairs["p"].isna(), ["first", "second"]].values:
        yield (
            f"{first} and {second} differ by the same amount in every fold, so the t-test cannot "
            "compare them."
        )
