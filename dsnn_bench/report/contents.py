"""Forwards names that have moved, until their importers are changed."""

from dsnn_bench.report.score_tables import terminal_tables as terminal_tables

__all__ = ["terminal_tables"]
