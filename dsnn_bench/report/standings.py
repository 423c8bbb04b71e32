"""How the models of a run stand against the best one, under each imputation."""

from typing import Any

import pandas as pd

from dsnn_bench.report import wording
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.results.columns import DIFFERENCE
from dsnn_bench.results.run_results import Results
from dsnn_bench.scoring.intervals import LEVEL

Row = dict[str, Any]


class Standings:
    """The summary's rows under one imputation, from the best to those that have no rank."""

    def __init__(self, results: Results, imputation: str, rows: pd.DataFrame) -> None:
        self.imputation = imputation
        self.heading = wording.heading(results, imputation)
        self.rows = rows.sort_values("rank", kind="stable")
        self.finished = self.rows[self.rows["status"] == "ok"]
        ranked = self.rows.dropna(subset="rank")
        self.best: str | None = next(iter(ranked["model"]), None)
        self.rivals = ranked.iloc[1:]
        """The other rows that have a rank, from better to worse."""
        self.beaten: list[str] = ranked.loc[~ranked["may_be_best"], "model"].tolist()
        """The models that are significantly worse than the best."""
        self.were_tested = bool(self.rivals["p_vs_best"].notna().any())


def standings_of(results: Results) -> dict[str, Standings]:
    """Return the standings under each imputation, by its name."""
    return {name: Standings(results, name, rows) for name, rows in results.by_imputation()}


def in_words(row: Row) -> str:
    """Say how a row's model fares in the test against the best model."""
    if row["status"] != "ok":
        return "failed"
    if pd.isna(row["rank"]):
        return "not ranked"
    if row["rank"] == 1:
        return wording.BEST
    if pd.isna(row["p_vs_best"]):
        return "not tested"
    return wording.AS_GOOD if row["may_be_best"] else wording.WORSE


def difference_tables(results: Results) -> list[TextTable]:
    """Tabulate each model's difference from the best, under each imputation that has several."""
    metric, tables = results.metric, []
    for standings in standings_of(results).values():
        lines = []
        for row in standings.rivals.to_dict("records"):
            difference = wording.difference(metric, *(row[name] for name in DIFFERENCE))
            cells = [row["model"], difference, wording.p_value(row["p_vs_best"]), in_words(row)]
            lines.append(Line(cells, () if row["may_be_best"] else (2,)))
        notes = [
            f"Each difference is the model's {metric.noun} minus that of {standings.best}. A p "
            f"below {LEVEL} is bold, and means that the model is significantly worse.",
            wording.EARLIER_TEST
            if results.record.earlier_tests
            else f"The p and the 95% interval in brackets allow for {standings.best} having been "
            "picked as the best.",
        ]
        if lines:
            title = f"{standings.heading}: differences from {standings.best}"
            headers = ["Model", "Difference", "p", "Against the best"]
            tables.append(TextTable(title, headers, 1, lines, notes))
    return tables
