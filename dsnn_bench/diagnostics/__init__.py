"""Protocols that leak the test fold on purpose, to measure how much a leak inflates a score."""
