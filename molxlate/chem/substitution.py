"""Gives the variables of a Markush structure their values, which makes one compound of it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from rdkit import Chem

from molxlate.chem.diagram import PLACEHOLDER, InvalidMolecule, typical_bond_length
from molxlate.chem.groups import group_table, ports
from molxlate.chem.labels import expand, is_variable
from molxlate.chem.markush import variables_in
from molxlate.chem.molecule import Molecule, to_molecule
from molxlate.chem.placement import to_diagram
from molxlate.chem.positions import with_positions
from molxlate.chem.repeats import unit_between
from molxlate.chem.sketch import BRACKET, TEXT, Bond, BondKind, Sketch
from molxlate.chem.tokens import plain

_LINKS = frozenset({"B", "C", "N", "O", "P", "S", "Se", "Si", "Te"})
_ABSENT = frozenset({"", "bond", "abond", "singlebond", "absent", "none"})  # spaces may be lost
_DEEPEST = 3  # R = OR', and R' = COR''


def variables_of(sketch: Sketch, groups: Mapping[str, str] | None = None) -> list[str]:
    """The names of a sketch's R groups and counts, without superscripts: `R1`, `Ar`, `n`."""
    return list(dict.fromkeys(plain(name) for name, _ in _variables(sketch, groups)))


def substitute(
    sketch: Sketch, values: Mapping[str, str], groups: Mapping[str, str] | None = None
) -> Molecule:
    """The molecule with these values, by the names that `variables_of` gives.

    A value is written as a label is (`CF3`, `4-MeOC6H4`, `O`), or is a count (`2`), substituents
    with their positions on a ring (`4-Cl`), or a SMILES with `*` for each bond. A variable without
    one stays, and then the molecule has no InChI. Raises `InvalidMolecule` if one does not fit.
    """
    groups = dict(groups or {})
    for _ in range(_DEEPEST):
        given = [(name, at) for name, at in _variables(sketch, groups) if plain(name) in values]
        atoms = list(sketch.atoms)
        for name, at in given:
            value = values[plain(name)]
            if atoms[at].text == name:
                _check_bonds(sketch, at, value, groups)
            if group := _as_group(value, groups, is_alone=atoms[at].text == name):
                groups[name] = group
            else:
                atoms[at] = replace(atoms[at], text=_written(atoms[at].text, name, value))
        bare = {at for name, at in given if sketch.atoms[at].text == name}
        sketch, groups = with_positions(replace(sketch, atoms=atoms), bare, groups)
        sketch = _without_absent(sketch, groups)
        if not any(is_variable(values[plain(name)]) for name, _ in given):
            break
    return to_molecule(sketch, groups)


def as_value(fragment: str) -> str:
    """A drawn fragment's CXSMILES as a value. It is empty if its bonds could be joined two ways."""
    mol = Chem.MolFromSmiles(smiles := fragment.split(" ")[0])
    ranks = Chem.CanonicalRankAtoms(mol, breakTies=False)
    return smiles if len({ranks[port.GetIdx()] for port in ports(mol)}) == 1 else ""


def _variables(sketch: Sketch, groups: Mapping[str, str] | None) -> list[tuple[str, int]]:
    """Each variable as it is spelt, and an atom of the sketch whose text holds it."""
    diagram = to_diagram(sketch, groups)
    found = [
        (name, at)
        for atom, source in zip(diagram.atoms, diagram.sources, strict=True)
        if atom.symbol == PLACEHOLDER and sketch.atoms[source[0]].symbol == TEXT
        if is_variable(atom.text)
        for name in variables_in(atom.text, group_table(groups))
        for at in source
    ]
    brackets = [(a.text.strip(), at) for at, a in enumerate(sketch.atoms) if a.symbol == BRACKET]
    return list(dict.fromkeys(found + [pair for pair in brackets if pair[0].isalpha()]))


def _check_bonds(sketch: Sketch, at: int, value: str, groups: Mapping[str, str]) -> None:
    """Refuses a value that would fit a variable's bonds only by a guess."""
    bonds = sketch.bonds_by_atom()[at]
    if value in _LINKS and sum(bond.kind.order for bond in bonds) == 1:
        raise InvalidMolecule(f"{value} cannot have only one bond")  # R1 = R2 = O is a carbonyl
    ends = [(0, 1), (len(value) - 1, 1)]
    if len(bonds) == 2 and expand(value, ends, groups) != expand(value, ends[::-1], groups):
        x = sketch.atoms[at].x
        left, right = sorted(sketch.atoms[bond.begin + bond.end - at].x - x for bond in bonds)
        if min(-left, right) < 0.2 * typical_bond_length(sketch.atoms, sketch.bonds):
            raise InvalidMolecule(f"it is not known which way round {value} lies")


def _without_absent(sketch: Sketch, groups: Mapping[str, str]) -> Sketch:
    """Joins the neighbours of each link that is absent, or that is repeated no times."""
    for at, atom in enumerate(sketch.atoms):
        if atom.symbol == TEXT and atom.text in _ABSENT:
            return _without_absent(_bridged(sketch, {at}), groups)
        if atom.symbol == BRACKET and atom.text.strip() == "0":
            diagram = to_diagram(sketch, groups)
            units = [
                {start, at}.union(*(diagram.sources[inside] for inside in unit))
                for start, opening in enumerate(sketch.atoms)
                if opening.symbol == BRACKET and not opening.text
                if (unit := unit_between(diagram, opening, atom))
            ]
            return _without_absent(_bridged(sketch, min(units, key=len, default={at})), groups)
    return sketch


def _bridged(sketch: Sketch, link: set[int]) -> Sketch:
    exits = [bond for bond in sketch.bonds if (bond.begin in link) != (bond.end in link)]
    if [bond.kind for bond in exits] != [BondKind.SINGLE] * 2:
        raise InvalidMolecule("what is absent is not a link between two single bonds")
    ends = (bond.end if bond.begin in link else bond.begin for bond in exits)
    return replace(sketch, bonds=[*sketch.bonds, Bond(next(ends), next(ends))]).without(link)


def _as_group(value: str, groups: Mapping[str, str], *, is_alone: bool) -> str | None:
    """Within a label a value must stay in one piece: CO2R with R = CH2Ph is not spelt out."""
    if PLACEHOLDER in value:
        try:
            group_table({"value": value})
        except ValueError:
            raise InvalidMolecule(f"{value} is not a group") from None
        return value
    if is_alone or value in _LINKS or value.isdecimal():
        return None
    expansion = expand(value, [(0, 1)], groups)
    if not expansion or expansion.guessed_hydrogens:
        return None
    return expansion.smiles.replace("[1*]", PLACEHOLDER)


def _written(text: str, name: str, value: str) -> str:
    """The label with a value in the place of a name."""
    if text != name and value in ("0", "1"):  # (CH2)1 and (CH2)0 are not in the grammar
        return re.sub(rf"(\([^()]*\)){re.escape(name)}", r"\1" * int(value), text)
    return re.sub(rf"{re.escape(name)}(?![a-z'⁰¹²³⁴-⁹])", lambda _: value, text)
