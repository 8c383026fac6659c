"""Changing one factor of the translator at a time, over several seeds."""
