"""Arrows, what stands at their ends, and the reactions that a scope figure implies."""
