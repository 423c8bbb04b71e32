"""The comparisons of Belanche (2002), the benchmark and the ablation."""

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
            [str(dataset), *("" if pd.isna(value) else f"{value:.1f}" for value in values)],
            tuple(index for index, value in enumerate(values, start=1) if value == values.max()),
        )
        for dataset, values in accuracies.iterrows()
    ]
    return grid(["Dataset", *accuracies], lines)


def _differences(accuracies: pd.DataFrame, pairs: list[tuple[str, str]]) -> str:
    lines = []
    for first, second in pairs:
        gains = (accuracies[first] - accuracies[second]).round(6)
        record = f"{(gains > 0).sum()}–{(gains < 0).sum()}"
        p = p_value(stats.wilcoxon(gains).pvalue)
        lines.append([first, second, f"{gains.mean():+.2f}", record, p])
    return grid(["Model", "Against", "Mean gain", "Datasets won–lost", "Wilcoxon's p"], lines, 2)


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


def benchmark() -> str:
    table = rank_table(rank_models(runs_in("benchmark")))
    losses = by_dataset("benchmark", "log_loss").mean()
    cells = ["" if pd.isna(loss) else f"{loss:.3f}" for loss in losses]
    table.lines.append(Line(["Mean log loss", *cells], (losses.argmin() + 1,)))
    return markdown_grid(table)


def benchmark_headline() -> str:
    header, rule, *rows = benchmark().splitlines(keepends=True)
    return "".join([header.replace("Dataset", "Eleven datasets"), rule, *rows[-3:]])


def benchmark_gains() -> str:
    accuracies = by_dataset("benchmark")
    return _differences(accuracies, [("WSNN", rival) for rival in accuracies.columns[1:]])


def ablation() -> str:
    accuracies = by_dataset("ablation")
    return _differences(
        accuracies, [(label, label.split()[0]) for label in accuracies if "+" in label]
    )


TABLES = [maps, kernels, typing_gains, benchmark, benchmark_headline, benchmark_gains, ablation]
