"""Label text against the groups that a chemist would read in it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from molxlate.chem.groups import group_table, port_orders
from molxlate.chem.labels import expand, is_companion, is_known, is_variable

# Each has one single bond, and means the same wherever that bond points.
SUBSTITUENTS = {
    "OMe MeO OCH3 H3CO CH3O 0Me": "*OC",
    "CF3 F3C": "*C(F)(F)F",
    "CO2H HOOC COOH HO2C C(O)OH C00H": "*C(=O)O",
    "COOEt EtO2C CO2C2H5 C2H5OOC H5C2OOC CO2CH2CH3": "*C(=O)OCC",
    "CHO OHC C(O)H": "*C=O",
    "CN C≡N N≡C": "*C#N",
    "NO2 O2N N02": "*[N+](=O)[O-]",
    "N3": "*N=[N+]=[N-]",
    "SO3Na NaO3S": "*S(=O)(=O)O[Na]",
    "SO3H HO3S SO2OH": "*S(=O)(=O)O",
    "SO2H": "*S(=O)O",
    "SO3⁻Na⁺": "*S(=O)(=O)[O-].[Na+]",
    "Ph C6H5": "*c1ccccc1",
    "t-Bu tBu But Bu-t t-C4H9 C4H9(t) C(CH3)3 (H3C)3C CMe3": "*C(C)(C)C",
    "i-Pr iPr CH(CH3)2 CH3CHCH3 Me2CH": "*C(C)C",
    "n-C4H9 nBu (CH2)3CH3 CH3(CH2)3 CH2CH2CH2CH3 H3CH2CH2CH2C": "*CCCC",
    "C12H25 Cl2H25 H25C12": "*CCCCCCCCCCCC",
    "C10H21 C1OH21": "*CCCCCCCCCC",
    "C2F5 CF2CF3": "*C(F)(F)C(F)(F)F",
    "NHCbz CbzHN CbzNH": "*NC(=O)OCc1ccccc1",
    "BocHN NHBoc NHBOC NHCO2t-Bu": "*NC(=O)OC(C)(C)C",
    "SO2NH2 H2NO2S H2NSO2 S(O)2NH2": "*S(N)(=O)=O",
    "SO2Me MeO2S MeSO2 H3CO2S H3CSO2 Ms": "*S(C)(=O)=O",
    "SOCH3 S(O)Me CH3SO H3COS": "*S(C)=O",
    "(CH3CH2)2N NEt2 N(C2H5)2": "*N(CC)CC",
    "N(CH3)2 Me2N (H3C)2N": "*N(C)C",
    "NiPr2 N(i-Pr)2": "*N(C(C)C)C(C)C",
    "C(O)NH2 CONH2 H2NOC H2NCO C(=O)NH2": "*C(N)=O",
    "NHAc NHCOCH3 CH3CONH H3COCHN": "*NC(C)=O",
    "C(=NH)NH2 C(NH)NH2": "*C(=N)N",
    "P(O)(OEt)2 PO(OEt)2 (EtO)2(O)P (EtO)2P(O) PO3Et2": "*P(=O)(OCC)OCC",
    "P(OEt)2": "*P(OCC)OCC",
    "OSi(CH3)3 OTMS Me3SiO": "*O[Si](C)(C)C",
    "OTBS TBSO OSiMe2t-Bu": "*O[Si](C)(C)C(C)(C)C",
    "B(OH)2 (HO)2B": "*B(O)O",
    "SnBu3 Bu3Sn": "*[Sn](CCCC)(CCCC)CCCC",
    "MgBr": "*[Mg]Br",
    "CH=CH2 H2C=CH": "*C=C",
    "C≡CH CCH": "*C#C",
    "(OCH2CH2)2OH": "*OCCOCCO",
    "p-ClC6H4 4-ClC6H4 C6H4Cl-p C6H4-4-Cl 4-ClPh pClPh Ph(4-Cl)": "*c1ccc(Cl)cc1",
    "4-MeOC6H4 4-OMeC6H4 (p-OMe)C6H4 C6H4(4-OMe) PMP": "*c1ccc(OC)cc1",
    "4-O2NC6H4 4-NO2C6H4": "*c1ccc([N+](=O)[O-])cc1",
    "3-CO2MeC6H4 m-MeO2CC6H4 3-MeOCOC6H4": "*c1cccc(C(=O)OC)c1",
    "3-OCOMeC6H4 3-AcOC6H4": "*c1cccc(OC(C)=O)c1",
    "3,5-(CF3)2C6H3 C6H3-3,5-(CF3)2": "*c1cc(C(F)(F)F)cc(C(F)(F)F)c1",
    "3,4-diClPh 3,4-Cl2C6H3 3-Cl-4-ClC6H3": "*c1ccc(Cl)c(Cl)c1",
    "2,4,6-Me3C6H2 Mes mesityl": "*c1c(C)cc(C)cc1C",
    "CH2(4-BrC6H4) 4-BrC6H4CH2 CH2Ph-4-Br": "*Cc1ccc(Br)cc1",
    "CH2-OPh": "*COc1ccccc1",
    "2-thienyl 2-Thienyl 2-Th": "*c1cccs1",
    "¹³CH3 H3¹³C": "*[13CH3]",
    "¹⁸F": "*[18F]",
    "CD3 D3C": "*C([2H])([2H])[2H]",
    "NH3⁺ ⁺H3N H3N⁺": "*[NH3+]",
    "N⁺Me3 NMe3⁺ Me3N⁺": "*[N+](C)(C)C",
    "N⁺Me3Cl⁻ NMe3⁺Cl⁻": "*[N+](C)(C)C.[Cl-]",
    "CO2⁻ ⁻O2C COO⁻ COO-": "*C(=O)[O-]",
    "NH2·HCl HCl·H2N": "*N.Cl",
    "Cl CI C1": "*Cl",
    "I l": "*I",
    "Ac": "*C(C)=O",
    "Pr": "*CCC",
    "Ts": "*S(=O)(=O)c1ccc(C)cc1",
}


def canonical(smiles):
    return Chem.CanonSmiles(smiles)


def read(text, *attachments, groups=None):
    expansion = expand(text, attachments, groups)
    return expansion and canonical(expansion.smiles)


@pytest.mark.parametrize(
    ("text", "smiles"),
    [(text, smiles) for texts, smiles in SUBSTITUENTS.items() for text in texts.split()],
)
def test_substituent_reads_the_same_from_every_anchor(text, smiles):
    readings = {read(text, (anchor, 1)) for anchor in range(len(text))}
    assert readings == {canonical(smiles.replace("*", "[1*]"))}
    assert is_known(text, [(0, 1)])
    assert not is_variable(text)


@pytest.mark.parametrize(
    ("text", "attachments", "smiles"),
    [
        ("NC", [(1, 1)], "[1*]C#N"),
        ("NC", [(0, 1)], "[1*][N+]#[C-]"),
        ("NCS", [(0, 1)], "[1*]N=C=S"),
        ("NCS", [(2, 1)], "[1*]SC#N"),
        ("OCN", [(2, 1)], "[1*]N=C=O"),
        ("OCOCH3", [(0, 1)], "[1*]OC(C)=O"),
        ("H3COCO", [(5, 1)], "[1*]OC(C)=O"),
        ("CH3COO", [(5, 1)], "[1*]OC(C)=O"),
        ("CH3OCO", [(5, 1)], "[1*]C(=O)OC"),
        ("COOCH3", [(0, 1)], "[1*]C(=O)OC"),
        ("OSO2CH3", [(0, 1)], "[1*]OS(C)(=O)=O"),
        ("CH2CH2", [(0, 1), (5, 1)], "[1*]CC[2*]"),
        ("(CH2)3", [(0, 1), (5, 1)], "[1*]CCC[2*]"),
        ("(CH2CH2O)2", [(0, 1), (9, 1)], "[1*]CCOCCO[2*]"),
        ("SO2NH", [(0, 1), (3, 1)], "[1*]S(=O)(=O)N[2*]"),
        ("SO2NH", [(4, 1), (1, 1)], "[2*]S(=O)(=O)N[1*]"),
        ("CONH", [(0, 1), (0, 1)], "[1*]C(=O)N[2*]"),
        ("NHCO", [(0, 1), (3, 1)], "[1*]NC(=O)[2*]"),
        ("COO", [(0, 1), (2, 1)], "[1*]C(=O)O[2*]"),
        ("OCO", [(0, 1), (2, 1)], "[1*]OC(=O)[2*]"),
        ("CO", [(0, 1), (1, 1)], "[1*]C(=O)[2*]"),
        ("SO", [(0, 1), (1, 1)], "[1*]S(=O)[2*]"),
        ("SO2", [(0, 1), (2, 1)], "[1*]S(=O)(=O)[2*]"),
        ("O2S", [(0, 1), (2, 1)], "[1*]S(=O)(=O)[2*]"),
        ("NOH", [(0, 1), (0, 1)], "[1*]N(O)[2*]"),
        ("CH2CHCH2", [(0, 1), (3, 1), (7, 1)], "[1*]CC([2*])C[3*]"),
        ("NOH", [(0, 2)], "[1*]=NO"),
        ("CHCO2Et", [(0, 2)], "[1*]=CC(=O)OCC"),
        ("PPh3", [(0, 2)], "[1*]=P(c1ccccc1)(c1ccccc1)c1ccccc1"),
        ("N2", [(0, 2)], "[1*]=[N+]=[N-]"),
        ("CH", [(1, 3)], "[1*]#C"),
        ("TFA", [(0, 1)], "[1*]C(=O)C(F)(F)F"),
        ("TFA", [], "OC(=O)C(F)(F)F"),
        ("CF3CO2H", [], "OC(=O)C(F)(F)F"),
        ("CH3SO3H", [], "CS(=O)(=O)O"),
        ("HCI", [], "Cl"),
        ("2HCl", [], "Cl.Cl"),
        ("·H2O", [], "O"),
        ("HCl·2H2O", [], "Cl.O.O"),
        ("Br⁻", [], "[Br-]"),
        ("[BF4]⁻", [], "F[B-](F)(F)F"),
        ("SO4²⁻", [], "[O-]S(=O)(=O)[O-]"),
        ("Na⁺", [], "[Na+]"),
        ("Ca²⁺", [], "[Ca+2]"),
        ("Y³⁺", [], "[Y+3]"),
        ("NH4⁺", [], "[NH4+]"),
    ],
)
def test_bonds_decide_the_reading(text, attachments, smiles):
    assert read(text, *attachments) == canonical(smiles)


@pytest.mark.parametrize(
    "text",
    ["Ar", "R", "R1", "R¹", "R'", "Ra", "X", "Y", "Z", "A", "A1", "L", "(CH2)n", "CO2R", "NR¹R²"],
)
def test_variables_are_never_expanded(text):
    assert is_variable(text)
    assert read(text, (0, 1)) is None
    assert read(text, (0, 1), (len(text) - 1, 1)) is None


@pytest.mark.parametrize(
    ("text", "bonds"),
    [("Foo", 1), ("", 1), ("CH3", 2), ("CH2", 1), ("Ph", 2), ("C6H4Cl", 1), ("C7H7", 1), ("1", 0)],
)
def test_unclear_labels_are_neither_known_nor_variables(text, bonds):
    assert read(text, *[(0, 1)] * bonds) is None
    assert not is_variable(text)


@pytest.mark.parametrize("text", ["3,5-Me2C6H4", "4-ClC6H3", "4,4-Cl2C6H3", "4-OPh", "Ns", "P3"])
def test_a_label_that_leaves_its_isomer_open_is_not_guessed(text):
    assert read(text, (0, 1)) is None


def test_a_missing_nh_is_guessed_but_not_called_known():
    assert read("NBoc", (0, 1)) == read("NHBoc", (0, 1))
    assert not is_known("NBoc", [(0, 1)])
    assert is_known("NBoc", [(0, 1), (0, 1)])


def test_users_add_and_replace_groups():
    groups = {"Thx": "*C(C)(C)C(C)C", "Bz": "*Cc1ccccc1"}
    assert read("OThx", (0, 1), groups=groups) == canonical("[1*]OC(C)(C)C(C)C")
    assert read("Bz", (0, 1), groups=groups) == read("Bn", (0, 1))
    assert read("OThx", (0, 1)) is None


@pytest.mark.parametrize("smiles", ["*C(", "*C(C)(C)(C)C", "C*C", "*", ""])
def test_a_bad_group_is_refused_by_name(smiles):
    with pytest.raises(ValueError, match="Thx"):
        expand("OMe", [(0, 1)], {"Thx": smiles})


def test_every_built_in_name_reads_as_its_own_entry():
    table = group_table()
    for name, smiles in [*table.groups.items(), *table.molecules.items()]:
        reading = Chem.MolFromSmiles(read(name, *[(0, order) for order in port_orders(smiles)]))
        for atom in reading.GetAtoms():
            if not atom.GetAtomicNum():
                atom.SetIsotope(0)
        assert Chem.MolToSmiles(reading) == canonical(smiles), name


PIECES = [*"CHONSPFIl10234()[]-=≡'*·,¹³⁺⁻Rn", "Me", "Ph", "Na", "Fe", "CH2", "Boc", "C6H4"]


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
    st.lists(st.tuples(st.integers(-1, 8), st.integers(1, 3)), max_size=3),
)
def test_any_text_gives_nothing_or_a_valid_group_with_those_bonds(text, attachments):
    expansion = expand(text, attachments)
    if expansion is not None:
        assert Chem.MolFromSmiles(expansion.smiles) is not None
        assert port_orders(expansion.smiles) == tuple(sorted(order for _, order in attachments))


def test_ions_and_solvents_are_told_from_captions():
    assert all(map(is_companion, ["2HCl", "Na⁺", "X⁻", "0.5H2O", "xHCl", "MsOH", "ClH"]))
    assert not any(map(is_companion, ["S5", "B-3", "(I)", "III", "Chiral", "12a", "UV"]))
