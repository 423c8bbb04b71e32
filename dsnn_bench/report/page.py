"""An HTML page of a run or of a comparison. It holds its figures, and needs no other file."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field

import jinja2

from dsnn_bench.report.figures.canvas import Plot
from dsnn_bench.report.tables import TextTable, text_and_code
from dsnn_bench.scoring.intervals import LEVEL
from dsnn_bench.tasks.metrics import Metric

_GLOSSARY = {
    "Fold": "A part of the rows. Each model is trained without a fold, and then scored on it. "
    "“2 × 8 folds” means that the rows were cut into eight folds, in two different ways. In time "
    "order, a fold is a block of rows, and only earlier blocks train the model.",
    "Grid point": "One combination of a model's settings. A draw is a grid point that a random "
    "search picked.",
    "Corrected estimate": "The best of many grid points looks better than it is. So each fold is "
    "scored at the grid point that did best without that fold, and those scores are averaged.",
    "95% interval": "The range in which the model's true score probably lies. It is wide when "
    "there are few rows.",
    "Significantly better": "A test found the difference larger than luck would explain, with p "
    f"below {LEVEL}. If it did not, the models may still differ, but these data cannot show it.",
    "Holm's adjustment": "Among many tests, some come out significant by luck. This adjustment "
    "raises each p to allow for the number of tests.",
    "Baseline": "The score of giving every row the same answer. A useful model beats it.",
    "SD": "The standard deviation. It says how much a score varies.",
}


@dataclass(frozen=True)
class Section:
    """A folded part of a page."""

    title: str
    summary: str
    """One sentence that stays visible while the section is folded."""
    paragraphs: list[str] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    definitions: dict[str, str] = field(default_factory=dict)
    listings: dict[str, str] = field(default_factory=dict)
    """Text to show in a fixed-width font, by its heading."""

    @property
    def anchor(self) -> str:
        return "-".join(self.title.lower().split())

    @property
    def is_empty(self) -> bool:
        return not any([self.paragraphs, self.plots, self.tables, self.definitions, self.listings])


def methods_section(paragraph: str) -> Section:
    return Section("Methods", "A paragraph that says what ran, to paste in a paper.", [paragraph])


def glossary_section(metrics: list[Metric]) -> Section:
    definitions = _GLOSSARY | {metric.title: metric.definition for metric in metrics}
    return Section("Terms", "What the words on this page mean.", definitions=definitions)


@dataclass(frozen=True)
class Page:
    """An answer, its warnings, one table and one figure, followed by folded sections."""

    title: str
    subtitle: str
    conclusion: str
    warnings: list[str]
    table: TextTable
    plot: Plot
    sections: list[Section]
    exported: list[TextTable]
    """The tables that are also written as Markdown and LaTeX."""
    methods: str

    @property
    def plots(self) -> list[Plot]:
        """All the figures of the page, which are also all those of its folder."""
        return [self.plot, *(plot for section in self.sections for plot in section.plots)]

    def html(self, figures: Mapping[str, bytes]) -> bytes:
        """Render the page, given what `plot_figures` made of its `plots`."""
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("dsnn_bench.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["base64"] = lambda name: base64.b64encode(figures[name]).decode()
        environment.filters["text_and_code"] = text_and_code
        return environment.get_template("page.html").render(vars(self)).encode()
