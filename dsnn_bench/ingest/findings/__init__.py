"""Findings: what is suspect in a dataset, and the remedy for it.

`init`, `check`, `run` and the report all show the same findings.
"""
