"""Accepting and correcting a row. Each way ends in `_vouched`, which checks its three notations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from rdkit import Chem, rdBase

from molxlate.app.layout import inchi_of, molfile_like
from molxlate.app.workbench import sketch_edits
from molxlate.app.workbench.entries import Entry
from molxlate.chem.interchange import unambiguous, with_crossed_bonds
from molxlate.chem.molecule import InvalidMolecule, Molecule, cxsmiles, to_molecule
from molxlate.chem.molfile import MOST_ATOMS
from molxlate.chem.sketch import ATTACHMENT, BondKind, Sketch
from molxlate.core.errors import CodedWarning
from molxlate.results.display import as_drawn, from_molfile
from molxlate.results.reading import LOW_CONFIDENCE, Kind, Reading

_LOST_GROUPS = CodedWarning(
    "stereo-group", "it was racemic or relative, and is no longer marked so"
)


@dataclass(frozen=True)
class Change:
    action: Literal[
        "accept", "smiles", "molfile", "atom", "bond", "delete atom", "delete bond", "join", "grow"
    ]
    text: str = ""  # the SMILES, the molfile, the atom's label or the bond's kind
    index: int = 0  # of the atom or the bond
    other: int = 0  # the atom to join it to
    point: tuple[float, float] = (0, 0)  # where a carbon grows, in the drawing's pixels


def changed(entry: Entry, change: Change, groups: Mapping[str, str]) -> Entry:
    """Raises `ValueError` if the change makes no sense."""
    old = entry.reading
    if change.action == "accept":
        return _vouched(entry, _accepted(old))
    if change.action in ("smiles", "molfile"):
        molecule = _typed(change, old)
        if molecule.smiles == old.smiles:
            return _vouched(entry, _accepted(old))
        # The marks on the drawing are those of another molecule.
        reading = _reading_of(molecule, replace(old, atoms=(), bonds=(), notes=()))
    else:
        sketch = _edited(entry, change)
        atoms, bonds, notes = tuple(sketch.atoms), tuple(sketch.bonds), tuple(sketch.notes)
        reading = replace(old, atoms=atoms, bonds=bonds, notes=notes)
        try:
            reading = _reading_of(to_molecule(sketch, groups), reading)
        except InvalidMolecule as error:  # it may be halfway to a valid one
            failed = _reading_of(Molecule("", "", "", str(error)), reading)
            return replace(entry, reading=failed, verdict="", is_corrected=True)
    return _vouched(replace(entry, is_corrected=True), reading)


def _vouched(entry: Entry, reading: Reading) -> Entry:
    if reading.inchi and {inchi_of(reading.smiles), inchi_of(reading.molfile)} != {reading.inchi}:
        raise ValueError(
            "its SMILES and its molfile would differ in their stereo: "
            "define it or leave it out, in the SMILES"
        )
    return replace(entry, reading=reading, verdict="accepted")


def _accepted(reading: Reading) -> Reading:
    if not reading.smiles:
        raise ValueError("there is no molecule to accept: correct the row, or reject it")
    if reading.withheld:
        reading = replace(reading, inchi=inchi_of(reading.smiles), error="")
    return replace(reading, warnings=tuple(w for w in reading.warnings if w != LOW_CONFIDENCE))


def _reading_of(molecule: Molecule, old: Reading) -> Reading:
    return replace(
        old,
        inchi=molecule.inchi,
        smiles=molecule.smiles,
        molfile=molecule.molfile,
        kind=Kind.of(molecule) if molecule.smiles else Kind.INVALID,
        error=molecule.error,
        warnings=molecule.warnings,
    ).as_result()


def _edited(entry: Entry, change: Change) -> Sketch:
    sketch, index = entry.reading.sketch, change.index
    count = len(sketch.bonds if "bond" in change.action else sketch.atoms)
    if not (0 <= index < count and (cutout := entry.cutout())):
        raise ValueError("the drawing has no such atom or bond")
    match change.action:
        case "atom":
            return sketch_edits.rename_atom(sketch, index, change.text)
        case "bond":
            return sketch_edits.set_bond(sketch, index, BondKind(change.text))
        case "delete atom":
            return sketch_edits.delete_atom(sketch, index)
        case "delete bond":
            return sketch_edits.delete_bond(sketch, index)
        case "join":
            return sketch_edits.add_bond(sketch, index, change.other)
        case _:
            return sketch_edits.add_carbon(sketch, index, *cutout.on_page(*change.point))


def _typed(change: Change, old: Reading) -> Molecule:
    """The molecule of a SMILES or of the editor's molfile, laid out as it was last seen."""
    is_molfile = change.action == "molfile"
    with rdBase.BlockLogs():
        if is_molfile:
            mol, like = Chem.MolFromMolBlock(change.text), from_molfile(change.text)
        else:
            mol, like = _from_smiles(change.text), as_drawn(old.molfile, old.atoms, old.bonds)
        if not mol or not mol.GetNumAtoms():
            raise ValueError(f"that {'molfile' if is_molfile else 'SMILES'} is no valid molecule")
        if max(mol.GetNumAtoms(), mol.GetNumBonds()) > MOST_ATOMS:
            raise ValueError(f"the molecule has more than {MOST_ATOMS} atoms or bonds")
        labels = [_name_variable(atom) for atom in mol.GetAtoms() if not atom.GetAtomicNum()]
        smiles = cxsmiles(mol)
        inchi, molfile = "" if labels else inchi_of(smiles), molfile_like(smiles, like)
        if not mol.GetStereoGroups() and "V2000" in molfile:
            molfile = unambiguous(molfile, Chem.MolFromMolBlock(molfile, removeHs=False))
            molfile = with_crossed_bonds(molfile, inchi) if inchi else molfile
    if labels:
        is_fragment = set(labels) == {ATTACHMENT}
        error = f"it has {'an open bond' if is_fragment else 'a variable'}, and so no InChI"
        return Molecule("", smiles, molfile, error, is_fragment=is_fragment)
    if not inchi:
        raise ValueError("the molecule has no standard InChI")
    has_lost_groups = is_molfile and "MDLV30/STE" in old.molfile and not mol.GetStereoGroups()
    return Molecule(inchi, smiles, molfile, warnings=(_LOST_GROUPS,) * has_lost_groups)


