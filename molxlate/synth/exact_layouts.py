"""Layouts for a drawing that must show one exact molecule, and the check that it does.

A layout can invent stereo, by giving an undefined double bond a geometry, or lose it, by bending a
trans bond into a ring.
"""

from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np
from rdkit import Chem, rdBase

from molxlate.chem.elements import NONMETALS
from molxlate.chem.sketch import Bond, BondKind
from molxlate.synth.layout import coordgen_layout, indigo_layout, load, rdkit_layout, to_figure
from molxlate.synth.molecules import UndrawableError

_UNDEFINED_DOUBLE = Chem.StereoType.Bond_Double, Chem.StereoSpecified.Unspecified
_MOST_ATOMS = 400
# In bond lengths:
_WIDEST = 120  # keeps a picture within what `predict` opens
_CLEAR = 0.45  # atoms this far apart do not run together
_DISTINCT = 0.15  # any closer, and one atom hides the other


def layouts(molecule: Chem.Mol, rng: Random, *, competition: bool) -> Iterator[str]:
    """Molfiles to try, the most typical of the style first and the crowded ones last."""
    if molecule.GetNumAtoms() > _MOST_ATOMS:
        raise UndrawableError(f"it has more than {_MOST_ATOMS} atoms")
    marked = _with_crosses(_with_stereo_hydrogens(molecule) if competition else molecule)
    makers: list[Callable[[], str]] = [
        lambda: rdkit_layout(marked, rng),
        lambda: coordgen_layout(marked),
        lambda: indigo_layout(molecule, through_inchi=False),
    ]
    if competition:
        makers.insert(0, lambda: indigo_layout(molecule, through_inchi=True))
    crowded, faults = [], []
    for make in makers:
        try:
            with rdBase.BlockLogs():
                molfile = make()
            gap = _closest_atoms(molfile)
        except (ValueError, RuntimeError) as error:  # RDKit's failed invariants are the latter
            faults.append(str(error).partition("\n")[0])
            continue
        if gap >= _CLEAR:
            yield molfile
        elif gap >= _DISTINCT:
            crowded.append((gap, molfile))
    if len(faults) == len(makers):
        raise UndrawableError(faults[0])
    yield from (molfile for _, molfile in sorted(crowded, reverse=True))


def shown_inchi(molfile: str, drawn: Sequence[Bond]) -> str:
    """The InChI that a layout's coordinates and wedges give, with its bonds drawn as `drawn`."""
    molecule = load(molfile)
    for bond in drawn:
        if bond.kind is BondKind.CROSSED:
            molecule.GetBondBetweenAtoms(bond.begin, bond.end).SetStereo(Chem.BondStereo.STEREONONE)
    molecule.RemoveAllConformers()  # or InChI would measure the crossed bonds too
    with rdBase.BlockLogs():
        return str(Chem.MolToInchi(molecule))


def has_radical(molecule: Chem.Mol) -> bool:
    return any(
        a.GetNumRadicalElectrons() and a.GetSymbol() in NONMETALS for a in molecule.GetAtoms()
    )


def _with_crosses(molecule: Chem.Mol) -> Chem.Mol:
    """Left alone, RDKit does not cross an undefined double bond that is next to a defined one."""
    marked = Chem.Mol(molecule)
    for site in Chem.FindPotentialStereo(Chem.Mol(molecule)):
        if (site.type, site.specified) == _UNDEFINED_DOUBLE:
            marked.GetBondWithIdx(site.centeredOn).SetStereo(Chem.BondStereo.STEREOANY)
    return marked


def _with_stereo_hydrogens(molecule: Chem.Mol) -> Chem.Mol:
    """The competition's style shows that a double bond has a geometry by drawing its hydrogens."""
    ends = [
        end
        for bond in molecule.GetBonds()
        if bond.GetStereo() > Chem.BondStereo.STEREOANY
        for end in (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())
    ]
    return Chem.AddHs(molecule, onlyOnAtoms=ends) if ends else molecule


def _closest_atoms(molfile: str) -> float:
    points = to_figure(molfile).points()
    distances = abs(points[:, None] - points)
    if not distances.max() <= _WIDEST:
        raise UndrawableError(f"it is more than {_WIDEST} bonds across")
    np.fill_diagonal(distances, np.inf)
    return float(distances.min())
