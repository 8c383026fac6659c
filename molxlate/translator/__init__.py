"""The translator: an image encoder and a Transformer that writes the InChI token by token."""
