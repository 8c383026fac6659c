"""The parts of `speed.py`: each is a function from the shared inputs to rows of the table."""
