"""One reader for each file format. All of them give cells as text."""
