"""What `check` shows of a model file. It is read as plain JSON, so nothing is built or imported."""

import zipfile
from pathlib import Path
from typing import Any

from dsnn_bench.core.errors import listing
from dsnn_bench.deploy.migrations import SCHEMA, with_present_names
from dsnn_bench.deploy.model_file import blaming, read_file, schema_of, stated, untrusted_types
from dsnn_bench.deploy.trusted_types import trust_options
from dsnn_bench.report.tables import Line, TextTable
from dsnn_bench.report.wording import imputation_phrase
from dsnn_bench.table.features import FEATURE_TYPES

_TYPE_NAMES = {feature.__name__: name for name, feature in FEATURE_TYPES.items()}
_UNRECORDED = "not recorded by the release that saved it"


def is_model_file(path: Path) -> bool:
    """Tell a model file from a spec by its suffix or, under any other name, by its content."""
    if path.suffix.lower() == ".skops":
        return True
    return (
        path.is_file() and zipfile.is_zipfile(path) and SCHEMA in zipfile.ZipFile(path).namelist()
    )


def describe_model_file(path: Path) -> list[TextTable]:
    stored = read_file(path)
    with blaming(str(path)):
        schema = schema_of(stored, str(path))
        facts = _facts(schema)
        if types := untrusted_types(with_present_names(stored)):
            facts["Code"] = f"it runs code that is not built in, and needs {trust_options(types)}"
        lines = [Line([name, text]) for name, text in facts.items()]
        return [TextTable(str(path), ["Model file", ""], 2, lines), _columns(schema)]


def _facts(schema: Any) -> dict[str, str]:
    origin, classes = stated(schema, "origin"), stated(schema, "classes")
    kind = f"one of {listing(classes)}" if classes else "a number"
    facts = {
        "Model": f"{origin['label']}, with {imputation_phrase(origin['imputation'])}",
        "Experiment": origin["experiment"],
        "Target": f"{origin.get('target') or stated(schema, 'target')}, which is {kind}",
    }
    if weights := origin.get("weights"):
        facts["Weights"] = f"its training rows were weighted by {weights}"
    if (threshold := stated(schema, "threshold")) is not None:
        positive = classes[stated(schema, "positive")]
        facts["Threshold"] = f"it predicts {positive} from a probability of {threshold:.4g} upwards"
    score = origin.get("score", _UNRECORDED)
    return facts | {
        "Score": score or "none; to record one, use `run` before `fit`",
        "Training rows": _rows(origin, has_prototypes=bool(stated(schema, "prototypes"))),
        "Libraries": ", ".join(f"{name} {version}" for name, version in origin["versions"].items()),
    }


def _rows(origin: dict[str, Any], *, has_prototypes: bool) -> str:
    advice = "so share it only as you would share the data"
    if "rows" not in origin:
        return f"it holds some, {advice}" if has_prototypes else f"{_UNRECORDED}; it may hold some"
    if not origin["rows_held"]:
        return f"it holds none of the {origin['rows']:,}"
    count = f"{'' if origin['rows_held_is_exact'] else 'up to '}{origin['rows_held']:,}"
    return f"it holds {count} of the {origin['rows']:,}, {advice}"


def _columns(schema: Any) -> TextTable:
    read = stated(schema, "estimator", "schema_")
    extents = stated(schema, "profile", "extents") or {}
    lines = []
    for name, feature in zip(read["names"], read["features"], strict=True):
        values = listing(feature.get("levels") or ())
        if extent := extents.get(name):
            values = f"{extent['least']:g} to {extent['most']:g}"
        kind = _TYPE_NAMES.get(feature["__class__"], feature["__class__"])
        lines.append(Line([name, kind, values]))
    return TextTable(
        "The columns that it needs", ["Column", "Type", "Values in training"], 3, lines
    )
