"""What is suspect in a dataset, and its remedy. `init`, `check`, `run` and the report share it."""
