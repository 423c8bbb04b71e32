"""The look that all figures share, and their way to PNG and PDF."""

import functools
import io
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from dsnn_bench.parallel.worker import LocalPool

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

# Okabe and Ito's colours, which stay apart for colour-blind readers. For print in grey,
# nothing is told by its hue alone.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
INK = "#222222"
SHADE = "#9CCBEA"
GREY = "#777777"
DASHED = {"color": GREY, "ls": "--", "linewidth": 0.8}
"""The style of a reference line, such as the baseline or chance."""
FONT_POINTS = 8
_MISSING_GLYPH = r"Glyph ([0-9]+) .* missing"
_STYLE = {
    "font.size": FONT_POINTS,
    "axes.titlesize": FONT_POINTS,
    "figure.titlesize": FONT_POINTS,
    "figure.titleweight": "bold",
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # This embeds TrueType fonts. Journals refuse the default, Type 3.
}


@dataclass(frozen=True)
class Plot:
    """A figure yet to be plotted, here or in a worker."""

    name: str
    caption: str
    paint: Callable[["Figure"], Any]

    @property
    def file_names(self) -> tuple[str, str]:
        return f"{self.name}.png", f"{self.name}.pdf"


class _Plotted(NamedTuple):
    png: bytes
    pdf: bytes
    missing: str
    """The characters that none of the fonts has."""


def plot_figures(plots: list[Plot], workers: int = 1) -> dict[str, bytes]:
    """Return the PNG and the PDF of each figure, by file name. Every command plots through here.

    Several workers share the figures, and this process plots any that they lost.
    """
    batches = [[plot] for plot in plots] if workers > 1 else []
    finished = LocalPool(workers).map(_plot_each, batches)
    by_workers = {plot.name: result for (plot,), (result,) in finished}
    files: dict[str, bytes] = {}
    missing = ""
    for plot in plots:
        plotted = by_workers.get(plot.name)
        if not isinstance(plotted, _Plotted):
            (plotted,) = _plot_each([plot])
        files |= dict(zip(plot.file_names, (plotted.png, plotted.pdf), strict=True))
        missing += plotted.missing
    if missing:
        log.warning(
            "no installed font has %r, so the figures show boxes there; install one that does, "
            "such as Noto Sans, and draw them again with `report`",
            "".join(dict.fromkeys(missing))[:20],
        )
    return files


def _plot_each(plots: list[Plot]) -> Iterator[_Plotted]:
    for plot in plots:
        plotted = _plot(plot, [])
        if plotted.missing and (fallbacks := _fonts_with(plotted.missing)):
            plotted = _plot(plot, fallbacks)
        yield plotted


def _plot(plot: Plot, fallbacks: list[str]) -> _Plotted:
    from matplotlib import style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    png, pdf, fonts = io.BytesIO(), io.BytesIO(), {"font.family": ["sans-serif", *fallbacks]}
    with style.context(["default", _STYLE, fonts]), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        figure = Figure(dpi=200)
        FigureCanvasAgg(figure)
        plot.paint(figure)
        ConstrainedLayoutEngine().execute(figure)  # Each savefig would otherwise repeat this.
        figure.savefig(png, format="png", metadata={"Software": None})
        unstamped = dict.fromkeys(["Creator", "Producer", "CreationDate"])
        figure.savefig(pdf, format="pdf", metadata=unstamped)
    missing = ""
    for warning in caught:
        if glyph := re.match(_MISSING_GLYPH, str(warning.message)):
            missing += chr(int(glyph[1]))
        else:
            warnings.warn(warning.message, stacklevel=1)
    return _Plotted(png.getvalue(), pdf.getvalue(), missing)


@functools.cache
def _fonts_with(characters: str) -> list[str]:
    """Return the families of the installed fonts that have these characters.

    The system is searched afresh, because Matplotlib's own list of fonts may be out of date.
    """
    from matplotlib import font_manager

    # A fallback seldom has a bold face, and Matplotlib would say so for every title.
    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)
    families, wanted = [], set(characters)
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("Bold" in path, path)):
        with suppress(OSError, RuntimeError, ValueError):  # Matplotlib cannot use this font.
            font = font_manager.get_font(path)
            if covered := {char for char in wanted if font.get_char_index(ord(char))}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                wanted -= covered
    return families
