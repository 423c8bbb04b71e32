"""The self-contained HTML pages."""

import base64
from typing import Any

import jinja2
import yaml

from dsnn_bench.report import run_tables, wording
from dsnn_bench.report.coefficient_tables import coefficient_tables
from dsnn_bench.report.conclusion import conclusion
from dsnn_bench.report.figures.canvas import Picture
from dsnn_bench.report.methods_paragraph import methods_paragraph
from dsnn_bench.report.score_tables import score_tables
from dsnn_bench.report.subgroup_tables import subgroup_tables
from dsnn_bench.report.task_parts.catalogue import parts_of
from dsnn_bench.scoring.stored.results import Results


def run_page(results: Results, pictures: list[Picture]) -> bytes:
    return render(
        "run.html",
        title=results.name,
        conclusion=conclusion(results),
        leak_note=wording.LEAK_NOTE if results.summary["leaky"].any() else "",
        findings=results.findings,
        run=results.run,
        metric=results.metric,
        methods=methods_paragraph(results),
        tables=score_tables(results),
        subgroups=subgroup_tables(results, of_best=True),
        other_subgroups=subgroup_tables(results, of_best=False),
        coefficients=coefficient_tables(results),
        report_options=_report_options(results),
        pairs=run_tables.pair_tables(results),
        confusions=parts_of(results.task).diagnostic_tables(results),
        times=run_tables.time_table(results),
        failures=run_tables.failure_table(results),
        pictures=[picture for picture in pictures if picture.caption],
        spec=yaml.safe_dump(
            results.run["spec"], sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )


def _report_options(results: Results) -> list[str]:
    """Those with which `report` judged the run again, if it did."""
    options = ["--metric", results.metric.name] if "planned_metric" in results.run else []
    if "planned_threshold" in results.run and (rule := results.threshold):
        options += [
            "--threshold",
            f"{rule.kind}={rule.value:g}" if rule.is_chosen else str(rule.value),
        ]
    return options


def render(template: str, **content: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dsnn_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template(template).render(content).encode()
