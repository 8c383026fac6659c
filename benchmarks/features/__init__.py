"""The parts of `speed.py`: each is a function from the material to rows of the table."""
