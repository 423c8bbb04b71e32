"""The trainable parts of models: shared preprocessing, and a package for each algorithm."""
