"""Fitting the confidence: pictures with known answers, and regressions over their readings."""
