"""Figures, one topic a module. Each function returns one, which shows itself in a notebook."""
