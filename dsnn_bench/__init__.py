"""Similarity neural networks for mixed-type tables, and a runner that compares models."""

import lazy_loader

# The exports are listed in __init__.pyi and load on first use, so that `--help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
