"""Rubber constants from test curves, or from hardness alone."""
