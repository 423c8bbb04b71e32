"""Forwards names that have moved, until their importers follow."""

from dsnn_bench.core.provenance import code_fingerprint, versions

__all__ = ["code_fingerprint", "versions"]
