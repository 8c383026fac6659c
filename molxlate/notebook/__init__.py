"""Kaggle and Colab: where things lie there, and what to upload."""
