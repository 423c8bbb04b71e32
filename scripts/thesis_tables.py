"""The thesis's figures beside ours, and the audit's experiments."""

import pandas as pd

from dsnn_bench.report.tables import Line
from dsnn_bench.report.wording import marked
from scripts.stored import grid, grid_folds, row, run

SETTINGS = [
    ("pima", "mean"),
    ("pima", "closest"),
    ("car", "none"),
    ("cmc", "none"),
    ("house_votes", "mean"),
    ("house_votes", "closest"),
    ("australian", "none"),
]
NETWORKS = ["SNN", "DSNN", "MLP"]
MODELS = [*NETWORKS, "KNN", "RF"]
_VERDICT_MARKS = {"reproduced": "", "higher": " ↑", "lower": " ↓"}
_LEAKS = {"leaky_class_donor": "same-class donor", "leaky_class_mean": "class mean"}
_SGD = [f"MLP by SGD at {rate}" for rate in (0.01, 0.1, 1)]
_TEST_EPOCH = ["DSNN at the best test epoch"]
_CAUSES = {
    ("pima", "MLP"): _SGD,
    ("australian", "MLP"): _SGD,
    ("car", "SNN"): ["SNN squared", "SNN by gradient", "SNN squared by gradient"],
    ("cmc", "DSNN"): _TEST_EPOCH,
    ("australian", "DSNN"): _TEST_EPOCH,
}


def title(dataset: str, imputation: str) -> str:
    return dataset if imputation == "none" else f"{dataset}, {imputation}"


def _audit(dataset: str) -> str:
    return f"audit/audit_{dataset}"


def _descent() -> pd.Series:
    fits = grid_folds(_audit("car_descent"), "none", "SNN")
    return fits.groupby(["learning_rate", "epochs"])["accuracy"].mean()


def headline() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        rows = [row(dataset, imputation, model) for model in MODELS]
        cells = [f"{found['accuracy']:.1f} ({found['reported']:.1f})" for found in rows]
        best = max(range(len(rows)), key=lambda index: rows[index]["accuracy_corrected"])
        lines.append(Line([title(dataset, imputation), *cells], (best + 1,)))
    return grid(["Dataset, imputation", *MODELS], lines)


def _experiments(dataset: str, imputation: str, model: str) -> dict[str, float]:
    if imputation == "closest":
        name = _audit(f"{dataset}_imputation")
        return {
            marked(words, True): row(name, leak, model)["accuracy"]
            for leak, words in _LEAKS.items()
        }
    rows = {label: row(_audit(dataset), imputation, label) for label in _CAUSES[dataset, model]}
    tried = {marked(label, found["leaky"]): found["accuracy"] for label, found in rows.items()}
    if (dataset, model) == ("car", "SNN"):
        for (rate, epochs), accuracy in _descent().items():
            tried[f"plain descent at {rate:g} for {epochs} epochs"] = accuracy
    return tried


def side_by_side() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        for model in MODELS:
            ours = row(dataset, imputation, model)
            written = row(f"as_written/{dataset}", imputation, model) if model in NETWORKS else ours
            figures = [
                f"{found['accuracy']:.2f}" + _VERDICT_MARKS[found["verdict"]]
                for found in (written, ours)
            ]
            lines.append([title(dataset, imputation), model, f"{ours['reported']:.2f}", *figures])
    return grid(["Dataset", "Model", "Published", "As written", "Ours"], lines, 2)


def causes() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        for model in MODELS:
            if (found := row(dataset, imputation, model))["verdict"] != "reproduced":
                gaps = pd.Series(_experiments(dataset, imputation, model)) - found["reported"]
                cause = gaps.abs().idxmin()
                figures = [
                    f"{gap:+.2f}" for gap in (found["accuracy"] - found["reported"], gaps[cause])
                ]
                lines.append([title(dataset, imputation), model, cause, *figures])
    return grid(["Dataset", "Model", "Nearest cause", "Our gap", "The gap with it"], lines, 3)


def target_in_imputation() -> str:
    lines = []
    for dataset in ("pima", "house_votes"):
        for model in MODELS:
            found, leaks = row(dataset, "closest", model), _experiments(dataset, "closest", model)
            lines.append([dataset, model, found["reported"], found["accuracy"], *leaks.values()])
    headers = [
        "Dataset",
        "Model",
        "Published",
        "Closest",
        *(marked(w, True) for w in _LEAKS.values()),
    ]
    return grid(headers, lines, 2)


def _variants(cells: list[tuple[str, str]], model: str, labels: list[str]) -> str:
    headers, lines = ["Dataset", "Published", f"Our {model}"], []
    for dataset, imputation in cells:
        found = row(dataset, imputation, model)
        tried = [row(_audit(dataset), imputation, label) for label in labels]
        figures = [found["reported"], found["accuracy"], *(other["accuracy"] for other in tried)]
        lines.append([title(dataset, imputation), *figures])
    return grid(headers + [marked(other.name[1], other["leaky"]) for other in tried], lines)


def stopping_epoch() -> str:
    labels = ["DSNN at a fixed epoch", *_TEST_EPOCH]
    return _variants([("cmc", "none"), ("australian", "none")], "DSNN", labels)


def mlp_optimiser() -> str:
    return _variants([("pima", "mean"), ("australian", "none")], "MLP", [*_SGD, "MLP scaled"])


def snn_on_car() -> str:
    return _variants([("car", "none")], "SNN", _CAUSES["car", "SNN"])


def scaling() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        for label in ("KNN scaled", "MLP scaled", "RF one-hot"):
            if label in set(run(_audit(dataset)).summary["model"]) and imputation != "closest":
                found, other = (
                    row(dataset, imputation, label.split()[0]),
                    row(_audit(dataset), imputation, label),
                )
                figures = [found["reported"], found["accuracy"], other["accuracy"]]
                lines.append([title(dataset, imputation), label.split()[0], *figures])
    return grid(
        ["Dataset", "Model", "Published", "As in our specs", "Scaled and one-hot"], lines, 2
    )


def undertraining() -> str:
    means = _descent().unstack()
    lines = [[f"{rate:g}", *accuracies] for rate, accuracies in means.iterrows()]
    return grid(["Rate", *(f"{epochs} epochs" for epochs in means)], lines)


TABLES = [
    *(headline, side_by_side, causes, target_in_imputation, stopping_epoch, mlp_optimiser),
    *(snn_on_car, undertraining, scaling),
]
