"""The slides' comparisons, the contest and the ablation."""

import pandas as pd
from scipy import stats

from dsnn_bench.report.comparison import rank_table
from dsnn_bench.report.tables import Line, markdown_grid
from dsnn_bench.report.wording import p_value
from dsnn_bench.scoring.ranking import rank_models
from scripts.stored import by_dataset, grid, runs_in


def _with_best_in_bold(accuracies: pd.DataFrame) -> str:
    everywhere = accuracies.dropna(axis=1)
    accuracies = pd.concat([accuracies, everywhere.mean().to_frame("Mean").T]).round(1)
    lines = [
        Line(
            [str(table), *("" if pd.isna(value) else f"{value:.1f}" for value in values)],
            tuple(index for index, value in enumerate(values, start=1) if value == values.max()),
        )
        for table, values in accuracies.iterrows()
    ]
    return grid(["Table", *accuracies], lines)


def _differences(accuracies: pd.DataFrame, pairs: list[tuple[str, str]]) -> str:
    lines = []
    for first, second in pairs:
        gains = (accuracies[first] - accuracies[second]).round(6)
        record = f"{(gains > 0).sum()}–{(gains < 0).sum()}"
        p = p_value(stats.wilcoxon(gains).pvalue)
        lines.append([first, second, f"{gains.mean():+.2f}", record, p])
    return grid(["Model", "Against", "Mean gain", "Tables won–lost", "Wilcoxon's p"], lines, 2)


def maps() -> str:
    return _with_best_in_bold(by_dataset("slides").filter(regex=r"^\d"))


def kernels() -> str:
    return _with_best_in_bold(by_dataset("slides", "corrected").filter(regex="^SVM"))


def typing_gains() -> str:
    accuracies = (
        by_dataset("slides")
        .filter(regex=r"^\d")
        .join(by_dataset("slides", "corrected").filter(regex="^SVM"))
    )
    pairs = [(variant, "1 One-hot") for variant in ("4 Typed", "5 Chance", "6 Memory")]
    return _differences(
        accuracies, [*pairs, ("SVM Gower", "SVM RBF"), ("SVM Gower", "SVM polynomial")]
    )


def contest() -> str:
    table = rank_table(rank_models(runs_in("fair")))
    losses = by_dataset("fair", "log_loss").mean()
    cells = ["" if pd.isna(loss) else f"{loss:.3f}" for loss in losses]
    table.lines.append(Line(["Mean log loss", *cells], (losses.argmin() + 1,)))
    for line in table.lines:
        line.cells[0] = line.cells[0].removeprefix("fair_")
    return markdown_grid(table)


def contest_headline() -> str:
    header, rule, *rows = contest().splitlines(keepends=True)
    return "".join([header.replace("Table", "Eleven tables"), rule, *rows[-3:]])


def contest_gains() -> str:
    accuracies = by_dataset("fair")
    return _differences(accuracies, [("WSNN", rival) for rival in accuracies.columns[1:]])


def ablation() -> str:
    accuracies = by_dataset("ablation")
    return _differences(
        accuracies, [(label, label.split()[0]) for label in accuracies if "+" in label]
    )


TABLES = [maps, kernels, typing_gains, contest, contest_headline, contest_gains, ablation]
