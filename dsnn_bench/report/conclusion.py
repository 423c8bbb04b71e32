"""Forwards names that have moved, until their importers are changed."""

from dsnn_bench.report.opening import conclusion as conclusion

__all__ = ["conclusion"]
