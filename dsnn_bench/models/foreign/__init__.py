"""What it takes to run an estimator that is not ours: its code, its inputs, its answers."""
