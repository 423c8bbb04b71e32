"""Forwards names that have moved, until their importers follow."""

from dsnn_bench.spec.experiment import Study
from dsnn_bench.spec.loading import specs_by_dataset

__all__ = ["Study", "specs_by_dataset"]
