"""What it takes to trust an `estimator:`: its code, its seed and its answers."""
