"""Rewrites one of our V2000 molfiles as V3000, which alone can hold stereo groups.

RDKit's writer would choose wedges afresh, and these were chosen to be clear to every toolkit.
"""

from molxlate.chem.notes import GroupKind
from molxlate.chem.stereo_groups import StereoGroups

_PROPERTIES = {"CHG": "CHG={}", "ISO": "MASS={}", "RAD": "RAD={}", "RGP": "RGROUPS=(1 {})"}
_STEREO = {0: "", 1: " CFG=1", 3: " CFG=2", 4: " CFG=2", 6: " CFG=3"}
_COLLECTIONS = {GroupKind.ABSOLUTE: "STEABS", GroupKind.AND: "STERAC", GroupKind.OR: "STEREL"}
_NO_BONDS = 15  # V2000's valence for it; V3000's is -1
_WIDTH = 72  # of a line of 80, less its prefix and the hyphen that continues it


def to_v3000(molfile: str, groups: StereoGroups) -> str:
    lines = molfile.split("\n")
    atom_count, bond_count = int(lines[3][:3]), int(lines[3][3:6])
    bonds_at = 4 + atom_count
    atoms = [_atom(number, line) for number, line in enumerate(lines[4:bonds_at], 1)]
    bonds = [_bond(number, line) for number, line in enumerate(lines[bonds_at:][:bond_count], 1)]
    for line in lines[bonds_at + bond_count :]:
        if line.startswith("M  ") and (field := _PROPERTIES.get(line[3:6])):
            atoms[int(line[9:13]) - 1] += " " + field.format(int(line[13:17]))
    collections = [
        f"MDLV30/{_COLLECTIONS[said.kind]}{said.number or ''} "
        f"ATOMS=({len(own)} {' '.join(str(centre + 1) for centre in own)})"
        for said, own in groups.items()
    ]
    table = [f"COUNTS {atom_count} {bond_count} 0 0 0", *_block("ATOM", atoms)]
    table += [*_block("BOND", bonds), *_block("COLLECTION", collections)]
    counts = "  0  0  0  0  0  0  0  0  0  0999 V3000"
    return "\n".join([*lines[:3], counts, *map(_wrapped, _block("CTAB", table)), "M  END", ""])


def _atom(number: int, line: str) -> str:
    valence = int(line[48:51])
    stated = f" VAL={-1 if valence == _NO_BONDS else valence}" if valence else ""
    return f"{number} {line[31:34].strip()} {line[:10].strip()} {line[10:20].strip()} 0 0{stated}"


def _bond(number: int, line: str) -> str:
    begin, end, order, stereo = (int(line[at : at + 3]) for at in range(0, 12, 3))
    return f"{number} {order} {begin} {end}{_STEREO[stereo]}"


def _block(name: str, lines: list[str]) -> list[str]:
    return [f"BEGIN {name}", *lines, f"END {name}"]


def _wrapped(line: str) -> str:
    return "-\n".join(f"M  V30 {line[at : at + _WIDTH]}" for at in range(0, len(line), _WIDTH))
