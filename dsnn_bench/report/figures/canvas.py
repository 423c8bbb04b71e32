"""The look that all figures share, and their way to PNG and PDF."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dsnn_bench.report.figures.fonts import fonts_with

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers. For print in grey,
# nothing is told by its hue alone.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
INK = "#222222"
SHADE = "#9CCBEA"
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
class Picture:
    """A finished figure, in both of its formats."""

    name: str
    caption: str
    png: bytes
    pdf: bytes
    undrawn: str = ""
    """The characters that no installed font has."""


@dataclass(frozen=True)
class Drawing:
    """A figure yet to be drawn, here or in a worker."""

    name: str
    caption: str
    """A figure with an empty caption gets its files, but is not shown on the page."""
    paint: Callable[["Figure"], Any]

    def __call__(self) -> Picture:
        picture = self._draw([])
        if picture.undrawn and (fallbacks := fonts_with(picture.undrawn)):
            return self._draw(fallbacks)
        return picture

    def _draw(self, fallbacks: list[str]) -> Picture:
        from matplotlib import style
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        png, pdf, fonts = io.BytesIO(), io.BytesIO(), {"font.family": ["sans-serif", *fallbacks]}
        with (
            style.context(["default", _STYLE, fonts]),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.filterwarnings("always", _MISSING_GLYPH)
            warnings.filterwarnings("ignore", "constrained_layout not applied")
            figure = Figure(dpi=200)
            FigureCanvasAgg(figure)
            self.paint(figure)
            ConstrainedLayoutEngine().execute(figure)  # Each savefig would otherwise repeat this.
            figure.savefig(png, format="png", metadata={"Software": None})
            unstamped = dict.fromkeys(["Creator", "Producer", "CreationDate"])
            figure.savefig(pdf, format="pdf", metadata=unstamped)
        codes = []
        for warning in caught:
            if glyph := re.match(_MISSING_GLYPH, str(warning.message)):
                codes.append(glyph[1])
            else:
                warnings.warn(warning.message, stacklevel=1)
        undrawn = "".join(dict.fromkeys(chr(int(code)) for code in codes))
        return Picture(self.name, self.caption, png.getvalue(), pdf.getvalue(), undrawn)
