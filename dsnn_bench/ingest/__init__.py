"""From a file to a typed dataset."""
