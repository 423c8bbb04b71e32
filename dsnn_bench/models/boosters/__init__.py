"""Gradient-boosted trees, one library to a module."""
