"""Named groups, such as Boc and t-Bu, and the joining of groups into larger ones.

A group is a SMILES with one `*` for each bond that it makes, in order from left to right.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from rdkit import Chem, rdBase

from molxlate.chem.residues import RESIDUES

_ISOMER_NAME = re.compile(r"([nistcomp]|sec|tert|iso|neo|cyclo)-(.+)")


@dataclass(frozen=True, eq=False)  # hashed by identity, so that it is a cheap cache key
class GroupTable:
    """The names that a label may use."""

    groups: Mapping[str, str]
    molecules: Mapping[str, str]  # these make no bonds: solvents, acids and counter-ions


def group_table(extra: Mapping[str, str] | None = None) -> GroupTable:
    """The built-in names, with `extra` (name to SMILES) added to them or replacing them."""
    return _table(tuple(extra.items()) if extra else ())


@lru_cache(maxsize=16)
def _table(extra: tuple[tuple[str, str], ...]) -> GroupTable:
    for name, smiles in extra:
        _check(name, smiles)
    entries = [*_built_in(), *RESIDUES.items(), *extra]
    return GroupTable(
        groups={way: smiles for name, smiles in entries if "*" in smiles for way in _ways(name)},
        molecules={name: smiles for name, smiles in entries if "*" not in smiles},
    )


def _built_in() -> list[tuple[str, str]]:
    with Path(__file__).with_name("groups.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(name, row["smiles"]) for row in rows for name in row["names"].split()]


def _ways(name: str) -> Iterator[str]:
    """The ways to write a name: t-Bu is also tBu, But, Bu-t, Bu(t) and (t)Bu; vinyl is Vinyl."""
    yield name
    yield re.sub(r"[a-z]{3,}yl$", lambda word: word[0].title(), name)
    if match := _ISOMER_NAME.fullmatch(name):
        isomer, stem = match.groups()
        yield from (isomer + stem, stem + isomer, f"{stem}-{isomer}")
        yield from (f"{stem}({isomer})", f"({isomer}){stem}")


def _check(name: str, smiles: str) -> None:
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
    if not name or mol is None or mol.GetNumAtoms() == smiles.count("*"):
        raise ValueError(f"group {name!r} needs a name and a valid SMILES, not {smiles!r}")
    if any(port.GetDegree() != 1 for port in ports(mol)):
        raise ValueError(f"each * in group {name!r} must have exactly one bond: {smiles!r}")


def ports(mol: Chem.Mol) -> list[Chem.Atom]:
    """A group's `*` atoms from left to right: by their numbers if they have any, as in `[2*]`."""
    atoms = map(mol.GetAtomWithIdx, range(mol.GetNumAtoms()))
    return sorted((atom for atom in atoms if not atom.GetAtomicNum()), key=Chem.Atom.GetIsotope)


@cache
def port_orders(smiles: str) -> tuple[int, ...]:
    """The orders of the bonds that a group makes, lowest first."""
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    return tuple(sorted(int(port.GetBonds()[0].GetBondTypeAsDouble()) for port in ports(mol)))


def join(pieces: Iterable[tuple[str, Sequence[int]]]) -> str | None:
    """Bonds groups together; None if the result is not valid chemistry.

    Each piece is a group and a number for each of its ports. Two ports with the same positive
    number become a bond. A port numbered -k stays open, as the result's `[k*]`.
    """
    whole = Chem.RWMol()
    with rdBase.BlockLogs():
        for smiles, numbers in pieces:
            piece = Chem.MolFromSmiles(smiles, sanitize=False)
            Chem.SetBondStereoFromDirections(piece)
            for port, number in zip(ports(piece), numbers, strict=True):
                port.SetAtomMapNum(max(number, 0))
                port.SetIsotope(max(-number, 0))
            whole.InsertMol(piece)
        try:
            joined = Chem.molzip(whole)
            Chem.SanitizeMol(joined)
        except Chem.MolSanitizeException:
            return None
        return str(Chem.MolToSmiles(Chem.RemoveHs(joined)))


def repeat(smiles: str, count: int) -> str | None:
    """A chain of copies of a group that has two ports."""
    numbers = [-1, *range(1, count), -2]
    return join((smiles, numbers[copy : copy + 2]) for copy in range(count))
