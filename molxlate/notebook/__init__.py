"""The notebooks' steps, and the bundle that runs them on Kaggle."""
