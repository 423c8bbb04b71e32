"""Weighted estimates, and the comparison with a Cox model."""

import pandas as pd

from scripts.stored import ROOT, grid
from scripts.weighted_rates import FILE


def weighted_rates() -> str:
    found = pd.read_csv(FILE)
    controls = found[found["study"] == "ignoring"].itertuples()
    lines, previous = [], None
    for row, control in zip(
        found[found["study"] == "weighted"].itertuples(), controls, strict=True
    ):
        style = ".1f" if row.truth > 5 else ".3f"
        cells = ["" if row.case == previous else row.case, row.metric]
        for one in (row, control):
            cells.append(f"{one.estimate - one.truth:+z{style}} ({one.error_sd:{style}})")
            cells.append("" if pd.isna(one.coverage) else f"{one.coverage:.0f}%")
        lines.append([*cells[:2], f"{row.truth:{style}}", *cells[2:]])
        previous = row.case
    ours, control_headers = ["Mean error (SD)", "Coverage"], ["Control's error", "Its coverage"]
    return grid(["Sample", "Metric", "Truth", *ours, *control_headers], lines)


def against_cox() -> str:
    found = pd.read_csv(ROOT / "results/survival.csv")
    leads = found["corrected"] - found["cox"]
    lines = [
        [
            *(row.table, f"{row.rows:,}", f"{row.censored / row.rows:.0%}", row.best),
            f"{row.corrected:.1f} ({row.low:.1f} to {row.high:.1f})",
            *(f"{row.cox:.1f}", f"{lead:+z.1f}", f"{row.folds_won:.0%}"),
        ]
        for row, lead in zip(found.itertuples(), leads, strict=True)
    ]
    lines.append(["Median (mean)", *[""] * 5, f"{leads.median():+z.1f} ({leads.mean():+z.1f})", ""])
    headers = ["Best label", "Its AUC (95%)", "Cox's AUC", "Difference", "Folds won"]
    return grid(["Table", "Rows", "Censored", *headers], lines)


TABLES = [weighted_rates, against_cox]
