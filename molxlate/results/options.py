"""How to read, as one object that travels from the interface to the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

MIN_CONFIDENCE = 0.5  # below this, about half of the answers are wrong


@dataclass(frozen=True)
class Options:
    groups: Mapping[str, str] = field(default_factory=dict)  # more abbreviations: name to SMILES
    competition: bool = False  # expect one neutral molecule, and answer however unsure
    min_confidence: float = MIN_CONFIDENCE
    every_frame: bool = False  # if not, a file with several frames is an error
    on_a_page: bool = False  # a Markush structure has a confidence, and neighbours are no error

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise ValueError(
                f"the minimum confidence must be from 0 to 1, not {self.min_confidence}"
            )
        if self.groups:  # a wrong SMILES should fail now, and not once for each picture
            from molxlate.chem.groups import group_table  # RDKit is slow to import

            group_table(self.groups)


DEFAULTS, COMPETITION = Options(), Options(competition=True, min_confidence=0)
