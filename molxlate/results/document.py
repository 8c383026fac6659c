"""What is found in a document."""

from dataclasses import dataclass

from molxlate.results.reading import Box, Reading


@dataclass(frozen=True)
class Structure:
    """One drawing on a page."""

    number: int  # on its page, in reading order, from 1
    box: Box  # without its label, in fractions of the page as it is shown
    reading: Reading
    label: str = ""
