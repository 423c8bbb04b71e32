"""The thesis's figures beside ours, the audit's experiments, and the thesis's conclusions."""

import json

import pandas as pd

from dsnn_bench.report.tables import Line
from dsnn_bench.report.wording import marked
from scripts.stored import grid, lead, row, run

SETTINGS = [
    ("pima", "mean"),
    ("pima", "closest"),
    ("car", "none"),
    ("cmc", "none"),
    ("house_votes", "mean"),
    ("house_votes", "closest"),
    ("australian", "none"),
]
MODELS = ["SNN", "DSNN", "MLP", "KNN", "RF"]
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


def _title(dataset: str, imputation: str) -> str:
    return dataset if imputation == "none" else f"{dataset}, {imputation}"


def _audit(dataset: str) -> str:
    return f"audit/audit_{dataset}"


def _scaled(dataset: str, imputation: str, model: str) -> tuple[str, str, str]:
    """Where the audit has no scaled form of a model, scaling would change none of its inputs."""
    if f"{model} scaled" in set(run(_audit(dataset)).summary["model"]):
        return _audit(dataset), imputation, f"{model} scaled"
    return dataset, imputation, model


def headline() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        rows = [row(dataset, imputation, model) for model in MODELS]
        cells = [f"{found['accuracy']:.1f} ({found['reported']:.1f})" for found in rows]
        best = max(range(len(rows)), key=lambda index: rows[index]["accuracy"])
        lines.append(Line([_title(dataset, imputation), *cells], (best + 1,)))
    return grid(["Dataset, imputation", *MODELS], lines)


def _experiments(dataset: str, imputation: str, model: str) -> dict[str, float]:
    if imputation == "closest":
        name = _audit(f"{dataset}_imputation")
        return {
            marked(words, True): row(name, leak, model)["accuracy"]
            for leak, words in _LEAKS.items()
        }
    rows = {label: row(_audit(dataset), imputation, label) for label in _CAUSES[dataset, model]}
    return {marked(label, found["leaky"]): found["accuracy"] for label, found in rows.items()}


def cells() -> str:
    lines = []
    for dataset, imputation in SETTINGS:
        for model in MODELS:
            found = row(dataset, imputation, model)
            cause, figures = "", ["", ""]
            if found["verdict"] != "reproduced":
                tried = pd.Series(_experiments(dataset, imputation, model))
                cause = (tried - found["reported"]).abs().idxmin()
                figures = [f"{tried[cause]:.2f}", f"{tried[cause] - found['reported']:+.2f}"]
            ours = [f"{found['reported']:.2f}", f"{found['accuracy']:.2f}"]
            lines.append(
                [_title(dataset, imputation), model, found["verdict"], cause, *ours, *figures]
            )
    headers = [
        "Dataset",
        "Model",
        "Verdict",
        "Nearest cause",
        "Published",
        "Ours",
        "With it",
        "Unexplained",
    ]
    return grid(headers, lines, 4)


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
        lines.append([_title(dataset, imputation), *figures])
    return grid(headers + [marked(other.name[1], other["leaky"]) for other in tried], lines)


def stopping_epoch() -> str:
    labels = ["DSNN at a fixed epoch", *_TEST_EPOCH]
    return _variants([("cmc", "none"), ("australian", "none")], "DSNN", labels)


def dsnn_components() -> str:
    return _variants([("car", "none"), ("cmc", "none")], "DSNN", ["DSNN without components"])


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
                lines.append([_title(dataset, imputation), label.split()[0], *figures])
    return grid(
        ["Dataset", "Model", "Published", "As in our specs", "Scaled and one-hot"], lines, 2
    )


def _gain_from_prototypes(dataset: str, imputation: str, model: str) -> str:
    folds = (
        run(dataset).folds.set_index(["imputation", "model"]).sort_index().loc[imputation, model]
    )
    means = (
        folds["accuracy"].groupby([json.loads(p)["prototypes"] for p in folds["parameters"]]).mean()
    )
    return f"{means['30%'] - means['10%']:+.1f}"


def depth() -> str:
    lines = [
        [
            _title(*setting),
            lead((*setting, "DSNN"), (*setting, "SNN")),
            *(_gain_from_prototypes(*setting, model) for model in ("SNN", "DSNN")),
        ]
        for setting in SETTINGS
    ]
    return grid(["Dataset", "DSNN − SNN", "SNN, 10% to 30%", "DSNN, 10% to 30%"], lines)


def against_mlp() -> str:
    lines = [
        [
            _title(*setting),
            *(lead((*setting, m), _scaled(*setting, "MLP")) for m in ("SNN", "DSNN")),
        ]
        for setting in SETTINGS
        if setting[0] in ("pima", "australian")
    ]
    return grid(["Dataset", "SNN − scaled MLP", "DSNN − scaled MLP"], lines)


def closest_against_mean() -> str:
    lines = [
        [
            dataset,
            *(lead(_scaled(dataset, "closest", m), _scaled(dataset, "mean", m)) for m in MODELS),
        ]
        for dataset in ("pima", "house_votes")
    ]
    return grid(["Closest − mean", *MODELS], lines)


def training_time() -> str:
    lines = []
    for dataset in dict(SETTINGS):
        seconds = (
            pd.DataFrame(run(dataset).run["timings"]["models"]).groupby("model")["seconds"].sum()
        )
        lines.append([dataset, seconds["MLP"] / seconds["SNN"], seconds["MLP"] / seconds["DSNN"]])
    return grid(["Dataset", "MLP's time over SNN's", "MLP's time over DSNN's"], lines)


TABLES = [
    *(headline, cells, target_in_imputation, stopping_epoch, dsnn_components, mlp_optimiser),
    *(snn_on_car, scaling, depth, against_mlp, closest_against_mean, training_time),
]
