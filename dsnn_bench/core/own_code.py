"""Forwards names that have moved, until their importers follow."""

from dsnn_bench.core.provenance import OTHER_CODE

__all__ = ["OTHER_CODE"]
