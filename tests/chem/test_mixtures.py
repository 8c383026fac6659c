import pytest

from molxlate.chem.mixtures import count_structures

BASE, ACID, NEUTRAL = "CN1CCCC1c1cccnc1", "CC(C)Cc1ccc(C(C)C(=O)O)cc1", "COc1ccc2ccccc2c1"
ANION, QUAT = "CC(C)Cc1ccc(C(C)C(=O)[O-])cc1", "C[N+](C)(C)Cc1ccccc1"


@pytest.mark.parametrize(
    ("smiles", "count"),
    [
        (f"{BASE}.OC(=O)[C@H](O)[C@@H](O)C(=O)O.CCO.O", 1),
        (f"{ACID}.NC(CO)(CO)CO", 1),
        (f"{NEUTRAL}.CCOC(C)=O", 1),
        (f"{BASE}.{ACID}", 2),
        (f"{NEUTRAL}.OC(=O)C(=O)O", 2),
        (f"{NEUTRAL}.CCBr", 2),
        (f"{BASE}.{BASE}", 2),
        (f"{BASE}.{BASE}.OS(=O)(=O)O", 1),
        (f"{BASE}.{BASE}.{NEUTRAL}.O", 2),
        ("CCO.CC(C)=O", 2),
        ("CN(C)CCOC(c1ccccc1)c1ccccc1.Cn1c(=O)c2[nH]c(Cl)nc2n(C)c1=O", 1),  # dimenhydrinate
        ("Cn1c(=O)c2[nH]cnc2n(C)c1=O.Cn1c(=O)c2[nH]cnc2n(C)c1=O.NCCN", 1),  # aminophylline
        (f"{BASE}.OC(=O)c1cc(=O)[nH]c(=O)[nH]1", 1),
        (f"{QUAT}.{ANION}.CCO", 1),
        (f"{ANION}.{ANION}.[Ca+2]", 1),
        (f"{ANION}.{ACID}.[Na+]", 1),
        (f"{QUAT}.[O-]C(=O)C=CC(=O)O.OC(=O)C=CC(=O)O", 1),
        (f"{NEUTRAL}.CC(=O)[O-].[Na+]", 1),
        ("[cH-]1cccc1.C[c-]1cccc1.[Fe+2]", 1),
        (f"{QUAT}.[Cl-].{NEUTRAL}", 2),
        (f"{ANION}.[Na+].COc1ccccc1C(=O)[O-].[Na+]", 2),
    ],
)
def test_only_solvents_and_salt_formers_belong_to_a_compound(smiles, count):
    assert count_structures(smiles) == count
