"""Fill the templates of the HTML pages, which hold their figures and need no other file."""

import base64
from typing import Any

import jinja2

from dsnn_bench.report.conclusion import conclusion
from dsnn_bench.report.drawings import drawings_by_topic
from dsnn_bench.report.figures.canvas import Picture
from dsnn_bench.report.opening import opening_warnings, ranking_table, subtitle
from dsnn_bench.report.sections import run_sections
from dsnn_bench.scoring.stored.results import Results


def run_page(results: Results, pictures: list[Picture]) -> bytes:
    by_topic = {}
    for topic, drawings in drawings_by_topic(results).items():
        names = {drawing.name for drawing in drawings if drawing.caption}
        by_topic[topic] = [picture for picture in pictures if picture.name in names]
    return render(
        title=results.name,
        subtitle=subtitle(results),
        conclusion=conclusion(results),
        warnings=opening_warnings(results),
        table=ranking_table(results),
        pictures=by_topic["estimates"],
        sections=run_sections(results, by_topic),
    )


def render(**content: Any) -> bytes:
    """Render a page from its answer, warnings, one table, one picture and folded sections."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dsnn_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("page.html").render(content).encode()
