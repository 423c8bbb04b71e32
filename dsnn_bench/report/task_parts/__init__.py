"""The words, tables and figures of a report that depend on its task."""
