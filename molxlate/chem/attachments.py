"""Tells a dashed or wavy bond that shows where a fragment attaches from one that shows stereo."""

from molxlate.chem.diagram import PLACEHOLDER, Diagram
from molxlate.chem.placement import INDEFINITE
from molxlate.chem.sketch import ATTACHMENT, Atom, Bond, BondKind
from molxlate.chem.stereo import MARKS


def open_bare_ends(diagram: Diagram, stereogenic: set[int]) -> None:
    """Makes an attachment point of each such bond's bare end, unless it is on one of these."""
    for index, bond in enumerate(diagram.bonds[: diagram.drawn]):
        if bond.kind not in (BondKind.DASHED, BondKind.WAVY):
            continue
        for host, end in ((bond.begin, bond.end), (bond.end, bond.begin)):
            if host not in stereogenic and _is_open(diagram, host, end):
                atom = diagram.atoms[end]
                diagram.atoms[end] = Atom(PLACEHOLDER, atom.x, atom.y, text=ATTACHMENT)
                diagram.bonds[index] = Bond(bond.begin, bond.end)
                diagram.errors.append(INDEFINITE[ATTACHMENT])
                break


def _is_open(diagram: Diagram, host: int, end: int) -> bool:
    atom = diagram.atoms[end]
    is_written = bool(atom.text) or end in diagram.protonated or end in diagram.radicals
    if atom.symbol != "C" or atom.charge or is_written or len(diagram.neighbours[end]) != 1:
        return False
    # Two methyls on one carbon are often drawn one up and one down.
    kinds = [
        diagram.bonds[at].kind for other, at in diagram.neighbours[host].items() if other != end
    ]
    return len(kinds) < 3 or MARKS.isdisjoint(kinds)
