"""The translator's model: trunk, encoder, decoder and refiner, and the search over its tokens."""
