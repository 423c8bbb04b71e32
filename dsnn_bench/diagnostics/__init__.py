"""Protocols that leak the test fold on purpose, to measure what a leak is worth."""
