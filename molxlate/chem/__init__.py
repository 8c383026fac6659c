"""Graphs to molecules to InChI, and scoring. Knows no pixels and no Keras."""
