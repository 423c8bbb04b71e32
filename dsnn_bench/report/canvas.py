"""The look that all figures share, and their way to PNG and PDF."""

import io
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
INK = "#222222"
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
}


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    png: bytes
    pdf: bytes


@dataclass(frozen=True)
class Drawing:
    """A figure yet to be drawn, here or in a worker."""

    name: str
    caption: str
    paint: Callable[["Figure"], Any]

    def __call__(self) -> Picture:
        from matplotlib import style
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        png, pdf = io.BytesIO(), io.BytesIO()
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
            figure = Figure(dpi=160)
            FigureCanvasAgg(figure)
            self.paint(figure)
            ConstrainedLayoutEngine().execute(figure)  # once, rather than once for each format
            figure.savefig(png, format="png", metadata={"Software": None})
            unstamped = dict.fromkeys(["Creator", "Producer", "CreationDate"])
            figure.savefig(pdf, format="pdf", metadata=unstamped)
        return Picture(self.name, self.caption, png.getvalue(), pdf.getvalue())


def wrapped(text: str, width: int = 32) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…")
