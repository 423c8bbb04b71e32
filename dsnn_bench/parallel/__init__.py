"""Run calls in processes or on Dask. Knows nothing of models."""
