"""Forwards names that have moved, until their importers are changed."""

from dsnn_bench.report.comparison_page import comparison_tables as comparison_tables
from dsnn_bench.report.comparison_page import pair_table as pair_table
from dsnn_bench.report.comparison_page import rank_table as rank_table

__all__ = ["comparison_tables", "pair_table", "rank_table"]
