"""Feature types, and the typed table that estimators work on."""
