"""The weighted SNN on tables with dates or text, beside skrub with CatBoost."""

import pandas as pd

from scripts.stored import ROOT, by_dataset, grid, run, seconds

_FOLDER = "dates_and_text"
_RIVAL = "skrub"


def _studies(kind: str) -> dict[str, str]:
    """Each study of this kind of column, with its loss."""
    return {f"{_FOLDER}/{kind}": "log_loss", f"{_FOLDER}/{kind}_regression": "rmse"}


def losses(kind: str) -> pd.DataFrame:
    """Tables x models, for the kind `dates` or `text`."""
    return pd.concat(by_dataset(study, loss) for study, loss in _studies(kind).items())


def _beside_skrub(kind: str) -> str:
    scores, times = losses(kind), pd.concat(map(seconds, _studies(kind)))
    ratios = scores.div(scores[_RIVAL], axis=0)
    lines = [
        [table, *(f"{row[model]:.3f} ({times.at[table, model]:.1f} s)" for model in ratios)]
        for table, row in ratios.iterrows()
    ]
    for name, row in {"Median": ratios.median(), "Mean": ratios.mean()}.items():
        lines.append([name, *(f"{ratio:.3f}" for ratio in row)])
    return grid([f"Loss divided by {_RIVAL}'s", *ratios], lines)


def dates_beside_skrub() -> str:
    return _beside_skrub("dates")


def text_beside_skrub() -> str:
    return _beside_skrub("text")


def hotel_prices() -> str:
    lines = [
        [
            row["model"],
            row["rmse_corrected"],
            "{test_rmse:.1f} ({test_rmse_low:.1f}–{test_rmse_high:.1f})".format_map(row),
        ]
        for row in run(f"{_FOLDER}/hotel").summary.to_dict("records")
    ]
    return grid(["RMSE", "In shuffled folds", "On the later month (95%)"], lines)


def cost_of_noise() -> pd.DataFrame:
    """Tables x kinds of random column: by what percentage the loss rises."""
    measured = pd.read_csv(ROOT / "results/noise_columns.csv", index_col="table")
    return 100 * (measured[["date", "text"]].div(measured["none"], axis=0) - 1)


def noise_columns() -> str:
    costs = cost_of_noise()
    summary = costs.agg(["median", "mean", "min", "max"]).T
    lines = [
        [f"Random {kind}", *(f"{cost:+.1f}%" for cost in row)] for kind, row in summary.iterrows()
    ]
    headers = [f"Change in loss on {len(costs)} tables", "Median", "Mean", "Lowest", "Highest"]
    return grid(headers, lines)


TABLES = [dates_beside_skrub, text_beside_skrub, hotel_prices, noise_columns]
