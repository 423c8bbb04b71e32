"""Forwards names that have moved, until their importers are changed."""

from dsnn_bench.report.labels import describe_shares as describe_shares

__all__ = ["describe_shares"]
