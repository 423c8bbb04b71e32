"""Models for later use: `fit`, the model file and `predict`."""
