"""Attention, masks and positions, for every model that needs them."""
