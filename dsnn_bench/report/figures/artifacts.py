"""The figures of a model's own parts: its Kohonen map, or its feature weights."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report.figures import layout
from dsnn_bench.report.figures.canvas import COLOURS, DASHED, INK, SHADE, Plot
from dsnn_bench.report.labels import titled_labels
from dsnn_bench.results.run_results import Results

_MOST_WEIGHTS = 30
_MARKERS = "os^xD+v*P"
"""There is one more marker than there are colours, so that 72 classes differ in one of the two."""
_MAP_WIDTH = 1.5


def artifact_plots(results: Results) -> Iterator[Plot]:
    for imputation, model, stem, title in titled_labels(results):
        artifacts = results.label(imputation, model).artifacts
        if lattice := artifacts.get("map"):
            caption = (
                f"{title}: the Kohonen map of the first training fold. Similar rows go to nearby "
                "units. Look for regions of one class on the left, and for dark borders between "
                "clusters on the right."
            )
            paint = partial(_paint_map, lattice, list(results.task.classes), title)
            yield Plot(f"map-{stem}", caption, paint)
        if weights := artifacts.get("feature_weights"):
            caption = (
                f"{title}: each column's weight in the similarity of two rows, as learned in each "
                "training fold. These describe one layer, and importance describes the whole model."
            )
            yield Plot(f"weights-{stem}", caption, partial(_paint_weights, weights, title))


def _paint_map(lattice: dict[str, Any], classes: list[str], title: str, figure: Any) -> None:
    legend = layout.Legend(classes)
    height = _MAP_WIDTH + 2 * layout.LINE + layout.AXIS + legend.height
    layout.size_figure(figure, title, height + 0.1)
    by_class, by_distance = figure.subplots(1, 2)

    hits, unit_class = np.array(lattice["hits"]), np.array(lattice["classes"])
    side = len(hits)
    row, column = np.meshgrid(range(side), range(side), indexing="ij")
    # A unit's marker fills from 15% to 90% of its cell, in proportion to the rows that it won.
    cell_area = (0.85 * layout.POINTS_PER_INCH * _MAP_WIDTH / side) ** 2
    areas = cell_area * (0.15 + 0.75 * hits / hits.max())
    handles = []
    for index, colour, marker in zip(range(len(classes)), cycle(COLOURS), cycle(_MARKERS)):
        won = (unit_class == index) & (hits > 0)
        style = {"color": colour, "marker": marker, "linewidths": 0.9 if marker in "x+" else 0}
        by_class.scatter(column[won], row[won], areas[won], **style)
        handles.append(by_class.scatter([], [], 25, **style))
    by_class.set(xlim=(-0.6, side - 0.4), ylim=(side - 0.4, -0.6), aspect="equal")
    by_class.set_title("Majority class;\narea shows rows won")
    by_class.set_xlabel(
        f"Quantisation error {lattice['quantization_error']:.3f}\n"
        f"Topographic error {lattice['topographic_error']:.3f}"
    )

    image = by_distance.imshow(lattice["u_matrix"], cmap="Greys")
    by_distance.set_title("U-matrix: dissimilarity\nto adjacent units")
    scale = by_distance.inset_axes((0.1, -0.09, 0.8, 0.05))
    figure.colorbar(image, cax=scale, orientation="horizontal")
    scale.locator_params(nbins=3)
    for axes in (by_class, by_distance):
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#BBBBBB")
    legend.add_to(figure, handles)


def _paint_weights(by_fold: dict[str, list[float]], title: str, figure: Any) -> None:
    weights = pd.DataFrame(by_fold)
    shares = 100 * weights.div(weights.sum(axis=1), axis=0)
    means = shares.mean().nlargest(_MOST_WEIGHTS)
    cut = f" (top {len(means)} of {weights.shape[1]})" if len(means) < weights.shape[1] else ""
    rows = layout.NamedRows(list(means.index), least=0.17)
    (axes,) = layout.stacked_panels(figure, title + cut, [""], rows.height, layout.legend_height(1))
    axes.barh(rows.positions, means, 0.12, color=SHADE, label="Mean")
    folds = shares[means.index].to_numpy()
    at = np.tile(rows.positions, len(folds))
    axes.plot(folds.ravel(), at, "|", color=INK, ms=4, alpha=0.5, label="Folds")
    axes.axvline(100 / weights.shape[1], label="Equal", **DASHED)
    rows.label(axes)
    axes.set_xlabel("Share of the weight (%)")
    axes.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=3)
