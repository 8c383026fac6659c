"""Doubts about residues, whose direction only a convention gives: N to C, from left to right."""

import re
from collections.abc import Mapping, Sequence

from molxlate.chem.diagram import Diagram
from molxlate.chem.residues import RESIDUES
from molxlate.chem.sketch import Atom

_NAMES = "|".join(name for name in RESIDUES if len(name) == 3)
_RESIDUE = re.compile(re.sub("[lI]", "[lI1]", _NAMES))


def is_level(text: str, arms: Sequence[complex]) -> bool:
    """False for a residue whose two bonds do not leave it to the left and to the right."""
    if len(arms) != 2 or len(_RESIDUE.findall(text)) != 1:
        return True
    left, right = sorted(arm.real / (abs(arm) or 1) for arm in arms)
    return right - left > 0.5


def check_direction(
    diagram: Diagram, atoms: Sequence[Atom], groups: Mapping[str, str] | None
) -> None:
    """Refuses `H2N-Gly-COOH` and `HO-Ala-Gly`, which would read as a hydrazine or an oxamide."""
    labels = {
        index
        for index, atom in enumerate(atoms)
        if atom.text and any(name not in (groups or ()) for name in _RESIDUE.findall(atom.text))
    }
    for index, sources in enumerate(diagram.sources if labels else ()):
        if labels.intersection(sources) and _is_joined_backwards(diagram, index):
            text = atoms[sources[0]].text
            diagram.errors.append(f"the ends of {text} do not fit a peptide that runs from N to C")


def _is_joined_backwards(diagram: Diagram, atom: int) -> bool:
    others = diagram.neighbours[atom]
    if _is_carbonyl(diagram, atom):
        return any(_is_carbonyl(diagram, other) for other in others)
    return (
        diagram.atoms[atom].symbol == "N"
        and any(diagram.atoms[other].symbol in ("N", "O") for other in others)
        and any(_is_alpha(diagram, other) for other in others)
    )


def _is_alpha(diagram: Diagram, atom: int) -> bool:
    others = diagram.neighbours[atom]
    return diagram.atoms[atom].symbol == "C" and any(_is_carbonyl(diagram, at) for at in others)


def _is_carbonyl(diagram: Diagram, atom: int) -> bool:
    return diagram.atoms[atom].symbol == "C" and any(
        diagram.atoms[other].symbol == "O" and diagram.bonds[bond].kind.order == 2
        for other, bond in diagram.neighbours[atom].items()
    )
