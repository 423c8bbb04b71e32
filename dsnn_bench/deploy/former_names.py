"""Model files name our classes and their attributes. This keeps the files of every release loading.

After moving or renaming a class or an attribute, add it to `FORMER_NAMES`.
"""

import io
import json
import zipfile
from typing import Any

FORMER_NAMES: dict[str, str] = {
    "data.falloff": "table.falloff",
    "data.features": "table.features",
    "data.schema": "table.schema",
    "data.table": "table.table",
    "learning.autoencoder": "learning.network.autoencoder",
    "learning.kohonen": "learning.som.lattice",
    "learning.kohonen.Band": "learning.som.lattice.ColumnGroup",
    "learning.kohonen.Sheet": "learning.som.lattice.Lattice",
    "learning.kohonen.Sheet.bands": "groups",
    "learning.network": "learning.network.feedforward",
    "learning.projection": "learning.network.projection",
    "learning.readout": "learning.snn.readout",
    "learning.similarity_layer": "learning.snn.similarity_layer",
    "learning.similarity_layer.SimilarityLayer.places": "indices",
    "models.baselines.ForestClassifier": "models.forest.ForestClassifier",
    "models.baselines.ForestRegressor": "models.forest.ForestRegressor",
    "models.baselines.KNNClassifier": "models.knn.KNNClassifier",
    "models.baselines.KNNClassifier.labels_": "y_",
    "models.baselines.KNNRegressor": "models.knn.KNNRegressor",
    "models.baselines.LinearClassifier": "models.linear.LinearClassifier",
    "models.baselines.LinearRegressor": "models.linear.LinearRegressor",
    "models.baselines.PerceptronClassifier": "models.perceptron.PerceptronClassifier",
    "models.kohonen.SOMClassifier.sheet_": "lattice_",
    "similarity.blend": "learning.wsnn.blend",
    "similarity.distances": "learning.wsnn.distances",
}
"""Maps a former module or class to its present path, and a former attribute to its present name."""

_PACKAGE = "dsnn_bench."
SCHEMA = "schema.json"


def present_name(path: str) -> str:
    """Return the present import path of the class that a model file calls `path`."""
    if not path.startswith(_PACKAGE):
        return path
    former = path.removeprefix(_PACKAGE)
    module, _, name = former.rpartition(".")
    return _PACKAGE + FORMER_NAMES.get(former, f"{FORMER_NAMES.get(module, module)}.{name}")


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
    path = f"{node['__module__']}.{node['__class__']}"
    node["__module__"], _, node["__class__"] = present_name(path).rpartition(".")
    state = node["content"]
    if state["__loader__"] == "DictNode":  # Otherwise the object has no attributes.
        state["content"] = {
            FORMER_NAMES.get(f"{path.removeprefix(_PACKAGE)}.{name}", name): value
            for name, value in state["content"].items()
        }
    return node
