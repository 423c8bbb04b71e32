"""Forwards names that have moved, until their importers are changed."""

from dsnn_bench.report.republishing import republish as redraw

__all__ = ["redraw"]
