"""Fit a figure to one column of a paper. Text is wrapped, and the height grows to hold it.

All lengths are in inches.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from dsnn_bench.report.figures.canvas import FONT_POINTS

WIDTH = 3.4
POINTS_PER_INCH = 72
LINE = 1.25 * FONT_POINTS / POINTS_PER_INCH
AXIS = 3.2 * LINE
"""The height that a horizontal axis needs for its ticks and its name."""

_LABEL_WIDTH = 1.4
_MARGIN = 0.16
_MOST_CHARACTERS = 160


def text_width(text: str) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=FONT_POINTS)
    lines = [text_to_path.get_text_width_height_descent(x, font, False) for x in text.split("\n")]
    return max(width for width, _, _ in lines) / POINTS_PER_INCH


def text_height(text: str) -> float:
    return LINE * len(text.splitlines())


def wrapped(text: str, width: float) -> str:
    """Break a text into lines that fit the width.

    A very long text loses its middle and not its end, as names often differ only at the end.
    """
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]}…{text[-_MOST_CHARACTERS // 2 :]}"
    lines, characters = textwrap.fill(text, max(1, len(text))), len(text)
    while characters > 1 and (needed := text_width(lines)) > width:
        characters = max(1, min(characters - 1, int(1.1 * characters * width / needed)))
        lines = textwrap.fill(text, characters)
    return lines


def size_figure(figure: Any, title: str, height: float) -> None:
    """Give a figure its title and size. `height` is that of everything under the title."""
    title = wrapped(title, 0.84 * WIDTH)  # The title is bold, and bold letters are wider.
    figure.suptitle(title)
    figure.set_size_inches(WIDTH, height + text_height(title) + _MARGIN)


def stacked_panels(
    figure: Any, title: str, panel_titles: Sequence[str], each: float, legend: float = 0
) -> list[Any]:
    """Make stacked axes of the height `each` that share their scales, with room for a legend."""
    titles = [wrapped(text, WIDTH - _LABEL_WIDTH - 0.3) for text in panel_titles]
    between = sum(text_height(text) + _MARGIN for text in titles)
    size_figure(figure, title, len(titles) * each + between + AXIS + legend)
    panels = figure.subplots(len(titles), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, text in zip(panels, titles, strict=True):
        axes.set_title(text)
    return list(panels)


def legend_height(rows: int) -> float:
    return (1.45 * rows + 1) * LINE if rows else 0


class NamedRows:
    """Named rows down a vertical axis, each as high as its label needs."""

    def __init__(self, labels: Sequence[str], least: float, above: float = 0.04) -> None:
        self.labels = [wrapped(label, _LABEL_WIDTH) for label in labels]
        heights = np.array([max(least, text_height(label) + 0.05) for label in self.labels])
        self.positions = above + heights.cumsum() - heights / 2
        self.height = above + heights.sum() + 0.04

    def label(self, axes: Any) -> None:
        axes.set_yticks(self.positions, self.labels)
        axes.set_ylim(self.height, 0)


class Legend:
    """A legend under a figure, in as many columns as fit."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = [wrapped(label, 1.25) for label in labels]
        self._columns = int(np.clip(WIDTH // (max(map(text_width, self._labels)) + 0.4), 1, 5))
        lines = max(len(label.split("\n")) for label in self._labels)
        self.height = legend_height(math.ceil(len(labels) / self._columns) * lines)

    def add_to(self, figure: Any, handles: Sequence[Any]) -> None:
        blanks = [" "] * len(handles)  # Matplotlib would drop a label that starts with "_".
        legend = figure.legend(handles, blanks, loc="outside lower center", ncols=self._columns)
        for text, label in zip(legend.get_texts(), self._labels, strict=True):
            text.set_text(label)
