"""Molecules from text, and the rare chemistry that training adds to them."""

import re
from collections.abc import Sequence
from random import Random

from rdkit import Chem, rdBase


class UndrawableError(ValueError):
    """A molecule that cannot be parsed, laid out or drawn."""


def parse(text: str) -> Chem.Mol:
    """A molecule from its SMILES or InChI."""
    with rdBase.BlockLogs():
        molecule = (Chem.MolFromInchi if text.startswith("InChI=") else Chem.MolFromSmiles)(text)
    # RDKit passes over a character that is not ASCII at either end.
    if molecule is None or not molecule.GetNumAtoms() or not text.isascii():
        raise UndrawableError("not a valid SMILES or InChI")
    return molecule


def standard_inchi(molecule: Chem.Mol) -> str:
    with rdBase.BlockLogs():
        inchi = str(Chem.MolToInchi(molecule))
    if not inchi:
        raise UndrawableError("it has no standard InChI")
    return inchi


# Each pattern is chemistry that a plain sample of a drug-like list would show too seldom.
_RARE = [
    re.compile(pattern)
    for pattern in ("Si", "B(?!r)", "P", "I(?!n)", "#", "@.*@.*@", "[/\\\\]", "\\+", "^.{,20}$")
]
# Nor does it have many sugars, terpenes and fats, or the small molecules of a textbook.
NATURAL = [
    re.compile(pattern)
    for pattern in (
        "^[^NnFl]*@[^NnFl]*$",
        "^[^NnFlc]*@[^NnFlc]*[34][^NnFlc]*$",
        "^[^NnFlc]*@[^NnFlc]*[34][^NnFlc]*$",
        "(@[^@]+){9}",
        "-]",
        "^[^NnFl]{,40}$",
        "^[^Nnc]*$",
        "C{8}",
        "^.{,22}$",
    )
]
SMALL = [re.compile(pattern) for pattern in ("^.{,20}$", "^.{,32}$", "^[^NnSs]{,36}$")]
_RARE_GROUPS = (
    *("I", "Br", "[2H]", "[2H]", "[3H]", "C([2H])([2H])[2H]", "C([2H])[2H]", "[13CH3]", "[11CH3]"),
    *("[14CH3]", "[18F]", "[125I]", "[123I]", "[15NH2]", "[18OH]", "[13C](=O)O", "S", "[Se]C"),
    *("[Si](C)(C)C", "O[Si](C)(C)C(C)(C)C", "[SiH](C)C", "[SiH3]", "B(O)O", "[B-](F)(F)F", "B"),
    *("B1OC(C)(C)C(C)(C)O1", "P(=O)(O)O", "OP(=O)(OC)OC", "P(C)C", "P", "[P+](C)(C)C", "C#C"),
    *("[N+](C)(C)C", "[NH3+]", "[O-]", "C(=O)[O-]", "S(=O)(=O)[O-]", "N=[N+]=[N-]", "[N+]#[C-]"),
    *("[S+](C)[O-]", "S(C)=O", "N=C=O", "C=C=C", "C(=N)N", "C=N", "[Sn](C)(C)C", "[As](C)C"),
    *("[Ge](C)(C)C", "[Te]C", "[Hg]Cl", "[Mg]Br", "[Li]", "O[Na]", "[Zn]Cl", "[Al](C)C", "C=O"),
    *("I", "C#N", "C1CC2CCC1(C)C2(C)C", "C1CC2CCC1(C)OC2(C)C", "C1CC2CC(C1C)C2(C)C", "C12CC(C1)C2"),
    *("C12CC3CC(CC(C3)C1)C2", "C12C3C4C1C1C2C3C41", "C1CC2CCC(C1)N2C", "C1C2CC3OC(=O)C1C3C2"),
)
_SUBSTITUENTS = "C", "F", "Cl", "O", "N", "OC", "CC", "C(C)C", "C1CC1", "c1ccccc1", "C(=O)O"
_COUNTER_IONS = (
    *("Cl", "Cl", "Cl.Cl", "Br", "O", "[Cl-]", "[Br-]", "[I-]", "[Na+]", "[K+]", "[Li+]", "[Ca+2]"),
    *("[NH4+]", "OC(=O)C(F)(F)F", "CS(=O)(=O)O", "CC(=O)O", "F[B-](F)(F)F", "OS(=O)(=O)O"),
)


