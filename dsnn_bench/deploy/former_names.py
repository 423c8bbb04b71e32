"""Model files name our classes and their attributes. This keeps the files of every release loading.

A stored class is found among the trusted types by its name alone, so it may move to any module.
After renaming a class or a fitted attribute, add it to `FORMER_NAMES`.
"""

import io
import json
import zipfile
from typing import Any

from dsnn_bench.deploy.trusted_types import TRUSTED_TYPES

FORMER_NAMES = {
    "Band": "ColumnGroup",
    "Errors": "ErrorDistribution",
    "KNNClassifier.labels_": "y_",
    "KNNClassifier.search_": "finder_",
    "KNNRegressor.search_": "finder_",
    "Scale": "RankAndSize",
    "Sheet": "Lattice",
    "Sheet.bands": "groups",
    "SimilarityLayer.places": "indices",
    "SOMClassifier.sheet_": "lattice_",
}
"""Maps a class or an attribute, as a model file names it, to its present name."""

_PACKAGE = "dsnn_bench."
_PATHS = {path.rpartition(".")[2]: path for path in TRUSTED_TYPES if path.startswith(_PACKAGE)}
SCHEMA = "schema.json"


def present_name(path: str) -> str:
    """Return the present import path of the class that a model file calls `path`."""
    if not path.startswith(_PACKAGE):
        return path
    name = path.rpartition(".")[2]
    return _PATHS.get(FORMER_NAMES.get(name, name), path)


def with_present_names(stored: bytes) -> bytes:
    """Copy a skops archive with present names in its schema. Nothing in it is built or imported."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(stored)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == SCHEMA:
                content = json.dumps(json.loads(content, object_hook=_renamed)).encode()
            new.writestr(name, content)
    return copy.getvalue()


def _renamed(node: dict[str, Any]) -> dict[str, Any]:
    """Update the class and attribute names in one node of a skops schema, if the class is ours."""
    if node.get("__loader__") != "ObjectNode" or not node["__module__"].startswith(_PACKAGE):
        return node
    stored_class = node["__class__"]
    path = present_name(f"{node['__module__']}.{stored_class}")
    node["__module__"], _, node["__class__"] = path.rpartition(".")
    state = node["content"]
    if state["__loader__"] == "DictNode":  # Otherwise the object has no attributes.
        state["content"] = {
            FORMER_NAMES.get(f"{stored_class}.{name}", name): value
            for name, value in state["content"].items()
        }
    return node
