"""A run's results: made once from its choices, stored in a folder, and read back."""
