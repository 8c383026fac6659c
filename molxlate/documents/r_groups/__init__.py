"""The compounds that lists and tables make of a Markush structure."""
