"""Draw each model's loss on the held-out tables against the time that it took."""

from typing import Any

from dsnn_bench.report.figures.canvas import COLOURS, Plot, plot_figures
from scripts.held_out_scores import CLASSES, NUMBERS, losses_over_catboost, row_counts
from scripts.stored import ROOT, seconds

FILE = ROOT / "results/loss_against_time.png"
_PANELS = {CLASSES: "Log loss", NUMBERS: "RMSE"}
_MARKERS = "osD^vPX"
_PALETTE = (*COLOURS[:6], COLOURS[7])


def paint(figure: Any) -> None:
    """A marker is the median over the tables, and its bars reach to the quartiles."""
    figure.set_size_inches(7, 3.4)
    handles = {}
    for axes, (study, loss) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        ratios, times = losses_over_catboost(study), seconds(study)
        for model, marker, colour in zip(ratios, _MARKERS, _PALETTE, strict=False):
            (x_low, x, x_high), (y_low, y, y_high) = (
                figures[model].quantile([0.25, 0.5, 0.75]) for figures in (times, ratios)
            )
            axes.plot([x_low, x_high], [y, y], [x, x], [y_low, y_high], color=colour, linewidth=0.8)
            (handles[model],) = axes.plot(x, y, marker, color=colour, markersize=5, zorder=3)
        axes.set(
            title=f"{len(row_counts(study))} held-out tables",
            xscale="log",
            xlabel="Seconds a fold, on one thread",
            ylabel=f"{loss} over default CatBoost's",
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.grid()
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=len(handles))


if __name__ == "__main__":
    FILE.write_bytes(plot_figures([Plot(FILE.stem, "", paint)])[FILE.name])
