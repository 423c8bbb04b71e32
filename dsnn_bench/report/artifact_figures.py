"""Figures of what a model offers about itself: its Kohonen map, or its feature weights."""

from typing import Any

import numpy as np
import pandas as pd

from dsnn_bench.report.canvas import COLOURS, INK, wrapped

_MOST_COLUMNS = 30


def paint_map(lattice: dict[str, Any], classes: list[str], title: str, figure: Any) -> None:
    from matplotlib import colormaps

    figure.set_size_inches(6.6, 4.0)
    by_class, by_distance = figure.subplots(1, 2)
    hits, unit_class = np.array(lattice["hits"]), np.array(lattice["classes"])
    side = len(hits)
    rows, columns = np.meshgrid(range(side), range(side), indexing="ij")
    areas = (175 / side) ** 2 * (0.08 + 0.85 * hits / hits.max())
    many = colormaps["turbo"](np.linspace(0, 1, len(classes)))
    handles = []
    for class_index, colour in enumerate(COLOURS if len(classes) <= len(COLOURS) else many):
        if class_index < len(classes):
            won = (unit_class == class_index) & (hits > 0)
            by_class.scatter(columns[won], rows[won], areas[won], color=colour, linewidths=0)
            handles += by_class.plot([], [], "o", color=colour)
    by_class.scatter(columns[hits == 0], rows[hits == 0], 2, color="#BBBBBB", linewidths=0)
    by_class.set(xlim=(-0.6, side - 0.4), ylim=(side - 0.4, -0.6), aspect="equal")
    by_class.set_title("Majority class; area shows rows won")

    image = by_distance.imshow(lattice["u_matrix"], cmap="Greys")
    by_distance.set_title("U-matrix")
    scale = by_distance.inset_axes((1.04, 0, 0.045, 1))
    figure.colorbar(image, cax=scale, label="Dissimilarity to adjacent units")
    for axes in (by_class, by_distance):
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#BBBBBB")
    figure.legend(
        handles, [f" {wrapped(name, 18)}" for name in classes], loc="outside lower center", ncols=5
    )
    figure.suptitle(
        f"{wrapped(title, 70)}\nquantisation error {lattice['quantization_error']:.3f}, "
        f"topographic error {lattice['topographic_error']:.3f}"
    )


def paint_weights(by_fold: dict[str, list[float]], title: str, figure: Any) -> None:
    weights = pd.DataFrame(by_fold)
    shares = 100 * weights.div(weights.sum(axis=1), axis=0)
    means = shares.mean().nlargest(_MOST_COLUMNS)
    figure.set_size_inches(5.6, 1.3 + 0.2 * len(means))
    axes, positions = figure.subplots(), np.arange(len(means))
    axes.barh(positions, means, 0.7, color="#9CCBEA", label="Mean")
    folds = shares[means.index].to_numpy()
    axes.plot(
        folds.ravel(),
        np.tile(positions, len(folds)),
        "|",
        color=INK,
        ms=4,
        alpha=0.5,
        label="Folds",
    )
    axes.axvline(
        100 / weights.shape[1], color="#777777", linestyle="--", linewidth=0.9, label="Equal"
    )
    axes.set_yticks(
        positions, [name if len(name) <= 34 else f"{name[:33]}…" for name in means.index]
    )
    axes.set(ylim=(len(means) - 0.4, -0.6), xlabel="Share of the total weight (%)")
    axes.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=3)
    cut = f" (top {len(means)} of {weights.shape[1]})" * (len(means) < weights.shape[1])
    figure.suptitle(wrapped(title + cut, 60))
