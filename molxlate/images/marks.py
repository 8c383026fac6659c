"""What a point of a page belongs to."""

from enum import IntEnum


class Mark(IntEnum):
    """The page detector's classes, in the order of its outputs."""

    OTHER = 0  # paper, text, rules and pictures
    ARROW = 1
    ARROWHEAD = 2
    PLUS = 3  # between reactants or products
    ION = 4  # the part of a salt or solvate that is only written, such as HCl or Na+
    STRUCTURE = 5
