"""The one training loop, for every model, on TensorFlow or JAX."""
