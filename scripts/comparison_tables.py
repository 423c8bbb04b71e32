"""The comparisons of Belanche (2002), the benchmark, the ablation and the prototypes."""

import pandas as pd

from dsnn_bench.report.comparison_page import rank_table
from dsnn_bench.report.tables import Line, markdown_grid
from dsnn_bench.results.study_results import rank_models
from scripts.stored import ROOT, by_dataset, differences, grid, runs_in, seconds

_SPREAD = ["median", "min", "max"]


def _with_best_in_bold(accuracies: pd.DataFrame) -> str:
    everywhere = accuracies.dropna(axis=1)
    averages = everywhere.agg(["mean", "median"]).rename(str.capitalize)
    accuracies = pd.concat([accuracies, averages]).round(1)
    lines = [
        Line(
            [str(dataset), *("" if pd.isna(value) else f"{value:.1f}" for value in values)],
            tuple(index for index, value in enumerate(values, start=1) if value == values.max()),
        )
        for dataset, values in accuracies.iterrows()
    ]
    return grid(["Dataset", *accuracies], lines)


def _map_accuracies() -> pd.DataFrame:
    accuracies = by_dataset("slides").filter(regex="^(?!SVM)")
    majority = [found.details["baseline"]["accuracy"] for found in runs_in("slides")]
    return accuracies[sorted(accuracies)].assign(**{"Majority class": majority})


def maps() -> str:
    return _with_best_in_bold(_map_accuracies())


def topographic_errors() -> str:
    labels = by_dataset("slides").filter(regex="^(?!SVM)").dropna(axis=1).columns
    errors = pd.DataFrame(
        {
            label: found.label("none", label).artifacts["map"]["topographic_error"]
            for label in labels
        }
        for found in runs_in("slides")
    )
    shipped = errors[[(ROOT / f"datasets/{name}.csv").exists() for name in _map_accuracies().index]]
    lines = [
        [label, *(f"{e:.2f}" for e in (shipped[label].median(), *errors[label].agg(_SPREAD)))]
        for label in labels
    ]
    return grid(["Map", "Median, shipped datasets", "Median, all", "Lowest", "Highest"], lines)


def kernels() -> str:
    return _with_best_in_bold(by_dataset("slides").filter(regex="^SVM"))


def typing_gains() -> str:
    typed = ("4 Typed", "5 Chance", "6 Memory", "Shares (ours)")
    return differences(_map_accuracies(), [(label, "1 One-hot") for label in typed])


def training_gains() -> str:
    pairs = [(label, "Untrained typed") for label in ("4 Typed", "5 Chance", "6 Memory")]
    pairs += [("1 One-hot", "Untrained one-hot"), ("Shares (ours)", "Untrained shares")]
    pairs.append(("Untrained typed", "Majority class"))
    return differences(_map_accuracies(), pairs)


def kernel_gains() -> str:
    pairs = [("SVM Gower", f"SVM {kernel}") for kernel in ("RBF", "polynomial", "sigmoid")]
    return differences(by_dataset("slides"), pairs)


def benchmark() -> str:
    table = rank_table(rank_models(runs_in("benchmark")))
    models = table.headers[1:]
    losses = by_dataset("benchmark", "log_loss")[models].mean()
    cells = ["" if pd.isna(loss) else f"{loss:.3f}" for loss in losses]
    table.lines.append(Line(["Mean log loss", *cells], (losses.argmin() + 1,)))
    times = seconds("benchmark")[models]
    for name, row in {"median": times.median(), "at most": times.max()}.items():
        table.lines.append(Line([f"Seconds per fold, {name}", *(f"{time:.1f}" for time in row)]))
    return markdown_grid(table)


def benchmark_gains() -> str:
    accuracies = by_dataset("benchmark")
    return differences(accuracies, [("WSNN", rival) for rival in accuracies.columns[1:]])


def ablation() -> str:
    accuracies = by_dataset("ablation")
    return differences(
        accuracies, [(label, label.split()[0]) for label in accuracies if "+" in label]
    )


def prototype_methods() -> str:
    accuracies = by_dataset("prototypes")
    return differences(accuracies, [(label, "SNN k-means") for label in accuracies.columns[1:]])


TABLES = [
    *(maps, topographic_errors, typing_gains, training_gains, kernels, kernel_gains),
    *(benchmark, benchmark_gains, ablation, prototype_methods),
]
