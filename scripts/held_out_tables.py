"""The weighted SNN and its rivals on the tables that were kept out of its design."""

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.intervals import FILE as COVERAGE_FILE
from dsnn_bench.report.tables import Line
from dsnn_bench.report.wording import p_value
from dsnn_bench.scoring.rank_tests import compare_across_datasets
from dsnn_bench.tasks.metrics import METRICS
from scripts.stored import by_dataset, differences, grid, runs_in

_LARGE = 3000
_CLASSES, _NUMBERS = "held_out", "held_out_regression"


def _rows(study: str = _CLASSES) -> pd.Series:
    rows = [found.run["data"]["rows"] for found in runs_in(study)]
    return pd.Series(rows, [found.name for found in runs_in(study)]).sort_values()


def _seconds(study: str = _CLASSES) -> pd.DataFrame:
    """To fit and predict one fold, on one thread."""
    return pd.DataFrame(
        {one["model"]: one["seconds"] / one["fits"] for one in found.run["timings"]["models"]}
        for found in runs_in(study)
    )


def _loss_ratios() -> pd.DataFrame:
    losses = by_dataset(_CLASSES, "log_loss")
    return losses.div(losses["CatBoost"], axis=0)


def _line(names: list[str], values: pd.Series, digits: int, best: float) -> Line:
    cells = [f"{value:.{digits}f}" for value in values]
    bold = (at for at, cell in enumerate(cells, len(names)) if cell == f"{best:.{digits}f}")
    return Line([*names, *cells], tuple(bold))


def _each_table(column: str, digits: int, best: str) -> str:
    found = by_dataset(_CLASSES, column)
    lines = [
        _line([name, f"{rows:,}"], found.loc[name], digits, found.loc[name].agg(best))
        for name, rows in _rows().items()
    ]
    return grid(["Table", "Rows", *found], lines)


def held_out_accuracy() -> str:
    return _each_table("accuracy", 2, "max")


def held_out_log_loss() -> str:
    return _each_table("log_loss", 3, "min")


def held_out_headline() -> str:
    accuracy, ratios = by_dataset(_CLASSES).mean(), _loss_ratios()
    seconds = _seconds()
    lowest = {
        "Log loss over CatBoost's, median": (ratios.median(), 3),
        f"The same, from {_LARGE:,} rows": (ratios.loc[_rows() >= _LARGE].median(), 3),
        "Seconds a fold, median": (seconds.median(), 1),
        "Seconds a fold, at most": (seconds.max(), 1),
    }
    lines = [_line(["Mean accuracy"], accuracy, 2, accuracy.max())]
    lines += [_line([name], row, digits, row.min()) for name, (row, digits) in lowest.items()]
    return grid([f"{len(ratios)} held-out tables", *ratios], lines)


def held_out_gains() -> str:
    accuracies = by_dataset(_CLASSES)
    return differences(accuracies, [("WSNN", rival) for rival in accuracies.columns[1:]])


def held_out_ratios() -> str:
    ratios, is_large = _loss_ratios()["WSNN"], _rows() >= _LARGE
    sets = {"All": ratios, f"From {_LARGE:,} rows": ratios[is_large], "Smaller": ratios[~is_large]}
    return _ratio_table("Tables", sets)


def held_out_tests() -> str:
    """As a study of these tables would judge the weighted SNN, by each metric."""
    lines = []
    for study, name in ((_CLASSES, "log_loss"), (_NUMBERS, "rmse")):
        scores, metric = by_dataset(study, name), METRICS[name]
        tests = compare_across_datasets(scores, metric)
        for pair in tests.pairs[tests.pairs["model"] == "WSNN"].itertuples():
            record = f"{pair.wins}–{pair.ties}–{pair.losses}"
            cells = [metric.title, pair.other, record, p_value(pair.p)]
            lines.append(Line(cells, (3,) if pair.better else ()))
    return grid(["Metric", "WSNN against", "Won–tied–lost", "Holm's p"], lines, 2)


def _ratio_table(header: str, sets: dict[str, pd.Series]) -> str:
    lines = []
    for name, own in sets.items():
        low, high = np.exp(stats.ttest_1samp(np.log(own), 0).confidence_interval())
        mean = f"{stats.gmean(own):.2f} ({low:.2f} to {high:.2f})"
        lines.append([name, mean, f"{own.median():.3f}", f"{(own < 1).sum()}–{(own > 1).sum()}"])
    return grid([header, "Geometric mean (95%)", "Median", "Won–lost"], lines)


def _rmse_ratios() -> pd.DataFrame:
    errors = by_dataset(_NUMBERS, "rmse")
    return errors.div(errors["CatBoost"], axis=0)


def regression_headline() -> str:
    ratios, seconds = _rmse_ratios().median(), _seconds(_NUMBERS).median()
    lines = [
        _line(["RMSE over CatBoost's, median"], ratios, 3, ratios.min()),
        _line(["Seconds a fold, median"], seconds, 1, seconds.min()),
    ]
    return grid([f"{len(_rmse_ratios())} held-out numeric targets", *ratios.index], lines)


def regression_rmse() -> str:
    errors, lines = by_dataset(_NUMBERS, "rmse"), []
    coverage = pd.read_csv(COVERAGE_FILE, index_col="table")["coverage"]
    for name, rows in _rows(_NUMBERS).items():
        own = errors.loc[name]
        line = _line([name, f"{rows:,}"], own, max(3 - int(np.log10(own.min())), 0), own.min())
        lines.append(Line([*line.cells, f"{coverage[name]:.1f}%"], line.bold))
    return grid(["Table", "Rows", *errors, "WSNN's intervals cover"], lines)


def regression_ratios() -> str:
    errors = by_dataset(_NUMBERS, "rmse")
    sets = {rival: errors["WSNN"] / errors[rival] for rival in errors.columns[1:]}
    return _ratio_table("WSNN's RMSE over that of", sets)


TABLES = [
    regression_headline,
    regression_rmse,
    regression_ratios,
    held_out_headline,
    held_out_accuracy,
    held_out_log_loss,
    held_out_gains,
    held_out_ratios,
    held_out_tests,
]
