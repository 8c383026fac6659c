"""Any picture to an ink map."""
