"""Bring the content of an earlier format's model file to the present format.

The formats that were released are 1, 4, and every one from 5 on.
"""

from typing import Any

import numpy as np

from dsnn_bench.core.arrays import Array
from dsnn_bench.ingest.amounts import PERCENT
from dsnn_bench.learning.shapley import choose_references
from dsnn_bench.learning.wsnn.kernel_layer import KernelLayer
from dsnn_bench.learning.wsnn.stacking import Stack
from dsnn_bench.models.external import External
from dsnn_bench.models.foreign.frames import FrameStyle
from dsnn_bench.models.wsnn import WeightedSNNClassifier
from dsnn_bench.table.dataset import Conventions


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
