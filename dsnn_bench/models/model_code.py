"""Forwards names that have moved, until their importers follow."""

from dsnn_bench.core.provenance import Code

ModelCode = Code
