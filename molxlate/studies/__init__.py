"""Three small models built on attention: `embed`, `match` and `ask`."""
