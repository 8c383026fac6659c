"""Radicals, ligands, residues, R groups and open ends."""

import pytest
from indigo import Indigo
from rdkit import Chem
from test_sketch_to_molecule import draw, inchi, inchi_of, lactic_acid, redraw, write

from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import ATTACHMENT, TEXT, Atom, Bond, BondKind, Note, Sketch


def row(*texts):
    """Labels from left to right, with a bond between each two."""
    atoms = [Atom(TEXT, 40 * at, 0, text=text) for at, text in enumerate(texts)]
    atoms[0].anchor = len(texts[0]) - 1
    return Sketch(atoms, [Bond(at, at + 1) for at in range(len(texts) - 1)])


def star(metal, *ligands):
    places = [(40, 0), (-40, 0), (0, 40), (0, -40)]
    atoms = [Atom(TEXT, *place, text=text) for place, text in zip(places, ligands, strict=False)]
    bonds = [Bond(at, len(atoms)) for at in range(len(atoms))]
    return Sketch([*atoms, Atom(TEXT, 0, 0, text=metal)], bonds)


@pytest.mark.parametrize(
    ("text", "smiles"),
    [
        ("O·", "[O]"),
        ("·O", "[O]"),
        ("CH2·", "[CH2]"),
        ("S·", "[S]"),
        ("OO·", "O[O]"),
        ("OPO3²⁻", "OP(=O)([O-])[O-]"),
        ("²⁻O3PO", "OP(=O)([O-])[O-]"),
        ("PO3²⁻", "P(=O)([O-])[O-]"),
        ("OPO3H⁻", "OP(=O)(O)[O-]"),
        ("OSO3⁻", "OS(=O)(=O)[O-]"),
    ],
)
def test_radicals_and_anions(text, smiles):
    assert inchi(row("Ph", text)) == inchi_of("c1ccccc1" + smiles)
    assert ("M  RAD" in to_molecule(row("Ph", text)).molfile) == ("·" in text)


def test_a_dot_beside_an_atom_makes_it_a_radical():
    sketch = draw("ON(C)C")
    sketch.notes.append(Note("·", 0))
    assert inchi(sketch) == inchi_of("[O]N(C)C")


CISPLATIN = "InChI=1S/2ClH.2H3N.Pt/h2*1H;2*1H3;/q;;;;+2/p-2"


@pytest.mark.parametrize(
    ("sketch", "expected"),
    [
        (star("Pt", "NH3", "H3N", "Cl", "Cl"), CISPLATIN),
        (star("Ni", "CO", "OC", "CO", "CO"), "InChI=1S/4CO.Ni/c4*1-2;"),
        (star("AuCl", "PMe3"), inchi_of("C[P+](C)(C)[Au-]Cl")),
        (star("Pd", "NCMe", "py", "Cl", "Cl"), inchi_of("CC#[N+][Pd-2](Cl)(Cl)[n+]1ccccc1")),
        (star("Cu²⁺", "OH2", "OH2"), inchi_of("[OH2+][Cu][OH2+]")),
        (star("Pd", "PPh2", "NH2"), inchi_of("N[Pd]P(c1ccccc1)c1ccccc1")),
    ],
)
def test_neutral_ligands_on_a_metal(sketch, expected):
    assert inchi(sketch) == expected


@pytest.mark.parametrize("circles", [False, True])
@pytest.mark.parametrize("smiles", ["C[P+](C)(C)[Pd-2](Cl)(Cl)[N+](C)(C)C", "c1cccc[n+]1[Au-]Cl"])
def test_a_drawn_donor_gives_its_extra_bond_to_the_metal(smiles, circles):
    sketch = draw(smiles, circles=circles)
    for atom in sketch.atoms:
        atom.charge = 0
    assert inchi(sketch) == inchi_of(smiles)


@pytest.mark.parametrize("text", ["NH3", "PPh3", "Th", "Np", "OAm", "Fm", "No", "Hs", "N⁺Am3"])
def test_these_on_carbon_give_no_inchi(text):
    assert to_molecule(row("Ph", text)).inchi == ""


def test_a_rare_metal_in_a_salt_or_complex_is_the_element():
    assert inchi(star("Th", "Cl", "Cl", "Cl", "Cl")) == inchi_of("Cl[Th](Cl)(Cl)Cl")
    assert inchi(star("Tb³⁺")) == inchi_of("[Tb+3]")


RESIDUES = "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val"


