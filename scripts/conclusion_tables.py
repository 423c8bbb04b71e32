"""The thesis's five conclusions under both recipes, and what sets the recipes apart."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from dsnn_bench.core.arrays import Floats
from scripts.stored import (
    Folds,
    folds,
    grid,
    grid_folds,
    interval,
    margin_of_error,
    run,
    runs_in,
    tested_share,
)
from scripts.thesis_tables import MODELS, NETWORKS, SETTINGS, title

RECIPES = {"As written": "as_written/{}", "Ours": "{}"}


def _under_both(dataset: str, differences: Callable[..., Folds], *given: str) -> list[str]:
    """`differences` takes a run's name, then what is `given`."""
    names = [recipe.format(dataset) for recipe in RECIPES.values()]
    return [interval(differences(name, *given), tested_share(run(name))) for name in names]


def _lead(name: str, imputation: str, first: str, second: str) -> Folds:
    return folds(name, imputation, first).less(folds(name, imputation, second))


def depth() -> str:
    lines = [[title(d, i), *_under_both(d, _lead, i, "DSNN", "SNN")] for d, i in SETTINGS]
    return grid(["DSNN − SNN", *RECIPES], lines)


def _gain(name: str, imputation: str, model: str) -> Floats:
    accuracies = grid_folds(name, imputation, model).set_index("prototypes")["accuracy"]
    return accuracies["30%"].to_numpy() - accuracies["10%"].to_numpy()


def more_prototypes() -> str:
    def excess(name: str, imputation: str) -> Folds:
        return Folds(_gain(name, imputation, "DSNN") - _gain(name, imputation, "SNN"))

    lines = []
    for dataset, imputation in SETTINGS:
        names = [recipe.format(dataset) for recipe in RECIPES.values()]
        written, ours = (
            ", ".join(f"{_gain(name, imputation, m).mean():+.1f}" for m in ("DSNN", "SNN"))
            for name in names
        )
        first, second = _under_both(dataset, excess, imputation)
        lines.append([title(dataset, imputation), written, first, ours, second])
    headers = [f"{recipe}: {part}" for recipe in RECIPES for part in ("DSNN, SNN", "difference")]
    return grid(["Gain from 10% to 30%", *headers], lines)


def against_mlp() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        for model in ("SNN", "DSNN") if dataset in ("pima", "australian") else ():
            scaled = folds(f"audit/audit_{dataset}", imputation, "MLP scaled")
            control = interval(
                folds(dataset, imputation, model).less(scaled), tested_share(run(dataset))
            )
            leads = _under_both(dataset, _lead, imputation, model, "MLP")
            lines.append([title(dataset, imputation), f"{model} − MLP", *leads, control])
    return grid(["Dataset", "Difference", *RECIPES, "Ours, MLP scaled"], lines, 2)


def mlp_rate() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        written = f"as_written/{dataset}"
        slow, fast = (folds(name, imputation, "MLP") for name in (written, f"mlp_rate/{dataset}"))
        leads = [
            interval(folds(written, imputation, model).less(fast), tested_share(run(written)))
            for model in ("SNN", "DSNN")
        ]
        lines.append([title(dataset, imputation), slow.scores.mean(), fast.scores.mean(), *leads])
    headers = ["MLP at 0.03", "MLP at 0.1", "SNN − MLP at 0.1", "DSNN − MLP at 0.1"]
    return grid(["As written", *headers], lines)


def closest_against_mean() -> str:
    def gain(name: str, model: str) -> Folds:
        return folds(name, "closest", model).less(folds(name, "mean", model))

    lines = []
    for dataset in ("pima", "house_votes"):
        for model in MODELS:
            alone = [interval(gain(dataset, model), tested_share(run(dataset)))] * len(RECIPES)
            cells = _under_both(dataset, gain, model) if model in NETWORKS else alone
            lines.append([dataset, model, *cells])
    return grid(["Closest − mean", "Model", *RECIPES], lines, 2)


def _time_ratio(name: str, model: str) -> str:
    timings = pd.DataFrame(run(name).run["timings"]["models"]).set_index("model")["fold_seconds"]
    mlp, other = (np.sum(timings.loc[[label]].tolist(), axis=0) for label in ("MLP", model))
    logs = np.log(mlp / other)
    ratio, low, high = np.exp(logs.mean() + margin_of_error(logs) * np.array([0, -1, 1]))
    return f"{ratio:.2f} ({low:.2f} to {high:.2f})"


def training_time() -> str:
    lines = [
        [
            dataset,
            f"MLP / {model}",
            *(_time_ratio(r.format(dataset), model) for r in RECIPES.values()),
        ]
        for dataset in ("car", "house_votes")
        for model in ("SNN", "DSNN")
    ]
    return grid(["Dataset", "Time", *RECIPES], lines, 2)


def additions() -> str:
    runs, lines = runs_in("additions"), []
    for label in runs[0].summary["model"]:
        cells = []
        for found in runs:
            name, imputation = f"additions/{found.name}", found.summary["imputation"][0]
            if "+" in label:
                gains = _lead(name, imputation, label, label.split()[0])
                cells.append(
                    f"{gains.scores.mean():+.1f} ± {gains.margin(tested_share(found)):.1f}"
                )
            else:
                cells.append(f"{folds(name, imputation, label).scores.mean():.1f}")
        lines.append([label if "+" in label else f"{label} as written", *cells])
    return grid(["Model", *(found.name for found in runs)], lines)


def pilot() -> str:
    lines = []
    for model in ("DSNN", "MLP"):
        names = [f"pilot/{found.name}" for found in runs_in("pilot")]
        fits = pd.concat(grid_folds(name, "none", model, "log_loss") for name in names)
        for sd, own in fits.groupby("initial_sd"):
            losses = own.groupby("learning_rate")["log_loss"].mean()
            cells = [f"{loss:.3f} at {rate:g}" for rate, loss in losses.items()]
            lines.append([model, f"{sd:g}", *cells])
    return grid(["Model", "Starting SD", "Mean log loss at each rate", "", "", ""], lines, 2)


TABLES = [
    depth,
    more_prototypes,
    against_mlp,
    mlp_rate,
    closest_against_mean,
    training_time,
    additions,
    pilot,
]
