"""Carry out an experiment: from its planned fits to its folder."""
