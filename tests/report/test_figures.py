"""Every figure fits one column of a paper, with no text clipped, overlapping or tiny."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from support import ROOT, mixed_frame, results_of, write_spec

from dsnn_bench.report.figures.canvas import Plot, plot_figures
from dsnn_bench.report.figures.scores import (
    estimates_plot,
    models_by_setting,
    ranks_plot,
    tied_groups,
)
from dsnn_bench.report.run_page import run_page
from dsnn_bench.results.run_results import Results
from dsnn_bench.results.study_results import Ranking
from dsnn_bench.scoring.across_datasets import compare_across_datasets
from dsnn_bench.tasks.metrics import METRICS

pytestmark = pytest.mark.figures
LONG = "Gradient-boosted WIDE similarity network, with learned weights and a long name"


@pytest.fixture
def faults(monkeypatch):
    """Plots a figure, and lists what is wrong with the text that reached its PNG."""
    texts, draw, save = {}, Text.draw, Figure.savefig

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text() and type(renderer).__name__ == "RendererAgg":
            page = text.get_figure().bbox.frozen()
            texts[text] = text.get_window_extent(renderer).padded(-1), page

    def save_png_only(figure, file, format, **options):  # Embedding a PDF's fonts is slow.
        if format == "png":
            save(figure, file, format=format, **options)

    monkeypatch.setattr(Text, "draw", record)
    monkeypatch.setattr(Figure, "savefig", save_png_only)

    def faults(plot):
        texts.clear()
        plot_figures([plot])
        found = [
            (plot.name, text.get_text())
            for text, (box, page) in texts.items()
            if not page.contains(*box.min)
            or not page.contains(*box.max)
            or text.get_fontsize() < 7
            or text.get_figure().get_figwidth() > 3.5
        ]
        assert texts
        return found + [
            (plot.name, first.get_text(), second.get_text())
            for first, second in itertools.combinations(texts, 2)
            if texts[first][0].overlaps(texts[second][0])
        ]

    return faults


def ranking_of(labels, datasets=12):
    rng, metric = np.random.default_rng(0), METRICS["accuracy"]
    accuracies = rng.normal(np.arange(len(labels)), 3, (datasets, len(labels)))
    scores = pd.DataFrame(accuracies, columns=labels)
    tests = compare_across_datasets(scores, metric)
    return Ranking([], metric, False, scores, scores * 0, [metric] * datasets, {}, tests, [], [])


def test_the_check_sees_overlap_and_clipping(faults):
    def paint(figure):
        figure.set_size_inches(3, 1)
        figure.subplots().set_axis_off()
        for x, word in [(0.1, "under"), (0.12, "over"), (0.95, "beyond")]:
            figure.text(x, 0.5, word)

    assert faults(Plot("bad", "", paint)) == [("bad", "beyond"), ("bad", "under", "over")]


def test_the_thesis_figures(faults):
    results = Results.load(ROOT / "results/house_votes")
    assert models_by_setting(results) == {"prototypes": ["SNN", "DSNN"]}
    assert [fault for plot in run_page(results).plots for fault in faults(plot)] == []


def test_twenty_models_with_long_names(tmp_path, faults):
    frame, _ = mixed_frame()
    classes = [f"{LONG[:30]} {row % 7}" for row in range(len(frame))]
    models = {f"{LONG[: 6 * n]}{n}": {"model": "linear"} for n in range(13)} | {
        "W" * 60: {"model": "knn", "neighbors": [3, 5]},
        f"{LONG}, a": {"model": "knn", "neighbors": [3, 5]},
        f"{LONG}, b": {"model": "knn", "neighbors": [3, 5]},
        "Many": {"model": "knn", "neighbors": list(range(1, 13)), "scale": ["none", "range"]},
        f"{LONG} map": {"model": "som", "steps": 20},
        f"{LONG} weights": {"model": "wsnn"},
        "Bad": {"estimator": "faulty.RaisingClassifier", "params": {"when_rows_are": ["any", 1]}},
    }
    spec = write_spec(
        tmp_path,
        models,
        frame.rename(columns={"age": LONG * 9}),
        classes,
        name=LONG,
        imputation=["indicator", "leaky_class_mean"],
        allow_leakage=True,
        cv={"folds": 2, "repeats": 1},
    )
    plots = run_page(results_of(spec)).plots
    assert len(plots) == 12
    assert [fault for plot in plots for fault in faults(plot)] == []


def test_curves_and_importance_with_long_names_and_a_metric_of_small_numbers(tmp_path, faults):
    frame, y = mixed_frame()
    models = {f"_{LONG[: 8 * n]}{n}": {"model": "linear", "C": n + 1} for n in range(10)}
    frame, y = frame.rename(columns={"age": LONG * 9}), [f"{LONG} {label}" for label in y]
    spec = write_spec(tmp_path, models, frame, y, name=LONG, metrics=["brier"], importance=True)
    plots = run_page(results_of(spec)).plots[:6]
    assert [plot.name.split("-")[0] for plot in plots] == [
        *("brier", "boxplot", "roc", "precision_recall", "calibration", "importance")
    ]
    assert [fault for plot in plots for fault in faults(plot)] == []


@pytest.mark.parametrize("models", [2, 20])
def test_the_critical_difference_diagram(faults, models):
    ranking = ranking_of([f"{LONG[: 5 * n]}{n}" for n in range(models)])
    assert faults(ranks_plot(ranking)) == []


@pytest.mark.parametrize("models", [3, 8, 20])
def test_its_bars_join_the_models_that_no_test_tells_apart(models):
    ranking = ranking_of(list(map(str, range(models))), datasets=30)
    groups = list(map(set, tied_groups(ranking)))
    by_rank = ranking.tests.ranks.mean().sort_values(kind="stable").index.tolist()
    assert ranking.tests.differ(by_rank[0], by_rank[-1])
    for first, last in itertools.combinations(range(models), 2):
        span = by_rank[first : last + 1]
        is_tied = not any(ranking.tests.differ(*pair) for pair in itertools.combinations(span, 2))
        assert any(set(span) <= group for group in groups) == is_tied
    assert not any(a <= b for a, b in itertools.permutations(groups, 2))


def test_workers_plot_what_this_process_does():
    plots = [ranks_plot(ranking_of(["a", "b"])), estimates_plot(Results.load(ROOT / "results/car"))]
    files = plot_figures(plots)
    assert plot_figures(plots, workers=2) == files
    assert files["critical_difference.pdf"].startswith(b"%PDF")