@pytest.mark.parametrize(("name", "letter"), list(zip(RESIDUES.split(), "ARNDCQEGHILKMFPSTWYV")))  # noqa: B905
def test_residues_are_l_amino_acids_from_n_to_c(name, letter):
    expected = Chem.MolToInchi(Chem.MolFromSequence(f"G{letter}A"))
    assert inchi(row("H", "Gly", name, "Ala", "OH")) == expected
    assert inchi(row("H", f"Gly-{name}-Ala-OH")) == expected
    assert inchi(row(f"H-Gly-{name}", "Ala-OH")) == expected


def test_capped_peptides_and_d_residues():
    smiles = "CC(=O)N[C@@H](C)C(=O)N1CCC[C@H]1C(=O)N[C@@H](C(C)C)C(N)=O"
    assert inchi(star("Ac-Ala-Pro-Val-NH2")) == inchi_of(smiles)
    assert inchi(row("H", "D-Phe", "OH")) == inchi_of("N[C@H](Cc1ccccc1)C(=O)O")
    assert inchi(row("H", "Ala", "OH"), {"Ala": "*CC*"}) == inchi_of("CCO")


def upright_residue():
    sketch = row("Ac", "Ala", "OMe")
    for atom in sketch.atoms:
        atom.x, atom.y = atom.y, atom.x
    return sketch


@pytest.mark.parametrize(
    "sketch", [row("H2N", "Ala", "COOH"), row("HO-Ala-Gly", "Ac"), upright_residue()]
)
def test_a_residue_of_doubtful_direction_gives_no_inchi(sketch):
    assert to_molecule(sketch).inchi == ""


@pytest.mark.parametrize(
    ("text", "smiles", "labels"),
    [
        ("OR", "O*", ["R"]),
        ("OR2", "O*", ["R2"]),
        ("NR1R2", "N(*)*", ["R1", "R2"]),
        ("R¹R²N", "N(*)*", ["R1", "R2"]),
        ("NR2", "N(*)*", ["R", "R"]),
        ("N(R³)2", "N(*)*", ["R3", "R3"]),
        ("SnR3", "[Sn](*)(*)*", ["R", "R", "R"]),
        ("NMeRa", "N(C)*", ["Ra"]),
        ("CO2R", "C(=O)O*", ["R"]),
        ("NHAr", "N*", ["Ar"]),
        ("CH2X", "C*", ["X"]),
        ("R¹⁰¹", "*", ["R101"]),
    ],
)
def test_a_markush_label_keeps_its_atoms_and_has_r_groups(text, smiles, labels):
    molecule = to_molecule(row("Ph", text))
    assert (molecule.inchi, molecule.is_fragment) == ("", False)
    assert Chem.CanonSmiles(molecule.smiles.split()[0]) == Chem.CanonSmiles("c1ccccc1" + smiles)
    assert sorted(filter(None, molecule.smiles.split("$")[1].split(";"))) == labels
    assert Indigo().loadMolecule(molecule.molfile).countRSites() == len(labels)


def test_r_groups_keep_their_numbers_and_others_take_free_ones():
    mol = Chem.MolFromMolBlock(to_molecule(star("C", "Ar", "R¹", "OR3", "Ar")).molfile)
    stars = [atom for atom in mol.GetAtoms() if not atom.GetAtomicNum()]
    assert [atom.GetIntProp("_MolFileRLabel") for atom in stars] == [2, 1, 3, 2]


def test_an_attachment_beside_an_r_group_is_no_fragment():
    sketch = write(draw("CCC"), 0, "OR")
    sketch.atoms[2].symbol = ATTACHMENT
    assert not to_molecule(sketch).is_fragment


@pytest.mark.parametrize("kind", [BondKind.DASHED, BondKind.WAVY])
def test_a_bare_dashed_or_wavy_end_is_an_attachment_unless_it_can_show_stereo(kind):
    for smiles in ("Cc1ccccc1", "CN1CCOCC1", "CC(=O)O"):
        molecule = to_molecule(redraw(draw(smiles), 0, 1, kind))
        assert molecule.is_fragment
        assert Chem.CanonSmiles(molecule.smiles.split()[0]) == Chem.CanonSmiles("*" + smiles[1:])
    assert inchi(lactic_acid(kind))
    assert inchi(redraw(draw("CC=CC"), 0, 1, kind))
    assert inchi(redraw(draw("CC1CCC(O)CC1"), 0, 1, kind))
    assert inchi(redraw(write(draw("Cc1ccccc1"), 0, "Me"), 0, 1, kind))
    assert inchi(redraw(redraw(draw("CC1(C)CCCO1"), 1, 0, kind), 1, 2, BondKind.WEDGE))
