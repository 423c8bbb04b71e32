"""Forwards names that have moved, until their importers follow."""

from dsnn_bench.spec.labels import Ensemble, with_members

__all__ = ["Ensemble", "with_members"]
