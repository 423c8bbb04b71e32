"""Forwards names that have moved, until their importers follow."""

from dsnn_bench.core.importing import FolderFinder

__all__ = ["FolderFinder"]
