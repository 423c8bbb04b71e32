"""Dates and texts as several plain columns, which every model can use."""
