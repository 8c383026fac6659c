"""Turns a sketch into a molecule.

The sketch is tidied into a molfile, and the InChI and SMILES are what RDKit reads in that
molfile, so the three cannot drift apart. Its stereo marks are then made plain to other toolkits.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from rdkit import Chem, rdBase
from rdkit.Chem import rdinchi

from molxlate.chem.attachments import open_bare_ends
from molxlate.chem.diagram import PLACEHOLDER, Diagram, InvalidMolecule
from molxlate.chem.interchange import unambiguous, with_crossed_bonds
from molxlate.chem.kekule import kekulise
from molxlate.chem.ligands import settle_ligands
from molxlate.chem.molfile import portable, to_molfile
from molxlate.chem.placement import UNKNOWN_GROUP, to_diagram
from molxlate.chem.projections import mark_projections
from molxlate.chem.salts import add_salts
from molxlate.chem.sketch import ATTACHMENT, BRACKET, BondKind, Sketch
from molxlate.chem.stereo import (
    LARGEST_RING_WITHOUT_TRANS,
    MARKS,
    WEDGES,
    is_drawn_out,
    settle_double_bonds,
    settle_t_shapes,
    settle_wedges,
)
from molxlate.chem.stereo_groups import (
    stereo_groups_of,
    with_stereo_groups,
    without_relative_stereo,
)
from molxlate.chem.v3000 import to_v3000
from molxlate.core.errors import CodedWarning
from molxlate.parallel.lockstep import pause

__all__ = ["InvalidMolecule", "Molecule", "cxsmiles", "to_molecule"]


@dataclass(frozen=True, slots=True)
class Molecule:
    """One molecule in three notations.

    If part of it is not definite, `inchi` is empty, `error` says why, and the SMILES and molfile
    hold that part as a labelled `*`. `warnings` lists what had to be guessed.

    A racemate, or relative stereo, leaves those centres undefined in `inchi`. Its stereo groups
    are in `smiles`, which is then a CXSMILES, and in `molfile`, which is then V3000.
    """

    inchi: str
    smiles: str
    molfile: str
    error: str = ""
    warnings: tuple[CodedWarning, ...] = ()
    is_fragment: bool = False  # attachment points are all that is not definite

    @property
    def key(self) -> str:
        """The same for two drawings of one molecule."""
        return self.inchi or self.smiles

    @property
    def has_unknown_label(self) -> bool:
        """One that is neither a group nor a variable, and so is likely misread."""
        return UNKNOWN_GROUP in self.error


def to_molecule(sketch: Sketch, groups: Mapping[str, str] | None = None) -> Molecule:
    """The molecule that a sketch shows. Raises `InvalidMolecule` if there is none.

    `groups` adds abbreviations to the built-in ones: a name, and a SMILES with `*` for each bond.
    """
    with _stage():
        diagram = to_diagram(sketch, groups)
        _check_bonds_are_distinct(diagram)
        settle_ligands(diagram)
        kekulise(diagram)
        settle_double_bonds(diagram)
    with _stage():
        molfile, mol = _read(diagram)
        # Repeats may be laid out mirrored, which wedges survive and a perspective does not.
        if BRACKET not in [atom.symbol for atom in sketch.atoms] and mark_projections(diagram, mol):
            molfile, mol = _read(diagram)
        molfile, mol = _with_settled_wedges(diagram, molfile, mol)
        if diagram.notes and add_salts(diagram, mol, groups):
            molfile, mol = _read(diagram)
        molfile = unambiguous(molfile, mol)
        if stereo_groups := stereo_groups_of(diagram, mol) if diagram.notes else {}:
            mol = with_stereo_groups(mol, stereo_groups)
        for index, atom in enumerate(diagram.atoms if diagram.errors else ()):
            if atom.symbol == PLACEHOLDER:
                mol.GetAtomWithIdx(index).SetProp("atomLabel", portable(atom.text))
                mol.GetAtomWithIdx(index).SetIsotope(0)  # where RDKit keeps an R group's number
        if mol.GetNumHeavyAtoms() < len(diagram.atoms):
            mol = Chem.RemoveHs(mol)
        if BondKind.CROSSED in [bond.kind for bond in diagram.bonds]:
            # RDKit hides a crossed bond from InChI by moving an atom, which can flip the next one.
            mol.RemoveAllConformers()
    with _stage():
        inchi = "" if diagram.errors else _inchi(mol)
        if inchi and not mol.GetNumConformers() and _has_large_ring(mol):
            molfile = with_crossed_bonds(molfile, inchi)
        if stereo_groups:
            inchi = inchi and _inchi(without_relative_stereo(mol))
            molfile = to_v3000(molfile, stereo_groups)
    with _stage():
        return Molecule(
            inchi=inchi,
            smiles=cxsmiles(mol) if diagram.errors or stereo_groups else Chem.MolToSmiles(mol),
            molfile=molfile,
            error="; ".join(dict.fromkeys(diagram.errors)),
            warnings=tuple(dict.fromkeys(diagram.warnings)),
            is_fragment={a.text for a in diagram.atoms if a.symbol == PLACEHOLDER} == {ATTACHMENT},
        )


@contextmanager
def _stage() -> Iterator[None]:
    """With RDKit's logs off. A pause inside would let another drawing turn them on again."""
    pause()
    with rdBase.BlockLogs():
        yield


