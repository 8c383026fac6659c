"""A general reaction's reactants: those that are only written, and those of each product."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product as combinations
from typing import NamedTuple

from rdkit import Chem, rdBase

from molxlate.chem.decomposition import Decomposition, Values, decompositions
from molxlate.chem.diagram import InvalidMolecule
from molxlate.chem.floating import PLACE, pinned
from molxlate.chem.groups import join
from molxlate.chem.labels import is_companion
from molxlate.chem.molecule import Molecule, cxsmiles, to_molecule
from molxlate.chem.sketch import TEXT, Atom, Sketch
from molxlate.chem.substitution import substitute, variables_of

_HYDROGEN = "*[H]"
_COUNTS, _MOST_COUNTS = range(7), 2  # the values that an n may have, and how many such there may be
_STAND_IN = re.compile(r"\[(\d+)Lr(H?)\]")  # a metal that no one draws holds a place open


class Solution(NamedTuple):
    """One way in which a compound is a general reaction's product."""

    reactants: tuple[Molecule, ...]
    decomposition: Decomposition


class GeneralReaction:
    def __init__(
        self, product: Sketch, reactants: Sequence[Sketch], groups: Mapping[str, str]
    ) -> None:
        self._groups = groups
        product, *self._reactants = pinned(product, reactants)
        names = variables_of(product, groups)
        supplied = {name for own in self._reactants for name in variables_of(own, groups)}
        self._aliases = _misread(set(names) - supplied, supplied - set(names))
        # The product's variables that come from no reactant.
        self.unexplained = set(names) - supplied - self._aliases.keys()
        counts = [name for name in names if name.islower()][:_MOST_COUNTS]
        self._cores: list[tuple[dict[str, str], str]] = []
        for numbers in combinations(map(str, _COUNTS), repeat=len(counts)) if supplied else ():
            with suppress(InvalidMolecule):
                values = dict(zip(counts, numbers, strict=True))
                self._cores.append((values, substitute(product, values, groups).molfile))

    def solutions(self, molfile: str) -> Iterator[Solution]:
        """Those that leave nothing open in any reactant, and lose nothing from a ring."""
        for counts, core in self._cores:
            for way in decompositions(core, molfile):
                lost = (name for own in way.values if way.values[own] != _HYDROGEN for name in own)
                if any(PLACE in name and name in self.unexplained for name in lost):
                    continue
                values = {
                    tuple(self._aliases.get(name, name) for name in own): group
                    for own, group in way.values.items()
                } | {(name,): count for name, count in counts.items()}
                with suppress(InvalidMolecule):
                    made = tuple(self._filled(sketch, values) for sketch in self._reactants)
                    if all(molecule.inchi for molecule in made):
                        yield Solution(made, way)

    def _filled(self, sketch: Sketch, values: Values) -> Molecule:
        empty = {own[0] for own, group in values.items() if group == _HYDROGEN}
        unused = (at for at, a in enumerate(sketch.atoms) if a.text in empty and PLACE in a.text)
        sketch = sketch.without(set(unused))
        names = set(variables_of(sketch, self._groups))
        alone = {
            own[0]: "H" if own[0] in empty else v for own, v in values.items() if len(own) == 1
        }
        rings = {own: group for own, group in values.items() if own[1:] and names >= set(own)}
        if not rings:
            return substitute(sketch, alone, self._groups)
        ports = [name for own in rings for name in own]
        opened = _opened(sketch, ports, alone, self._groups)
        pieces = [(group, [ports.index(name) + 1 for name in own]) for own, group in rings.items()]
        whole = opened.count("*") == len(ports) and join(
            [(opened, range(1, len(ports) + 1)), *pieces]
        )
        if not whole:
            raise InvalidMolecule("a ring of the product does not fit the reactant")
        return to_molecule(written("§"), {"§": whole})


def _misread(of_product: set[str], of_reactants: set[str]) -> dict[str, str]:
    """If all that the two sides do not share is an R1 and an R', they are one."""
    if len(of_product) == len(of_reactants) == 1:
        (one,), (other,) = of_product, of_reactants
        if one.replace("'", "1") == other.replace("'", "1"):
            return {one: other}
    return {}


def written(formula: str) -> Sketch:
    return Sketch([Atom(TEXT, 0, 0, text=formula)])


def read_written(formula: str, groups: Mapping[str, str]) -> Molecule | None:
    """A formula on its own, such as `PhI` or `Ar-H`, with a labelled `*` for each variable."""
    with suppress(InvalidMolecule):
        sketch = written(formula)
        if not (names := variables_of(sketch, groups)):
            molecule = to_molecule(sketch, groups)
            is_sure = molecule.inchi and not molecule.warnings and len(formula) > 1
            return molecule if is_sure and is_companion(formula, groups) else None  # B is a label
        with rdBase.BlockLogs():
            mol = Chem.MolFromSmiles(_opened(sketch, names, {}, groups))
        ports = [atom for atom in mol.GetAtoms() if not atom.GetAtomicNum()] if mol else []
        if ports and mol.GetNumAtoms() > 1 and all(port.GetIsotope() for port in ports):
            for port in ports:
                port.SetProp("atomLabel", name := names[port.GetIsotope() - 1])
                Chem.SetAtomAlias(port, name)
                port.SetIsotope(0)
            return Molecule("", cxsmiles(mol), Chem.MolToMolBlock(mol), "it has a variable")
    return None


def _opened(
    sketch: Sketch, names: Sequence[str], values: Mapping[str, str], groups: Mapping[str, str]
) -> str:
    """Its SMILES with some values, and with `[k*]` for the k-th of some other variables."""
    stand_ins = {name: f"*[{mass}Lr]" for mass, name in enumerate(names, start=1)}
    smiles = substitute(sketch, {**values, **stand_ins}, groups).smiles.split()[0]
    return _STAND_IN.sub(lambda found: f"[{found[1]}*]" + "[H]" * bool(found[2]), smiles)
