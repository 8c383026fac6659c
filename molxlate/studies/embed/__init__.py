"""Context vectors (text2vec): an autoencoder whose attention gives each text its embedding."""