_CARBON_WITH_HYDROGEN = Chem.MolFromSmarts("[#6;!H0]")
_IONISABLE = [  # with the charge and the hydrogens that each gains
    (Chem.MolFromSmarts(smarts), charge, hydrogens)
    for smarts, charge, hydrogens in (
        *[("[#7;!H0;+0]", -1, -1)] * 3,
        *[("[O,S;H1;+0]", -1, -1)] * 2,
        *[("[#7;v3;+0]", 1, 1)] * 2,
        ("[O,S;v2;+0]", 1, 1),
        ("[C;!H0;+0]", 1, -1),
        ("[C;!H0;+0]", -1, -1),
    )
]
_BRANCHED_CARBON = Chem.MolFromSmarts("[CX4;H0,H1]")


def sample(
    molecules: Sequence[str], rng: Random, favoured: Sequence[re.Pattern[str]] = ()
) -> Chem.Mol:
    """A molecule to train on, with more rare groups, ions, stereo and salts than the list has.

    Most often, it matches one of the `favoured` patterns.
    """
    text, roll = rng.choice(molecules), rng.random()
    if patterns := _RARE if roll < 0.25 else favoured if roll < 0.9 else ():
        wanted = rng.choice(patterns)
        text = next(filter(wanted.search, (rng.choice(molecules) for _ in range(400))), text)
    elif roll > 0.97:  # as small as an entry in a table of substituents
        text = "C" + rng.choice(rng.choice((_SUBSTITUENTS, _RARE_GROUPS)))
    molecule = Chem.RWMol(parse(text))
    if favoured and rng.random() < 0.12:
        _make_hydrocarbon(molecule, rng)
    if rng.random() < 0.15:
        for _ in range(rng.choice((1, 1, 2, 3))):
            _substitute(molecule, rng.choice(_RARE_GROUPS), rng)
    if rng.random() < 0.14:
        for _ in range(rng.choice((1, 1, 2, 3))):
            _ionise(molecule, rng)
    if rng.random() < 0.04:
        molecule.InsertMol(parse(rng.choice(_COUNTER_IONS)))
    if rng.random() < 0.3:
        _invent_stereo(molecule, rng)
    return parse(Chem.MolToSmiles(molecule, canonical=False))  # drops stereo that means nothing


def _substitute(molecule: Chem.RWMol, group: str, rng: Random) -> None:
    sites = molecule.GetSubstructMatches(_CARBON_WITH_HYDROGEN)
    sites = [site for (site,) in sites if not molecule.GetAtomWithIdx(site).GetNoImplicit()]
    if sites:
        first = molecule.GetNumAtoms()
        molecule.InsertMol(parse(group))
        molecule.AddBond(rng.choice(sites), first, Chem.BondType.SINGLE)
        molecule.UpdatePropertyCache(strict=False)


def _ionise(molecule: Chem.RWMol, rng: Random) -> None:
    pattern, charge, hydrogens = rng.choice(_IONISABLE)
    if sites := molecule.GetSubstructMatches(pattern):
        atom = molecule.GetAtomWithIdx(rng.choice(sites)[0])
        atom.SetNumExplicitHs(max(0, atom.GetTotalNumHs() + hydrogens))  # its H may be a D
        atom.SetNoImplicit(True)
        atom.SetFormalCharge(charge)
        atom.UpdatePropertyCache(strict=False)


def _make_hydrocarbon(molecule: Chem.RWMol, rng: Random) -> None:
    """With no letter to show its scale, a bare skeleton is a kind of its own."""
    if all(atom.GetDegree() <= 4 for atom in molecule.GetAtoms()):
        for atom in molecule.GetAtoms():
            molecule.ReplaceAtom(atom.GetIdx(), Chem.Atom(6))
        for bond in molecule.GetBonds():
            bond.SetIsAromatic(False)
            bond.SetStereo(Chem.BondStereo.STEREONONE)
            bond.SetBondType(Chem.BondType.SINGLE)
        for bond in rng.sample(list(molecule.GetBonds()), min(molecule.GetNumBonds(), 2)):
            if (
                rng.random() < 0.5
                and max(bond.GetBeginAtom().GetDegree(), bond.GetEndAtom().GetDegree()) < 3
            ):
                bond.SetBondType(Chem.BondType.DOUBLE)
        molecule.UpdatePropertyCache(strict=False)


def _invent_stereo(molecule: Chem.RWMol, rng: Random) -> None:
    hands = (Chem.ChiralType.CHI_TETRAHEDRAL_CW, Chem.ChiralType.CHI_TETRAHEDRAL_CCW)
    for (index,) in molecule.GetSubstructMatches(_BRANCHED_CARBON):
        molecule.GetAtomWithIdx(index).SetChiralTag(rng.choice(hands))