def _has_large_ring(mol: Chem.Mol) -> bool:
    rings = mol.GetRingInfo().AtomRings()
    return any(len(ring) > LARGEST_RING_WITHOUT_TRANS for ring in rings)


def _check_bonds_are_distinct(diagram: Diagram) -> None:
    for index, bond in enumerate(diagram.bonds):
        if diagram.neighbours[bond.begin][bond.end] != index:
            raise diagram.invalid("two bonds join the same atoms", bond.begin, bond.end)


def _with_settled_wedges(diagram: Diagram, molfile: str, mol: Chem.Mol) -> tuple[str, Chem.Mol]:
    """Reads the diagram again only if a stereo mark needs interpreting."""
    marks = [bond for bond in diagram.bonds[: diagram.drawn] if bond.kind in MARKS]
    if all(
        bond.kind in WEDGES and _is_chiral(mol, bond.begin) and is_drawn_out(diagram, bond.begin)
        for bond in marks
    ):
        return molfile, mol

    possible = [(each.type, each.centeredOn) for each in Chem.FindPotentialStereo(mol)]
    centres = {at for kind, at in possible if kind == Chem.StereoType.Atom_Tetrahedral}
    centres |= {bond.begin for bond in marks if _is_chiral(mol, bond.begin)}
    doubles = [diagram.bonds[at] for kind, at in possible if kind == Chem.StereoType.Bond_Double]
    open_bare_ends(diagram, centres | {end for bond in doubles for end in (bond.begin, bond.end)})
    settle_wedges(diagram, centres)
    molfile, mol = _read(diagram)
    if any(bond.kind in WEDGES and not _is_chiral(mol, bond.begin) for bond in diagram.bonds):
        diagram.warn(
            "ambiguous-stereo", "a wedge does not settle the configuration of its stereocentre"
        )
    return molfile, mol


def _is_chiral(mol: Chem.Mol, atom: int) -> bool:
    return bool(mol.GetAtomWithIdx(atom).GetChiralTag() != Chem.ChiralType.CHI_UNSPECIFIED)


def _read(diagram: Diagram) -> tuple[str, Chem.Mol]:
    settle_t_shapes(diagram)
    molfile = to_molfile(diagram)
    mol = Chem.MolFromMolBlock(molfile, removeHs=False)  # so that atoms keep their places
    if mol is None:
        raise _diagnose(diagram, molfile)
    return molfile, mol


def _diagnose(diagram: Diagram, molfile: str) -> InvalidMolecule:
    """Says why RDKit rejected a molfile."""
    raw = Chem.MolFromMolBlock(molfile, sanitize=False, removeHs=False)
    problems = Chem.DetectChemistryProblems(raw) if raw is not None else ()
    atoms = [each.GetAtomIdx() for each in problems if each.GetType() == "AtomValenceException"]
    if not atoms:
        return InvalidMolecule("the atoms and bonds do not make a valid molecule")
    atom = diagram.atoms[atoms[0]]
    name = f"{atom.symbol} with charge {atom.charge:+d}" if atom.charge else atom.symbol
    return diagram.invalid(f"{name} cannot have a valence of {diagram.valence(atoms[0])}", *atoms)


def _inchi(mol: Chem.Mol) -> str:
    inchi, _, reason, _, _ = rdinchi.MolToInchi(mol, "-AuxNone")
    if not inchi.startswith("InChI=1S/"):
        raise InvalidMolecule(f"the molecule has no standard InChI: {reason or 'no reason given'}")
    return str(inchi)


def cxsmiles(mol: Chem.Mol) -> str:
    """Extended SMILES, such as `*c1ccccc1 |$R1;;;;;;$|` or `C[C@H](N)CO |&1:1|`."""
    fields = Chem.CXSmilesFields.CX_ATOM_LABELS | Chem.CXSmilesFields.CX_ENHANCEDSTEREO
    return str(Chem.MolToCXSmiles(mol, Chem.SmilesWriteParams(), fields))
