"""The race against AutoGluon."""

import pandas as pd

from benchmarks.race import FILE
from scripts.stored import RATIO_HEADERS, grid, ratio_cells

_LOSSES = {"classification": "log loss", "regression": "RMSE"}


def races() -> pd.DataFrame:
    found = pd.read_csv(FILE)
    return found.assign(
        ratio=found["loss"] / found["rival_loss"],
        of_ensemble=found["ensemble_estimate"] / found["best_member_estimate"],
        on_unseen_rows=found["ensemble_loss"] / found["best_member_loss"],
    )


def race_headline() -> str:
    found, lines = races(), []
    shortest = found["limit"].min()
    # The longer race has too few tables to tell the tasks apart.
    losses = found["task"].map(_LOSSES).where(found["limit"] == shortest, "either loss")
    for (limit, loss), own in found.groupby(["limit", losses]):
        times = f"{own['seconds'].median():.0f} / {own['rival_seconds'].median():.0f}"
        figures = [*ratio_cells(own["ratio"]), f"{own['ratio'].max():.3f}", times]
        lines.append([f"{limit} s, {loss}", str(len(own)), *figures])
    headers = ["Tables", *RATIO_HEADERS, "Worst ratio", "Median seconds, ours / AutoGluon's"]
    return grid(["Our loss divided by AutoGluon's", *headers], lines)


def race_by_table() -> str:
    lines = [
        [
            *(row.table, f"{row.limit}", f"{row.rows:,}"),
            *(f"{row.loss:,.5g} ({row.seconds:.0f} s)", row.saved),
            f"{row.rival_loss:,.5g} ({row.rival_seconds:.0f} s)",
            *(f"{row.ratio:.3f}", f"{row.of_ensemble:.3f}"),
        ]
        for row in races().itertuples()
    ]
    sides = ["Our loss", "Saved label", "AutoGluon's loss", "Ratio"]
    return grid(["Table", "Limit", "Training rows", *sides, "Ensemble / best member"], lines)


def ensemble_over_members() -> str:
    found = races().query("limit == limit.min()")
    replaced = found.query("saved == 'Ensemble' and of_ensemble > 1")
    ratios_by_name = {
        "In cross-validation": found["of_ensemble"],
        "On unseen rows": found["on_unseen_rows"],
        "On unseen rows, where it was saved in place of that member": replaced["on_unseen_rows"],
    }
    lines = [
        [name, str(len(ratios)), *ratio_cells(ratios), f"{ratios.max():.3f}"]
        for name, ratios in ratios_by_name.items()
    ]
    headers = ["Tables", *RATIO_HEADERS, "Worst ratio"]
    return grid(["The ensemble's loss divided by its best member's", *headers], lines)


def race_under_budget() -> str:
    lines = []
    for budget, own in races().groupby("budget"):
        shares = (own["run_seconds"] / budget).quantile([0, 0.5, 1])
        rows = f"{own['rows'].min():,} to {own['rows'].max():,}"
        lines.append([f"{budget} s", str(len(own)), rows, *(f"{one:.0%}" for one in shares)])
    shown = ["Lowest share of the budget", "Median", "Highest"]
    return grid(["Budget", "Tables", "Rows", *shown], lines)


TABLES = [race_headline, race_by_table, ensemble_over_members, race_under_budget]
