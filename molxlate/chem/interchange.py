"""Makes a molfile mean in Indigo and Open Babel what it means in RDKit."""

import re
from collections.abc import Sequence
from itertools import combinations, islice

from rdkit import Chem

from molxlate.chem.molfile import BOND_FIELDS
from molxlate.chem.sketch import Bond, BondKind
from molxlate.chem.stereo import WEDGES
from molxlate.chem.wedges import clear_marks, spread_out

_COUNTS = 3  # the line that follows the header
_MARKS = {BOND_FIELDS[kind]: kind for kind in (*WEDGES, BondKind.WAVY)}
_MOST_ATTEMPTS = 500  # enough for any four of a carotenoid's eleven double bonds


def unambiguous(molfile: str, mol: Chem.Mol) -> str:
    """A V2000 molfile of `mol` with strict stereo marks, and atoms and bonds in the same order."""
    lines = molfile.split("\n")
    marks = {
        index: Bond(*_ends(lines[at]), _MARKS[lines[at][6:12]])
        for index, at in enumerate(_bond_lines(lines))
        if lines[at][6:12] in _MARKS
    }
    if not marks:
        return molfile
    points = [complex(x, y) for x, y, _ in mol.GetConformer().GetPositions().tolist()]
    spread = spread_out(mol, points, sorted({mark.begin for mark in marks.values()}))
    as_drawn = _with_marks(lines, mol, points, marks)
    if spread == points:
        return as_drawn
    moved = _with_marks(_with_points(lines, spread), mol, spread, marks)
    # Moving an atom could turn a double bond over.
    return moved if _double_bonds(moved) == _double_bonds(as_drawn) else as_drawn


def _with_points(lines: Sequence[str], points: Sequence[complex]) -> list[str]:
    moved = list(lines)
    for at, point in enumerate(points, _COUNTS + 1):
        moved[at] = f"{point.real:10.4f}{point.imag:10.4f}{lines[at][20:]}"
    return moved


def _with_marks(
    drawn: Sequence[str], mol: Chem.Mol, points: Sequence[complex], marks: dict[int, Bond]
) -> str:
    lines, clear = list(drawn), clear_marks(mol, points, marks)
    centres = {mark.begin for mark in clear.values() if mark.kind in WEDGES}
    for index, at in enumerate(_bond_lines(lines)):
        if mark := clear.get(index):
            lines[at] = f"{mark.begin + 1:3d}{mark.end + 1:3d}{BOND_FIELDS[mark.kind]}"
        elif index in marks:
            lines[at] = _as_kind(lines[at], BondKind.SINGLE)
        elif _is_kind(lines[at], BondKind.CROSSED) and centres.intersection(_ends(lines[at])):
            lines[at] = _as_kind(lines[at], BondKind.DOUBLE)  # or Open Babel undefines a sulfoxide
    if centres:  # without the chiral flag, wedges give only relative stereo: a racemate
        lines[_COUNTS] = f"{lines[_COUNTS][:12]}  1{lines[_COUNTS][15:]}"
    return "\n".join(lines)


def with_crossed_bonds(molfile: str, inchi: str) -> str:
    """Crosses the double bonds to which the layout gives a geometry and `inchi` gives none.

    RDKit does not see these: they lie in a large aromatic ring, or between two defined double
    bonds, where a SMILES cannot leave one undefined.
    """
    wanted, shown = _count_defined(_layer(inchi)), _count_defined(_double_bonds(molfile))
    if shown <= wanted:
        return molfile
    lines = molfile.split("\n")

    def crossed(places: Sequence[int]) -> str:
        return "\n".join(
            _as_kind(line, BondKind.CROSSED) if at in places else line
            for at, line in enumerate(lines)
        )

    # By trial, as the InChI's numbering of a symmetric molecule depends on its stereo.
    suspects = [
        at
        for at in _bond_lines(lines)
        if _is_kind(lines[at], BondKind.DOUBLE)
        and _count_defined(_double_bonds(crossed([at]))) < shown
    ]
    choices = combinations(suspects, shown - wanted) if wanted else [tuple(suspects)]
    attempts = map(crossed, islice(choices, _MOST_ATTEMPTS))
    return next((each for each in attempts if Chem.MolBlockToInchi(each) == inchi), molfile)


def _double_bonds(molfile: str) -> str:
    return _layer(Chem.MolBlockToInchi(molfile) or "")


def _layer(inchi: str) -> str:
    """An InChI's layer of double bonds, such as `4-3+,6-5?`."""
    return inchi.partition("/b")[2].partition("/")[0]


def _count_defined(layer: str) -> int:
    parts = [part.rpartition("*") for part in layer.split(";")]  # 2*4-3+ is two such molecules
    return sum(
        int(copies or 1) * len(re.findall(r"\d-\d+[+-]", bonds)) for copies, _, bonds in parts
    )


def _bond_lines(lines: Sequence[str]) -> range:
    first = _COUNTS + 1 + int(lines[_COUNTS][:3])
    return range(first, first + int(lines[_COUNTS][3:6]))


def _ends(line: str) -> tuple[int, int]:
    return int(line[:3]) - 1, int(line[3:6]) - 1


def _is_kind(line: str, kind: BondKind) -> bool:
    return line[6:12] == BOND_FIELDS[kind]


def _as_kind(line: str, kind: BondKind) -> str:
    return line[:6] + BOND_FIELDS[kind]
