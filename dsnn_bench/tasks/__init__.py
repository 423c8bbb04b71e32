"""What is being predicted, a class or a number, and the metrics that measure it."""
