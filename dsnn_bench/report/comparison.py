"""Forwards names that have moved, until their importers are changed."""

from dsnn_bench.report.comparison_page import comparison_conclusion as comparison_conclusion
from dsnn_bench.report.publishing import list_runs as list_runs
from dsnn_bench.report.publishing import publish_study as publish_study

__all__ = ["comparison_conclusion", "list_runs", "publish_study"]
