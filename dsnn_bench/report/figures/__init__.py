"""How each figure is painted."""
