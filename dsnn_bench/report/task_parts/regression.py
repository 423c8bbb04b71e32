"""Forwards names that have moved, until their importers are changed."""

from dsnn_bench.report.score_notes import HEAVY_TAILS as HEAVY_TAILS

__all__ = ["HEAVY_TAILS"]
