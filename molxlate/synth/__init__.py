"""Molecules to drawings whose atom and bond positions are known, and the damage done to them."""
