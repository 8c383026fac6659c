"""Training the page detector."""
