"""Metrics, selection, statistical tests and the stored result format."""
