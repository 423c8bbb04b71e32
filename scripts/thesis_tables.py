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


def _title(table: str, imputation: str) -> str:
    return table if imputation == "none" else f"{table}, {imputation}"


def _audit(table: str) -> str:
    return f"audit/audit_{table}"


def _scaled(table: str, imputation: str, model: str) -> tuple[str, str, str]:
    """Where the audit has no scaled form of a model, scaling would change none of its inputs."""
    if f"{model} scaled" in set(run(_audit(table)).summary["model"]):
        return _audit(table), imputation, f"{model} scaled"
    return table, imputation, model


def headline() -> str:
    lines = []
    for table, imputation in SETTINGS:
        rows = [row(table, imputation, model) for model in MODELS]
        cells = [f"{found['accuracy']:.1f} ({found['reported']:.1f})" for found in rows]
        best = max(range(len(rows)), key=lambda index: rows[index]["accuracy"])
        lines.append(Line([_title(table, imputation), *cells], (best + 1,)))
    return grid(["Table, imputation", *MODELS], lines)


def _experiments(table: str, imputation: str, model: str) -> dict[str, float]:
    if imputation == "closest":
        name = _audit(f"{table}_imputation")
        return {
            marked(words, True): row(name, leak, model)["accuracy"]
            for leak, words in _LEAKS.items()
        }
    rows = {label: row(_audit(table), imputation, label) for label in _CAUSES[table, model]}
    return {marked(label, found["leaky"]): found["accuracy"] for label, found in rows.items()}


def cells() -> str:
    lines = []
    for table, imputation in SETTINGS:
        for model in MODELS:
            found = row(table, imputation, model)
            cause, figures = "", ["", ""]
            if found["verdict"] != "reproduced":
                tried = pd.Series(_experiments(table, imputation, model))
                cause = (tried - found["reported"]).abs().idxmin()
                figures = [f"{tried[cause]:.2f}", f"{tried[cause] - found['reported']:+.2f}"]
            ours = [f"{found['reported']:.2f}", f"{found['accuracy']:.2f}"]
            lines.append(
                [_title(table, imputation), model, found["verdict"], cause, *ours, *figures]
            )
    headers = [
        "Table",
        "Model",
        "Verdict",
        "Nearest cause",
        "Published",
        "Ours",
        "With it",
        "Unexplained",
    ]
    return grid(headers, lines, 4)


def label_in_imputation() -> str:
    lines = []
    for table in ("pima", "house_votes"):
        for model in MODELS:
            found, leaks = row(table, "closest", model), _experiments(table, "closest", model)
            lines.append([table, model, found["reported"], found["accuracy"], *leaks.values()])
    headers = [
        "Table",
        "Model",
        "Published",
        "Closest",
        *(marked(w, True) for w in _LEAKS.values()),
    ]
    return grid(headers, lines, 2)


def _variants(cells: list[tuple[str, str]], model: str, labels: list[str]) -> str:
    headers, lines = ["Table", "Published", f"Our {model}"], []
    for table, imputation in cells:
        found = row(table, imputation, model)
        tried = [row(_audit(table), imputation, label) for label in labels]
        figures = [found["reported"], found["accuracy"], *(other["accuracy"] for other in tried)]
        lines.append([_title(table, imputation), *figures])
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
    for table, imputation in SETTINGS:
        for label in ("KNN scaled", "MLP scaled", "RF one-hot"):
            if label in set(run(_audit(table)).summary["model"]) and imputation != "closest":
                found, other = (
                    row(table, imputation, label.split()[0]),
                    row(_audit(table), imputation, label),
                )
                figures = [found["reported"], found["accuracy"], other["accuracy"]]
                lines.append([_title(table, imputation), label.split()[0], *figures])
    return grid(["Table", "Model", "Published", "As in our specs", "Scaled and one-hot"], lines, 2)


def _gain_from_prototypes(table: str, imputation: str, model: str) -> str:
    folds = run(table).folds.set_index(["imputation", "model"]).sort_index().loc[imputation, model]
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
    return grid(["Table", "DSNN − SNN", "SNN, 10% to 30%", "DSNN, 10% to 30%"], lines)


def against_mlp() -> str:
    lines = [
        [
            _title(*setting),
            *(lead((*setting, m), _scaled(*setting, "MLP")) for m in ("SNN", "DSNN")),
        ]
        for setting in SETTINGS
        if setting[0] in ("pima", "australian")
    ]
    return grid(["Table", "SNN − scaled MLP", "DSNN − scaled MLP"], lines)


def closest_against_mean() -> str:
    lines = [
        [table, *(lead(_scaled(table, "closest", m), _scaled(table, "mean", m)) for m in MODELS)]
        for table in ("pima", "house_votes")
    ]
    return grid(["Closest − mean", *MODELS], lines)


def training_time() -> str:
    lines = []
    for table in dict(SETTINGS):
        seconds = (
            pd.DataFrame(run(table).run["timings"]["models"]).groupby("model")["seconds"].sum()
        )
        lines.append([table, seconds["MLP"] / seconds["SNN"], seconds["MLP"] / seconds["DSNN"]])
    return grid(["Table", "MLP's time over SNN's", "MLP's time over DSNN's"], lines)


TABLES = [
    *(headline, cells, label_in_imputation, stopping_epoch, dsnn_components, mlp_optimiser),
    *(snn_on_car, scaling, depth, against_mlp, closest_against_mean, training_time),
]
