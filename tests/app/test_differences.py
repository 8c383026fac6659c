import pytest
from rdkit import Chem

from molxlate.app.differences import differing_atoms, nearest_tautomer
from molxlate.app.layout import laid_out, smiles_of
from pictures import inchi


def marked(read, true):
    """The elements that are marked in a reading, and in a label that is known by its InChI."""
    molecule = laid_out(read, None)
    label = laid_out(nearest_tautomer(smiles_of(inchi(true)), molecule), molecule)
    return tuple(
        "".join(sorted(each.GetAtomWithIdx(index).GetSymbol() for index in atoms))
        for each, atoms in zip((molecule, label), differing_atoms(molecule, label), strict=True)
    )


@pytest.mark.parametrize(
    "smiles", ["CC(=O)Nc1ccccc1", "NC(=O)NC", "CC(N)=S", "N[C@@H](C)C(=O)N[C@H](CO)C(=O)NCC(N)=O"]
)
def test_an_amide_is_drawn_as_one(smiles):
    assert smiles_of(inchi(smiles)) == Chem.CanonSmiles(smiles)


@pytest.mark.parametrize(
    ("read", "true", "expected"),
    [
        ("CC(=O)Nc1ccc(Cl)cc1", "CC(=O)Nc1ccc(Br)cc1", ("Cl", "Br")),
        ("Clc1ccc2[nH]cnc2c1", "Brc1ccc2nc[nH]c2c1", ("Cl", "Br")),  # whichever N has the H
        ("Clc1ccc2nc[nH]c2c1", "Brc1ccc2nc[nH]c2c1", ("Cl", "Br")),
        ("Oc1ccc(Cl)cn1", "O=c1ccc(Br)c[nH]1", ("Cl", "Br")),
        ("c1ccccc1CCc1ccncc1.Cl", "c1ccccc1COc1ccncc1.Cl", ("C", "O")),
        ("C[C@H](N)C[C@H](O)CC", "C[C@@H](N)C[C@H](O)CC", ("C", "C")),
        ("F[C@H](Cl)CS", "F[C@H](Cl)CI", ("S", "I")),
        ("C/C=C/CO", "C/C=C\\CO", ("CC", "CC")),
        ("CCN", "CCN.Cl", ("", "Cl")),
    ],
)
def test_only_what_differs_is_marked(read, true, expected):
    assert marked(read, true) == expected


def test_of_atoms_that_are_alike_the_one_at_the_same_place_is_marked():
    read, true = (laid_out(smiles, None) for smiles in ("Clc1ccc(C)cc1", "Brc1ncc(C)cc1"))
    assert differing_atoms(read, true) in [([0, 2], [0, 2]), ([0, 7], [0, 2])]


def test_a_group_in_the_wrong_place_marks_its_ring():
    for elements in marked("OCCc1ccc(Cl)cc1", "OCCc1cccc(Cl)c1"):
        assert set(elements) == {"C"}
        assert len(elements) <= 4