def _from_smiles(smiles: str) -> Chem.Mol | None:
    """What stands between its bars counts atoms, so an edit before them can leave it behind."""
    options = Chem.SmilesParserParams()
    options.parseName = False  # or "CC O" would be ethane, named O
    if not (mol := Chem.MolFromSmiles(smiles.strip(), options)):
        return None
    options.sanitize = options.removeHs = False  # which drop what is misplaced, without a word
    groups = Chem.MolFromSmiles(smiles.strip(), options).GetStereoGroups()
    grouped = (atom for group in groups for atom in group.GetAtoms())
    if any(atom.GetChiralTag() == Chem.ChiralType.CHI_UNSPECIFIED for atom in grouped):
        raise ValueError(
            "a number between the bars is not a stereocentre's: they count the atoms from 0"
        )
    stars = [atom for atom in mol.GetAtoms() if not atom.GetAtomicNum()]
    for atom in mol.GetAtoms():
        if atom.GetAtomicNum() and atom.HasProp("atomLabel"):
            if not all(star.HasProp("atomLabel") for star in stars):
                raise ValueError(
                    f"{atom.GetProp('atomLabel')} is not on a *: between the $ signs, "
                    "write a ; for each atom before it"
                )
            atom.ClearProp("atomLabel")  # an element was typed in place of its *
    return mol


def _name_variable(atom: Chem.Atom) -> str:
    """Gives a `*` its name where a SMILES holds it, from wherever a molfile does."""
    names = "atomLabel", "molFileAlias", "molFileValue", "dummyLabel"
    name = str(next((atom.GetProp(each) for each in names if atom.HasProp(each)), "*"))
    if name != "*":
        atom.ClearProp("dummyLabel")
        atom.SetProp("atomLabel", name)
        atom.SetIsotope(0)  # where RDKit keeps an R group's number
    return name
