"""The similarity of two rows, built from a partial similarity for each column."""
