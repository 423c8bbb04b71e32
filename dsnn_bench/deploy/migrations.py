"""Bring an earlier release's model file to the present names and format.

The formats that were released are 1, 4, and every one from 5 on. A stored class is found among the
trusted types by its name alone, so it may move to any module. After renaming a class or a fitted
attribute, add it to `FORMER_NAMES`.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Array
from dsnn_bench.deploy.inspection import objects_within
from dsnn_bench.deploy.trusted_types import TRUSTED_TYPES
from dsnn_bench.ingest.numbers import PERCENT
from dsnn_bench.interpretation.shapley import choose_references
from dsnn_bench.learning.wsnn.kernel_layer import KernelLayer
from dsnn_bench.learning.wsnn.stacking import Stack
from dsnn_bench.models.external import External
from dsnn_bench.models.foreign.frames import FrameStyle
from dsnn_bench.models.wsnn import WeightedSNNClassifier
from dsnn_bench.table.dataset import Conventions
from dsnn_bench.table.estimator import TableEstimator
from dsnn_bench.table.features import Date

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


def migrated(content: dict[str, Any], version: int) -> dict[str, Any]:
    """Update the content of a file of this format version, in place, and return it."""
    estimator = content["estimator"]
    if version == 1:
        content["conventions"] = Conventions(content.pop("had_decimal_commas"))
        if prototypes := content["prototypes"]:
            prototypes["index"] = prototypes.pop("place")
        if isinstance(estimator, WeightedSNNClassifier):
            _stack_the_blend(estimator, prototypes["class"])
    if version == 4:
        conventions = vars(content["conventions"])
        in_percent = conventions.pop("in_percent").items()
        conventions["units"] = {name: PERCENT if has_sign else "" for name, has_sign in in_percent}
    if version < 5 and isinstance(estimator, External):
        # The estimator was trained on ordinal columns as categories, and must still get those.
        names_missing = estimator.__dict__.pop("names_missing_")
        estimator.style_ = FrameStyle(keeps_ordered_levels=True, names_missing=names_missing)
    if version < 6:  # A classifier held its own threshold.
        content["threshold"] = vars(estimator).pop("threshold_", None)
        content["positive"] = vars(estimator).pop("positive_", None)
        for item in objects_within(content):
            if isinstance(item, TableEstimator):
                item.constant_columns_ = {}
            elif isinstance(item, Date):  # New rows must be read as the training rows were.
                vars(item).update(utc=True, earliest_year=1969)
    return content


def _stack_the_blend(estimator: Any, prototype_classes: Array) -> None:
    """Convert a weighted SNN's readout of the scaled blend into a stack of that one layer."""
    readout, blend, prototypes = estimator.readout_, estimator.blend_, estimator.prototypes_
    weights = readout.weights / blend.peak
    layer = KernelLayer(blend, blend.points(prototypes), weights, readout.biases)
    estimator.stack_ = Stack((layer,), np.array([readout.sharpness]), np.zeros_like(readout.biases))
    estimator.references_ = choose_references(prototypes, prototype_classes, blend.between)
    estimator.columns_read_ = np.flatnonzero(blend.weights)
    del estimator.readout_
