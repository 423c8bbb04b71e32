"""Forwards names that have moved, until their importers follow."""

from dsnn_bench.spec.spec_files import bundled_datasets, bundled_specs

__all__ = ["bundled_datasets", "bundled_specs"]
